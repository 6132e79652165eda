/** A window of a run's timeline, with the markers of one attempt or of many. */
import type { AttemptGrid } from '@/lib/api/runs/inspect';
import { ATTEMPTS_PER_PAGE, WINDOW_ROWS } from '@/lib/api/runs/paging';
import type { Step, StepMarker, StepWindow } from '@/lib/api/runs/timeline';
import { type Attempt, markerOf } from '@/lib/domain/driving/attempts';
import { isOnLaterPath } from '@/lib/domain/driving/run-state';
import { Refusal } from '@/lib/domain/refusal';
import { isUnsent } from '@/lib/domain/runs/step-outcome';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { existingRun, type Reader } from '@/lib/server/visibility/shown-events';
import { readAttempts } from './attempts';
import { withLanes } from './lanes';
import { divergenceTest } from './marks';
import { replaysOf } from './replays';
import { type ReadStep, readRows } from './steps';

const howMade = ({ outcome }: Step): StepMarker['how'] => (isUnsent(outcome) ? 'unsent' : 'live');

function markerFor({ step, first, result }: ReadStep, attempt: Attempt | undefined): StepMarker | undefined {
  const marker = attempt && first.seq > 0 ? markerOf(attempt, first.seq, first.note) : undefined;
  if (!attempt || !marker) return undefined;
  const ranAgain = marker.how === 'picked_up' && result?.note.attempt === attempt.number;
  const how = ranAgain || marker.how === 'live' ? howMade(step) : marker.how;
  return { attempt: attempt.number, how, forked: marker.forked };
}

/** An imported call was copied or really ran. Which invoke made it, and which replayed it, is not in the log. */
function inferredMarker({ record }: RunRow, step: Step): StepMarker | undefined {
  const { seq, call, attempt, copyOf } = step;
  if (!record.importedAt || !call || attempt !== undefined) return undefined;
  const copied = copyOf !== undefined;
  return {
    attempt: 0,
    how: copied ? 'copied' : howMade(step),
    forked: !copied && isOnLaterPath(record, seq),
    inferred: true,
  };
}

function withDivergence(marker: StepMarker | undefined, diverged: boolean): StepMarker | undefined {
  return marker?.forked && diverged ? { ...marker, diverged } : marker;
}

function firstTurnHeading({ first }: ReadStep): Step['heading'] {
  return { title: 'Turn 1', explanation: '', diverged: false, branch: false, question: first.brief.question };
}

/** With no attempt chosen, each step has the marker that it was first recorded with, and its replays since. */
export async function markedSteps(
  reader: Reader,
  run: RunRow,
  read: ReadStep[],
  chosen: number | undefined,
): Promise<Step[]> {
  const attempts = await readAttempts(
    reader,
    run,
    chosen === undefined ? read.flatMap(({ step }) => step.attempt ?? []) : [chosen],
  );
  if (chosen !== undefined && !attempts.has(chosen))
    throw new Refusal('not_found', `This run has no attempt ${chosen}.`);
  const hasDiverged = await divergenceTest(reader, run);
  const replays = chosen === undefined ? await replaysOf(reader, run) : undefined;
  return (await withLanes(reader, run, read)).map((item) => ({
    ...item.step,
    heading:
      item.step.heading ?? (run.record.summary.thread && item.step.row === 1 ? firstTurnHeading(item) : undefined),
    marker: withDivergence(
      markerFor(item, attempts.get(chosen ?? item.step.attempt ?? 0)) ??
        (chosen === undefined ? inferredMarker(run, item.step) : undefined),
      hasDiverged(item.step.seq),
    ),
    replays: replays?.(item.step.seq),
  }));
}

export async function stepWindow(
  reader: Reader,
  id: string,
  from: number,
  chosen: number | undefined,
): Promise<StepWindow> {
  const run = await existingRun(reader, id);
  const { summary, attempt: latest } = run.record;
  const steps = await markedSteps(reader, run, await readRows(reader, run, from, from + WINDOW_ROWS), chosen);
  // Any later attempt may replay a step, and a branch goes on after the step that starts it.
  const settled =
    chosen !== undefined && chosen !== latest?.number && !steps.some(({ kind }) => kind === 'MapIterationStarted');
  return { steps, final: settled && from + WINDOW_ROWS < summary.rows };
}

/** A window of steps against a page of attempts. */
export async function attemptGrid(reader: Reader, id: string, from: number, first: number): Promise<AttemptGrid> {
  const run = await existingRun(reader, id);
  const numbers = Array.from({ length: ATTEMPTS_PER_PAGE }, (_, at) => first + at);
  const attempts = [...(await readAttempts(reader, run, numbers)).values()];
  // The head, in row 0, is no step of any attempt.
  const read = await readRows(reader, run, from + 1, from + 1 + WINDOW_ROWS);
  const hasDiverged = await divergenceTest(reader, run);
  return {
    attempts: attempts.map(({ number }) => number),
    rows: read.map((item) => ({
      step: item.step,
      markers: attempts.map((attempt) => withDivergence(markerFor(item, attempt), hasDiverged(item.step.seq)) ?? null),
    })),
  };
}
