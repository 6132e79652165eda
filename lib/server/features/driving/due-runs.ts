/** Telling workers which runs to continue. It only points: the lease decides which worker gets a run. */

import { eq, sql } from 'drizzle-orm';
import type { DueRun } from '@/lib/api/driving/sdk';
import { inProject } from '@/lib/domain/access/projects';
import { dueSince, shouldWake } from '@/lib/domain/driving/waking';
import { fingerprint } from '@/lib/json/hash';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { RUN_COLUMNS, type RunColumns, toRunRow } from '@/lib/server/ledger/run-row';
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

const MOST_CANDIDATES = 2000;
/** For timers, and for news of another server's commit that was lost. */
const POLL_MS = 250;

async function dueRuns({ database }: Kernel, project: string, programs: string[]): Promise<DueRun[]> {
  const now = Date.now();
  // Latest first, so that runs which never get anywhere cannot crowd out one that has just become due.
  const rows = await database.query<[number, ...RunColumns]>(
    `select due.since, root.* from (
       select root_id, max(since) as since from (
         select root_id, since from wakeups where program = any ($1::text[]) and since <= $2 order by since desc limit ${MOST_CANDIDATES}
       ) as recent group by root_id
     ) as due, lateral (select ${RUN_COLUMNS} from runs where id = due.root_id and state not in ('closed', 'parked') limit 1) as root
     order by due.since`,
    [programs.map((program) => programKey(project, program)), now],
  );
  return rows.flatMap(([since, ...columns]) => {
    const { id, head, record, project: own } = toRunRow(columns);
    return own === project && head?.program && shouldWake(record, since, now) ? { run: id, program: head.program } : [];
  });
}

/** Answers as soon as any run is due, or with none at `until` or when the server is stopping. */
export async function awaitDueRuns(
  services: Kernel,
  { project, programs, busy }: { project: string; programs: string[]; busy: string[] },
  until: number,
  signal: AbortSignal,
): Promise<DueRun[]> {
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
      const due = (await dueRuns(services, project, programs)).filter(({ run }) => !busy.includes(run));
      if (due.length > 0 || Date.now() >= until) return due;
      await changed;
    }
    return [];
  } finally {
    unsubscribe();
    draining.removeEventListener('abort', stop);
  }
}
