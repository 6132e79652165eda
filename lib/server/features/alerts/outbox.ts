/**
 * Alerts are queued in the commit that causes them, so none is lost and none is sent for a change that did not happen.
 * A run's record remembers the case that it has paged about: a lease that comes and goes pages nobody again.
 */
import { type SQL, sql } from 'drizzle-orm';
import { changesThings } from '@/lib/domain/driving/calls';
import { CAUSES } from '@/lib/domain/driving/causes';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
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

function openCase(run: Draft, overdueMs: number): void {
  run.update({ paged: run.fold.statusSeq });
  queue(run, { kind: 'overdue', seq: run.fold.statusSeq, at: run.now + overdueMs });
}

function closeCase(run: Draft, seq: number): void {
  run.update({ paged: undefined, pagedQuietly: undefined });
  run.also((tx) => tx.execute(sql`delete from deliveries where run_id = ${run.id} and kind = 'overdue' and tries = 0`));
  if (run.announcements.some(({ kind }) => kind === 'resolved')) return;
  queue(run, { kind: run.fold.status === 'abandoned' ? 'abandoned' : 'continued', seq }, toldOf(run, seq));
}

/** A `beforeCommit` observer. For a commit that concerns nobody it reads a few fields, and adds nothing. */
export function queueAlerts(run: Draft, overdueMs: number): void {
  const { open, statusSeq, status } = run.fold;
  // An escalation pages by itself.
  if (run.announcements.some(({ kind }) => kind === 'escalated')) run.update({ pagedQuietly: undefined });
  const { paged } = run.record;
  // Letting a held write be sent closes its case, although the log does not move.
  const decided = run.announcements.some(({ kind, seq }) => kind === 'resolved' && seq === paged);
  if (paged !== undefined && (paged !== statusSeq || decided)) closeCase(run, paged);

  const state = CAUSES[run.cause].state;
  const stopped = state === 'parked' || state === 'blocked';
  if (stopped && (run.record.paged === undefined || run.record.pagedQuietly)) {
    queue(run, { kind: 'parked', seq: statusSeq });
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
    queue(run, { kind, seq, data: said && JSON.stringify(said) }, pages ? undefined : sql`format <> 'pagerduty'`);
  }
}
