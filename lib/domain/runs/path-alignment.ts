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
}

export interface PathStep extends NotedEvent {
  outcome?: Outcome;
}

/** One step for each row, from a stretch of the log in order. */
export function pathSteps(events: readonly NotedEvent[]): PathStep[] {
  const steps: PathStep[] = [];
  for (const event of events) {
    const last = steps.at(-1);
    if (last?.row === event.row) last.outcome = event.note.outcome;
    else steps.push({ ...event });
  }
  return steps;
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
    return { step, role, request: step.note.digest ?? step.kind };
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
