/** How often each step has been replayed. An attempt that has ended never changes, so each is read once. */
import type { Step } from '@/lib/api/runs/timeline';
import type { Attempt } from '@/lib/domain/driving/attempts';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { storeCache } from '@/lib/server/platform/cache';
import type { Reader } from '@/lib/server/visibility/shown-events';
import { readAttempts } from './attempts';

const ATTEMPTS_PER_READ = 500;

interface Tally {
  /** The last attempt that is counted. */
  through: number;
  /** Most attempts replay the same stretch as another, and so share an entry. */
  stretches: Map<string, { from: number; through: number; count: number; last: number }>;
}

const tallies = storeCache<Tally>(4_000_000, ({ stretches }) => 200 + 120 * stretches.size);

function count({ stretches }: Tally, { number, replayed }: Attempt): void {
  for (const [from, through] of replayed) {
    const key = `${from} ${through}`;
    stretches.set(key, { from, through, count: (stretches.get(key)?.count ?? 0) + 1, last: number });
  }
}

async function tallyThrough(reader: Reader, run: RunRow, known: Tally | undefined, last: number): Promise<Tally> {
  const tally = { through: known?.through ?? 0, stretches: new Map(known?.stretches) };
  while (tally.through < last) {
    const length = Math.min(ATTEMPTS_PER_READ, last - tally.through);
    const numbers = Array.from({ length }, (_, at) => tally.through + 1 + at);
    for (const attempt of (await readAttempts(reader, run, numbers)).values()) count(tally, attempt);
    tally.through += length;
  }
  return tally;
}

export async function replaysOf(reader: Reader, run: RunRow): Promise<(seq: number) => Step['replays']> {
  const latest = run.record.attempt?.number ?? 0;
  // The attempt before the latest can still go on, if its driver only opened the run again.
  const ended = await tallyThrough(reader, run, tallies(reader.database).get(run.id), latest - 2);
  if (ended.through > 0) tallies(reader.database).set(run.id, ended);
  const stretches = [...(await tallyThrough(reader, run, ended, latest)).stretches.values()];
  return (seq) => {
    const replays = { count: 0, last: 0 };
    for (const { from, through, count, last } of stretches) {
      if (seq < from || seq > through) continue;
      replays.count += count;
      replays.last = Math.max(replays.last, last);
    }
    return seq > 0 && replays.count > 0 ? replays : undefined;
  };
}
