/**
 * Lines a path up with the one that it left. It works from notes alone, so its cost does not depend on payloads.
 * The first pair is always the two steps at which the paths part.
 */

import type { EventNote, Outcome } from '@/lib/domain/log/event-note';
import { align, type Pair } from '@/lib/json/align';

export interface NotedEvent {
  seq: number;
  row: number;
  kind: string;
  note: EventNote;
  /** On the start and the end of a fan-out's branch: which one. */
  index?: number;
}

export interface PathStep extends NotedEvent {
  outcome?: Outcome;
  /** Its completion's note. */
  ended?: EventNote;
}

/** One step for each row, from a stretch of the log in order. */
export function pathSteps(events: readonly NotedEvent[]): PathStep[] {
  const steps: PathStep[] = [];
  for (const event of events) {
    const last = steps.at(-1);
    if (last?.row === event.row) Object.assign(last, { outcome: event.note.outcome, ended: event.note });
    else steps.push({ ...event });
  }
  return steps;
}

/**
 * Branches start and end in whatever order they happen to, which is no difference between two runs. This puts each one's
 * end after its start, by number. Of a branch that a fork started again, only that start is kept.
 */
export function inBranchOrder(steps: readonly PathStep[]): PathStep[] {
  const stretches: Map<number, PathStep>[] = [];
  for (const [at, step] of steps.entries()) {
    if (step.index === undefined || steps[at - 1]?.index === undefined) stretches.push(new Map());
    stretches.at(-1)?.set(2 * (step.index ?? 0) + Number(step.kind === 'MapIterationJoined'), step);
  }
  return stretches.flatMap((stretch) => [...stretch].sort(([a], [b]) => a - b).map(([, step]) => step));
}

/**
 * The steps that a fork inherited through `seq`, and the others. A branch that had not ended by then is among the
 * others, because each run does its work apart. `steps` are in branch order.
 */
export function splitAt(steps: readonly PathStep[], seq: number): [shared: PathStep[], own: PathStep[]] {
  const isShared = (step: PathStep, at: number): boolean => {
    const end = step.kind === 'MapIterationStarted' ? steps[at + 1] : step;
    return end !== undefined && end.index === step.index && end.seq <= seq;
  };
  return [steps.filter(isShared), steps.filter((step, at) => !isShared(step, at))];
}

interface Keyed {
  step: PathStep;
  request: string;
  role: string;
}

/** A model call's role is told by what follows it, so "decided to refund" meets its like and an answer meets an answer. */
function keyed(steps: readonly PathStep[]): Keyed[] {
  const tool = (step: PathStep | undefined): string => step?.note.toolVersion ?? step?.note.call ?? step?.kind ?? '';
  return steps.map((step, at) => {
    const role =
      step.note.call === 'model' ? `model ${step.outcome === 'answer' ? 'answer' : tool(steps[at + 1])}` : tool(step);
    return { step, role, request: step.note.digest ?? `${step.kind} ${step.index}` };
  });
}

/** Equal requests pair first, then steps in the same role, then any two model calls. Different tools never pair. */
export function alignPaths(recorded: readonly PathStep[], later: readonly PathStep[]): Pair<PathStep>[] {
  if (recorded.length + later.length === 0) return [];
  const rest = align(keyed(recorded).slice(1), keyed(later).slice(1), [
    ({ request }) => request,
    ({ role }) => role,
    ({ step, role }) => (step.note.call === 'model' ? 'model' : role),
  ]);
  return [
    { left: recorded[0], right: later[0] },
    ...rest.map(({ left, right }) => ({ left: left?.step, right: right?.step })),
  ];
}
