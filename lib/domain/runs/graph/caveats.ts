/** What a result does not show. These sentences travel with it, wherever it is read. */

import type { Coverage, Edge } from './shapes';
import type { Gaps, Graph, ScorableStep } from './steps';

/** Rounded down, so that a share which fails a gate never reads as the gate itself. */
export const percent = (share: number): string => `${Math.floor(share * 100 + 1e-9)}%`;

const counted = (count: number, one: string, many: string): string => `${count} ${count === 1 ? one : many}`;

export function withheldBecause(n: number, coverage: Coverage, gates: Gates): string | null {
  const { minObserved = 0.5, maxRho = 0.9 } = gates;
  const { edges, observed, observedFraction, rho } = coverage;
  if (n < 2) return 'No score: there are fewer than two steps to compare.';
  if (edges === 0) return 'No score: the log shows no step using the result of another.';
  if (observedFraction < minObserved)
    return `No score: only ${observed} of ${counted(edges, 'edge', 'edges')} (${percent(observedFraction)}) could be observed, and a score needs ${percent(minObserved)}.`;
  if (rho >= maxRho)
    return `No score: ${percent(rho)} of all pairs of steps are linked, so the links cannot tell the steps apart.`;
  return null;
}

const GAP_WORDS: Record<keyof Gaps, (count: number) => string> = {
  unprompted: (count) =>
    `${counted(count, 'model call has', 'model calls have')} no recorded prompt, so what the model was shown cannot be observed.`,
  hidden: (count) =>
    `${counted(count, 'payload is', 'payloads are')} partly masked, erased or cut short. What is hidden never counts as a match.`,
  clipped: (count) => `Only the first 256 KiB of ${counted(count, 'payload', 'payloads')} was searched for values.`,
  crowded: (count) =>
    `${counted(count, 'step', 'steps')} matched values from more than 16 others. Only the latest 16 are linked.`,
  unjoined: (count) =>
    `No step is recorded as receiving the results of ${counted(count, 'fan-out', 'fan-outs')}, so those branches may rank too low.`,
  unread: (count) => `${counted(count, 'event or branch', 'events or branches')} could not be read.`,
};

export function caveatsOf(
  { completeness, gaps }: Graph<ScorableStep>,
  { observed, declared, inferred }: Coverage,
  edges: readonly Edge[],
  withheld: string | null,
): string[] {
  const assumed = edges.filter(({ grade, evidence }) => grade !== 'observed' && evidence.some((e) => e.assumed)).length;
  return [
    withheld ??
      'Use this order to choose what to inspect first. A score is not a probability of failure, and has not been calibrated.',
    completeness === 'prefix' &&
      'The run is unfinished. The keystone can still change, and present scores may be too low.',
    observed > 0 &&
      '“Observed” means that the log shows a value passing between two steps. It does not show that the value caused the result.',
    declared + inferred > 0 &&
      `${counted(declared, 'edge is', 'edges are')} declared and ${inferred} inferred. The log does not confirm them.`,
    assumed > 0 && `${counted(assumed, 'edge was', 'edges were')} assumed and not matched: a cautious over-estimate.`,
    ...Object.entries(gaps).map(([gap, count]) => GAP_WORDS[gap as keyof Gaps](count)),
    'Only inputs and outputs were recorded. Nothing here vouches for the state of the systems behind the tools.',
    'Computed or reworded values are missed, so a missing edge does not show that two steps are independent.',
  ].filter((note) => typeof note === 'string');
}

export interface Gates {
  /** Exactly this share of observed edges passes. */
  minObserved?: number;
  /** Exactly this density does not. */
  maxRho?: number;
}
