/**
 * The time that a store goes by. On Postgres it is the database's, so servers agree on when a lease or a window ends,
 * whatever their own clocks say. It is read once a second, and carried on between readings by a timer that nothing can set.
 */
import type { Database } from './db/database';
import type { Jobs } from './jobs';
import type { Log } from './log';

const READ_EVERY_MS = 1000;
/** A smaller difference is drift. */
const NOTABLE_MS = 2000;

/** What to add to `performance.now()`. Absent in a process that serves no store. */
let origin: number | undefined;

type Reading = (runId?: string) => number;

const runningTime: Reading = () => (origin === undefined ? Date.now() : Math.floor(origin + performance.now()));
let reading = runningTime;

/** In place of `Date.now()`, for any time that is stored or compared with a stored one. */
export const storeTime: Reading = (runId) => reading(runId);

/** Only for `drydock demo`, which lives through a past month, many runs at once. With no argument, time is real again. */
export function replaceStoreTime(replacement: Reading = runningTime): void {
  reading = replacement;
}

async function readClock({ engine, query }: Database): Promise<number> {
  if (engine === 'embedded') return Date.now();
  const [[time] = [0]] = await query<[number]>('select (extract(epoch from clock_timestamp()) * 1000)::float8');
  return time;
}

/** Gives how far it moved the time. A reading was taken at some moment of its round trip, so a slow one moves nothing. */
async function adjust(database: Database): Promise<number> {
  const asked = performance.now();
  const was = origin ?? Date.now() - asked;
  const time = await readClock(database);
  origin = Math.min(Math.max(was, time - performance.now()), time + 1 - asked);
  return origin - was;
}

/** `onSetBack` runs when the store's own clock has been set back, and again until it succeeds. */
export async function followStoreClock(
  { database, jobs, log }: { database: Database; jobs: Jobs; log: Log },
  onSetBack: () => Promise<unknown>,
): Promise<void> {
  let [wasApart, setBack] = [false, false];
  async function follow(): Promise<void> {
    const isFirst = origin === undefined;
    const moved = await adjust(database);
    const ahead = Date.now() - runningTime();
    const isApart = Math.abs(ahead) > NOTABLE_MS;
    if (isApart && !wasApart)
      log.warn(
        { secondsAhead: Math.round(ahead / 1000) },
        'this machine’s clock differs from the database’s, which is the one used',
      );
    wasApart = isApart;
    setBack ||= !isFirst && moved < -NOTABLE_MS;
    if (setBack) await onSetBack();
    setBack = false;
  }
  await follow();
  jobs.every('follow the store’s clock', READ_EVERY_MS, follow);
}
