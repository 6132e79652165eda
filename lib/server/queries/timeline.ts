/** A window of a run's timeline, with the markers of one attempt. */
import { WINDOW_ROWS } from '@/lib/api/run-paths';
import type { Step, StepMarker, StepWindow } from '@/lib/api/timeline';
import { type Attempt, markerOf } from '@/lib/domain/attempts';
import { Refusal } from '@/lib/domain/refusal';
import { readAttempts } from './attempts';
import { existingRun, type Reader } from './shown-events';
import { type ReadStep, readRows } from './steps';

function markerFor({ first, result }: ReadStep, attempt: Attempt | undefined): StepMarker | undefined {
  const marker = attempt && first.seq > 0 ? markerOf(attempt, first.seq, first.note) : undefined;
  if (!attempt || !marker) return undefined;
  const ranAgain = marker.how === 'picked_up' && result?.note.attempt === attempt.number;
  return { attempt: attempt.number, how: ranAgain ? 'live' : marker.how, forked: marker.forked };
}

function firstTurnHeading({ first }: ReadStep): Step['heading'] {
  return { title: 'Turn 1', explanation: '', diverged: false, branch: false, question: first.brief.question };
}

/** With no attempt chosen, each step has the marker that it was first recorded with. */
export async function stepWindow(
  reader: Reader,
  id: string,
  from: number,
  chosen: number | undefined,
): Promise<StepWindow> {
  const run = await existingRun(reader, id);
  const { summary, attempt: latest } = run.record;
  const read = await readRows(reader, run, from, from + WINDOW_ROWS);
  const attempts = await readAttempts(
    reader,
    run,
    chosen === undefined ? read.flatMap(({ step }) => step.attempt ?? []) : [chosen],
  );
  if (chosen !== undefined && !attempts.has(chosen))
    throw new Refusal('not_found', `This run has no attempt ${chosen}.`);

  const steps = read.map((item) => ({
    ...item.step,
    heading: item.step.heading ?? (summary.thread && item.step.row === 1 ? firstTurnHeading(item) : undefined),
    marker: markerFor(item, attempts.get(chosen ?? item.step.attempt ?? 0)),
  }));
  return { steps, final: from + WINDOW_ROWS < summary.rows && chosen !== (latest?.number ?? 0) };
}
