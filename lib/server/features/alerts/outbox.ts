/**
 * Alerts are queued in the commit that causes them, so none is lost and none is sent for a change that did not happen.
 * A run's record remembers the case that it has paged about: a lease that comes and goes pages nobody again.
 */

import { and, eq, inArray, type SQL, sql } from 'drizzle-orm';
import { changesThings } from '@/lib/domain/driving/calls';
import { CAUSES } from '@/lib/domain/driving/causes';
import type { Draft } from '@/lib/server/ledger/draft';
import { isAt } from '@/lib/server/ledger/place';
import { writes } from '@/lib/server/ledger/tables';
import type { Tools } from '@/lib/server/ledger/tools/registry';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database, Db, Transaction } from '@/lib/server/platform/db/database';
import type { deliveries } from './tables';

type Alert = Pick<typeof deliveries.$inferInsert, 'kind' | 'at' | 'runId' | 'seq' | 'data'> & { project?: string };

/** One delivery for each endpoint that `to` selects, and that hears of the alert's project. */
export function enqueue(db: Db | Transaction, alert: Alert, to: SQL = sql`true`): Promise<unknown> {
  const { kind, at, runId = null, seq = null, data = null, project = null } = alert;
  // The lock makes this wait for an endpoint that is being removed, instead of failing the append on its foreign key.
  return db.execute(sql`
    insert into deliveries (endpoint_id, kind, run_id, seq, data, at, next_at)
    select id, ${kind}, ${runId}::uuid, ${seq}::int, ${data}, ${at}::float8, ${at}::float8
    from endpoints where (projects is null or ${project}::text = any (projects)) and (${to}) for key share`);
}

function queue(run: Draft, alert: Pick<Alert, 'kind' | 'seq' | 'data'> & { at?: number }, to?: SQL): void {
  run.also((tx) => enqueue(tx, { at: run.now, ...alert, runId: run.id, project: run.project }, to));
}

const toldOf = (run: Draft, seq: number): SQL =>
  sql`exists (select from deliveries where endpoint_id = endpoints.id and run_id = ${run.id} and seq = ${seq})`;

/** How long an alert waits for a lookup that may settle its write. With the time to send it, that is within 30 s. */
const LOOKUP_GRACE_MS = 20_000;

/** `settling` names the tools whose lookups settle what they find. */
function page(run: Draft, seq: number, settling: readonly string[]): void {
  run.also(async (tx) => {
    const write = and(
      isAt(writes, { runId: run.id, seq }),
      eq(writes.outcome, 'unknown'),
      inArray(writes.tool, [...settling]),
    );
    const waits = settling.length > 0 && (await tx.$count(writes, write)) > 0;
    await enqueue(tx, {
      kind: 'parked',
      at: run.now + (waits ? LOOKUP_GRACE_MS : 0),
      runId: run.id,
      seq,
      project: run.project,
    });
  });
}

/** Ends that wait for each write whose lookup has an answer that will not settle it. */
export function endLookupGrace({ query }: Database): Promise<unknown> {
  return query(
    `update deliveries set at = $1, next_at = $1 where id in (
       select waiting.id from endpoints, lateral (
         select id, run_id, seq from deliveries
         where endpoint_id = endpoints.id and status = 'pending' and next_at > $1 and next_at <= $1::float8 + ${LOOKUP_GRACE_MS}
           and kind = 'parked' and tries = 0 offset 0) as waiting
       where (select finding in ('found', 'not_found', 'differs') and not to_settle from lookups where run_id = waiting.run_id and seq = waiting.seq))`,
    [storeTime()],
  );
}

function openCase(run: Draft, overdueMs: number): void {
  run.update({ paged: run.fold.statusSeq });
  queue(run, { kind: 'overdue', seq: run.fold.statusSeq, at: run.now + overdueMs });
}

function closeCase(run: Draft, seq: number): void {
  run.update({ paged: undefined, pagedQuietly: undefined });
  const unsent = sql`status = 'pending' and tries = 0 and (kind = 'overdue' or kind = 'parked' and next_at > ${run.now})`;
  run.also((tx) => tx.execute(sql`delete from deliveries where run_id = ${run.id} and ${unsent}`));
  if (run.announcements.some(({ kind }) => kind === 'resolved')) return;
  queue(run, { kind: run.fold.status === 'abandoned' ? 'abandoned' : 'continued', seq }, toldOf(run, seq));
}

/** A `beforeCommit` observer. For a commit that concerns nobody it reads a few fields, and adds nothing. */
export function queueAlerts(run: Draft, overdueMs: number, tools: Tools): void {
  const { open, statusSeq, status } = run.fold;
  // An escalation pages by itself.
  if (run.announcements.some(({ kind }) => kind === 'escalated')) run.update({ pagedQuietly: undefined });
  const { paged } = run.record;
  // Letting a held write be sent closes its case, although the log does not move.
  const decided = run.announcements.some(({ kind, seq }) => kind === 'resolved' && seq === paged);
  const takenBack = run.before.cause === 'set_aside' && ['stalled', 'in_flight'].includes(CAUSES[run.cause].state);
  if (paged !== undefined && (paged !== statusSeq || decided || takenBack)) closeCase(run, paged);

  const state = CAUSES[run.cause].state;
  const stopped = state === 'parked' || state === 'blocked';
  if (stopped && (run.record.paged === undefined || run.record.pagedQuietly)) {
    page(
      run,
      statusSeq,
      tools.list().flatMap(({ name, lookup }) => (lookup?.settle === 'found' ? name : [])),
    );
    run.update({ pagedQuietly: undefined });
  }
  if (run.record.paged === undefined && (stopped || (state === 'stalled' && open && changesThings(open.call)))) {
    openCase(run, overdueMs);
    // The next invoke picks up a stalled write, so it pages only if none has come, or if the write parks after all.
    run.update({ pagedQuietly: !stopped || undefined });
  }

  for (const { kind, seq, said } of run.announcements) {
    if (kind === 'abandoned') continue;
    const isOpen = open?.seq === seq && status !== 'abandoned';
    // A hand-over is added to an incident that is open, and wakes nobody by itself.
    const onlyJoins = kind === 'handed_over';
    if (isOpen && !onlyJoins && run.record.paged === undefined) openCase(run, overdueMs);
    // Nothing would ever close an incident about a case that is already settled.
    const pages = kind === 'resolved' || (run.record.paged === seq && !(onlyJoins && run.record.pagedQuietly));
    // Nobody needs news of a write that settled itself before they heard of it.
    const to = run.events.at(-1)?.note.byProvider ? toldOf(run, seq) : pages ? undefined : sql`format <> 'pagerduty'`;
    queue(run, { kind, seq, data: said && JSON.stringify(said) }, to);
  }
}
