/** Telling workers which runs to continue. It only points: the lease decides which worker gets a run. */

import { eq, sql } from 'drizzle-orm';
import type { DueRun, WorkerBody } from '@/lib/api/driving/sdk';
import { inProject } from '@/lib/domain/access/projects';
import { DEATHS, deathsOf } from '@/lib/domain/driving/run-state';
import { dueSince, wakeAt } from '@/lib/domain/driving/waking';
import { fingerprint } from '@/lib/json/hash';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { RUN_COLUMNS, type RunColumns, toRunRow } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { wakeups } from './tables';

/** Two projects may each have a program of one name, and a worker is told only of its own. */
const programKey = (project: string, program: string): string => inProject(project, fingerprint(program));

function forgetClosedBranches(root: Draft): void {
  const program = programKey(root.project, root.head?.program ?? '');
  root.also((tx) =>
    tx.execute(sql`
      delete from wakeups where program = ${program} and root_id = ${root.id}
        and (select state from runs where id = run_id) = 'closed'`),
  );
}

/** A ledger observer. A run that starts and ends in one go never has a row. */
export function keepWakeup(run: Draft): void {
  const { program, parent } = run.head ?? {};
  if (program === undefined) return;
  if (!parent && run.before.cause === 'branches' && run.cause !== 'branches') forgetClosedBranches(run);
  // A branch that a person closes has no driver to tell its parent, so it stays due until the root is opened again.
  const closedByPerson = parent && run.cause === 'closed' && run.events.at(-1)?.note.by === 'operator';
  const since = closedByPerson ? Math.floor(run.now) : dueSince(run.record, run.cause);
  if (since === dueSince(run.before.record, run.before.cause)) return;
  const row = { runId: run.id, rootId: parent?.root ?? run.id, program: programKey(run.project, program) };
  run.also((tx) =>
    since === undefined
      ? tx.delete(wakeups).where(eq(wakeups.runId, run.id))
      : tx
          .insert(wakeups)
          .values({ ...row, since })
          .onConflictDoUpdate({ target: wakeups.runId, set: { since } }),
  );
}

const MOST_CANDIDATES = 1000;
const NEVER = Number.MAX_SAFE_INTEGER;
/** For timers, and for news of another server's commit that was lost. */
const POLL_MS = 250;

/** A family's wake-ups that were due by `seen` are next looked at `until`. One that has come since stays as it is. */
interface Delay {
  root: string;
  seen: number;
  until: number;
}

async function putOff({ query }: Database, keys: string[], delays: Delay[]): Promise<void> {
  if (delays.length === 0) return;
  // A row that a commit holds is about to change anyway, and waiting for it could deadlock.
  await query(
    `update wakeups set since = late.until from (
       select run_id, delay.until from wakeups join unnest($2::uuid[], $3::float8[], $4::float8[]) as delay (root, seen, until)
         on root_id = delay.root and since <= delay.seen
       where program = any ($1::text[]) and since <= $5 for update of wakeups skip locked
     ) as late where wakeups.run_id = late.run_id`,
    [
      keys,
      delays.map(({ root }) => root),
      delays.map(({ seen }) => seen),
      delays.map(({ until }) => until),
      storeTime(),
    ],
  );
}

type Wanted = Omit<WorkerBody, 'waitMs'> & { project: string };

/** Those that have been due longest come first. */
async function dueRuns({ database }: Kernel, keys: string[], { project, busy }: Wanted): Promise<DueRun[]> {
  const now = storeTime();
  const rows = await database.query<[count: number, since: number, ...RunColumns]>(
    `select due.count, due.since, root.* from (
       select root_id, count(*)::int, min(since) as first, max(since) as since from (
         select root_id, since from wakeups where program = any ($1::text[]) and since <= $2 order by since limit ${MOST_CANDIDATES}
       ) as oldest group by root_id
     ) as due, lateral (select ${RUN_COLUMNS} from runs where id = due.root_id limit 1) as root
     order by due.first`,
    [keys, now],
  );
  const due: DueRun[] = [];
  const delays: Delay[] = [];
  for (const [, since, ...columns] of rows) {
    const { id, head, record, cause, project: own } = toRunRow(columns);
    const program = own === project && cause !== 'closed' ? head?.program : undefined;
    const until = program ? Math.max(wakeAt(record, since, now), busy.includes(id) ? now + POLL_MS : 0) : NEVER;
    if (!program || until > now) delays.push({ root: id, seen: since, until: until });
    else due.push({ run: id, program, attempts: record.attempt?.number ?? 0, alone: deathsOf(record) >= DEATHS.alone });
  }
  // Runs that cannot go on yet must not hide those behind them.
  const isFull = rows.reduce((sum, [count]) => sum + count, 0) === MOST_CANDIDATES;
  if (isFull) await putOff(database, keys, delays);
  return due;
}

/** Answers as soon as any run is due, or with none at `until` or when the server is stopping. */
export async function awaitDueRuns(
  services: Kernel,
  wanted: Wanted,
  until: number,
  signal: AbortSignal,
): Promise<DueRun[]> {
  const keys = wanted.programs.map((program) => programKey(wanted.project, program));
  const seen = storeTime();
  await putOff(
    services.database,
    keys,
    wanted.later.map(({ run, ms }) => ({ root: run, seen, until: seen + ms })),
  );
  let wake = (): void => {};
  const unsubscribe = services.ledger.changes.subscribe(({ state }) => {
    if (state === 'stalled' || state === 'waiting') wake();
  });
  const { signal: draining } = services.draining;
  const stop = (): void => wake();
  draining.addEventListener('abort', stop);
  try {
    while (!signal.aborted && !draining.aborted) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, POLL_MS);
      });
      const due = await dueRuns(services, keys, wanted);
      if (due.length > 0 || storeTime() >= until) return due;
      await changed;
    }
    return [];
  } finally {
    unsubscribe();
    draining.removeEventListener('abort', stop);
  }
}
