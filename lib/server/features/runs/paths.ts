/** The steps of a path, an attempt or a whole run, in order. Only notes are read, so payloads do not add to the cost. */
import { type Attempt, markerOf } from '@/lib/domain/driving/attempts';
import { describePath } from '@/lib/domain/driving/paths';
import { Refusal } from '@/lib/domain/refusal';
import { type NotedEvent, type PathStep, pathSteps } from '@/lib/domain/runs/path-alignment';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { maskFor } from '@/lib/server/visibility/payloads';
import { existingRun, lengthOf, type Reader, shownName } from '@/lib/server/visibility/shown-events';
import { readAttempts } from './attempts';
import { EVENTS_PER_READ } from './find-steps';

export interface Path {
  run: RunRow;
  title: string;
  steps: PathStep[];
}

/** Where the next `count` paths after `seq` start. */
export async function pathStarts({ database }: Reader, run: RunRow, seq: number, count: number): Promise<number[]> {
  const starts: number[] = [];
  const length = lengthOf(run);
  for (
    let from = Math.max(seq + 1, run.record.summary.firstPathEnd ?? length);
    from < length && starts.length < count;
    from += EVENTS_PER_READ
  ) {
    const found = await database.query<[number]>(
      'select seq from events where run_id = $1 and seq >= $2 and seq < $3 and starts_path order by seq limit $4',
      [run.id, from, Math.min(from + EVENTS_PER_READ, length), count - starts.length],
    );
    starts.push(...found.flat());
  }
  return starts;
}

async function stepsBetween({ database }: Reader, run: RunRow, seq: number, end: number): Promise<PathStep[]> {
  const events: NotedEvent[] = [];
  for (let from = seq; from < end; from += EVENTS_PER_READ) {
    const rows = await database.query<[number, number, string, string]>(
      'select seq, "row", kind, note from events where run_id = $1 and seq >= $2 and seq < $3 order by seq',
      [run.id, from, Math.min(from + EVENTS_PER_READ, end)],
    );
    events.push(...rows.map(([seq, row, kind, note]) => ({ seq, row, kind, note: JSON.parse(note) })));
  }
  return pathSteps(events).filter(({ note }) => note.closes === undefined);
}

function titleOf({ record: { summary } }: RunRow, seq: number, first: PathStep | undefined): string {
  if (first?.note.path) {
    const { title, diverged } = describePath(first.note.path);
    return diverged && first.note.attempt ? `Attempt ${first.note.attempt}` : title;
  }
  if (seq > (summary.firstPathEnd ?? seq)) return 'An earlier path';
  return summary.thread ? 'Turn 1' : 'First path';
}

/** From `seq` until the next path starts. */
export async function pathFrom(reader: Reader, run: RunRow, seq: number): Promise<Path> {
  const [end = lengthOf(run)] = await pathStarts(reader, run, seq, 1);
  const steps = await stepsBetween(reader, run, seq, end);
  return { run, title: titleOf(run, seq, steps[0]), steps };
}

/** The recorded step that this path declined. */
export function partingPoint({ steps }: Path, start: number): number {
  const at = steps[0]?.seq === start ? steps[0].note.path?.at : undefined;
  if (at === undefined) throw new Refusal('not_found', `No path starts at step ${start}.`);
  return at;
}

async function pathWithLeadIn(reader: Reader, run: RunRow, start: number): Promise<Path> {
  const path = await pathFrom(reader, run, start);
  if (start === 1) return path;
  return { ...path, steps: [...(await stepsBetween(reader, run, 1, partingPoint(path, start))), ...path.steps] };
}

async function attemptPath(reader: Reader, run: RunRow, number: number): Promise<Path> {
  const attempts = await readAttempts(reader, run, [number, number + 1]);
  const attempt: Attempt | undefined = attempts.get(number);
  if (!attempt) throw new Refusal('not_found', `This run has no attempt ${number}.`);
  const replayedTo = (attempt.replayed.at(-1)?.[1] ?? 0) + 1;
  const own = Math.max(replayedTo, attempt.pickedUp ?? attempt.from);
  const steps = [
    ...(await stepsBetween(reader, run, 1, replayedTo)),
    ...(await stepsBetween(reader, run, own, attempts.get(number + 1)?.from ?? lengthOf(run))),
  ];
  return { run, title: `Attempt ${number}`, steps: steps.filter(({ seq, note }) => markerOf(attempt, seq, note)) };
}

/** `name` is as `compareQuery` describes it. */
export async function namedPath(reader: Reader, run: RunRow, name: string): Promise<Path> {
  const [, kind, number] = /^(branch|attempt)-(\d+)$/.exec(name) ?? [];
  if (kind) return (kind === 'branch' ? pathWithLeadIn : attemptPath)(reader, run, Number(number));
  const whole = await existingRun(reader, name);
  const title = shownName(await maskFor(reader, name), whole);
  return { run: whole, title, steps: await stepsBetween(reader, whole, 1, lengthOf(whole)) };
}
