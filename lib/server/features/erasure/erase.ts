/**
 * Erases a closed run's content from every table that holds any, in one commit with its audit row. Its hashes stay, and
 * that row pins what is left. A broken run is refused, or erasing would be a way to hide that. A workflow and its
 * branches hold each other's inputs and results, so a family is erased whole.
 */
import { createHash } from 'node:crypto';
import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { ErasureReport } from '@/lib/api/audit/audit-answers';
import type { Progress } from '@/lib/api/vocabulary';
import type { Actor } from '@/lib/domain/access/roles';
import { ERASED, erasedEnvelope } from '@/lib/domain/log/event-content';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { parseJson } from '@/lib/json/parse';
import { notes, proposals, resolutions } from '@/lib/server/features/cases/tables';
import { reports } from '@/lib/server/features/driving/tables';
import { forgetRun } from '@/lib/server/features/search/index-store';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { actions } from '@/lib/server/ledger/actions/tables';
import { CHAIN_START, chainHash } from '@/lib/server/ledger/chain';
import { familyMembers, familyOf } from '@/lib/server/ledger/family';
import { requireIntact } from '@/lib/server/ledger/integrity/intact';
import { remainsOf } from '@/lib/server/ledger/integrity/verifier';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { logPages } from '@/lib/server/ledger/read-log';
import { runSecrets, runs, writes } from '@/lib/server/ledger/tables';
import type { Database, Transaction } from '@/lib/server/platform/db/database';
import { existingRun } from '@/lib/server/visibility/shown-events';

interface Remains {
  seq: number;
  note: string;
  envelope: string;
}

const EVENTS_PER_WRITE = 1000;

async function eraseRows(tx: Transaction, runId: string, remains: readonly Remains[]): Promise<void> {
  for (let from = 0; from < remains.length; from += EVENTS_PER_WRITE) {
    await tx.execute(sql`
      update events set envelope = remains.envelope, ref = null, note = remains.note
      from json_to_recordset(${JSON.stringify(remains.slice(from, from + EVENTS_PER_WRITE))}::text::json) as remains (seq int, note text, envelope text)
      where run_id = ${runId} and events.seq = remains.seq`);
  }
  await tx
    .update(actions)
    .set({ words: null })
    .where(and(eq(actions.runId, runId), isNotNull(actions.words)));
  await tx.update(resolutions).set({ evidence: null, overrideReason: null }).where(eq(resolutions.runId, runId));
  await tx.update(notes).set({ text: ERASED }).where(eq(notes.runId, runId));
  // A write's identity is a digest, and stays with its amount, so that the same payment is still not made twice.
  await tx.update(writes).set({ key: null, subject: null, providerId: null }).where(eq(writes.runId, runId));
  for (const table of [reports, proposals, runSecrets]) await tx.delete(table).where(eq(table.runId, runId));
}

/** The run must be closed, and so can no longer change. */
function eraseRun({ ledger, database }: Kernel, actor: Actor, runId: string, why: string): Promise<void> {
  return ledger.transact(runId, async (run) => {
    // Another request for the same family got here first.
    if (run.record.erasedAt) return;
    const digest = createHash('sha256');
    const remains: Remains[] = [];
    let hash = CHAIN_START;
    for await (const page of logPages(database, runId, 0, run.length)) {
      for (const [text, note, seq] of page) {
        const envelope = erasedEnvelope(parseJson(text)).text;
        hash = chainHash(hash, runId, seq, text);
        digest.update(remainsOf(hash, envelope));
        remains.push({ seq, envelope, note: JSON.stringify({ ...JSON.parse(note), ref: undefined, erased: true }) });
      }
    }
    const detail = { why, events: run.length, head: run.headHash, remains_sha256: digest.digest('hex') };
    run.update({ erasedAt: Math.floor(run.now), interrupted: undefined, lease: undefined });
    run.head = {
      name: runId.slice(0, 8),
      agentDefHash: run.head?.agentDefHash,
      caller: run.head?.caller,
      parent: run.head?.parent,
    };
    const { head } = run;
    run.also(async (tx) => {
      await forgetRun(tx, runId);
      // First, because the append-only triggers give way only in the transaction that records an erasure.
      await recordAction(tx, actor, { action: 'run.erase', runId, detail });
      await eraseRows(tx, runId, remains);
      await tx
        .update(runs)
        .set({ head: JSON.stringify(head), name: JSON.stringify(head.name), erased: true })
        .where(eq(runs.id, runId));
    });
  });
}

/**
 * Erases the family of this run, and gives how many runs that was. Nothing is erased unless all of it can be. The root
 * goes last, so that after a crash it still offers to be erased, which finishes the work.
 */
export async function eraseFamily(services: Kernel, actor: Actor, runId: string, why: string): Promise<number> {
  const { database } = services;
  await existingRun(services, runId);
  const left = (await familyMembers(database, (await familyOf(database, runId)).root)).filter(({ erased }) => !erased);
  if (left.length === 0) throw new Refusal('wrong_state', 'The run is already erased.');
  const open = left.findLast(({ state }) => state !== 'closed');
  if (open) {
    const which = open.id === runId ? 'it' : `run ${open.id}, which is in the same workflow,`;
    throw new Refusal('wrong_state', `Only a closed run can be erased. Finish or abandon ${which} first.`);
  }
  for (const { id } of left) await requireIntact(database, id);
  for (const { id } of left) await eraseRun(services, actor, id, why);
  return left.length;
}

/** The families whose runs had all closed by `$1`: one of those runs, and how many are left to erase. */
const ERASABLE = `
  select min(id::text) as id, count(*) filter (where not erased)::int as runs from runs where length > 0
  group by coalesce(root_id, runs.id)
  having bool_and(state = 'closed' and last_at < $1) and not bool_and(erased)`;

export async function countErasable({ query }: Database, before: number): Promise<number> {
  const [[count] = [0]] = await query<[number]>(`select coalesce(sum(runs), 0)::int from (${ERASABLE}) as family`, [
    before,
  ]);
  return count;
}

/** Each run in its own commit, so it can be stopped and run again. */
export async function eraseClosedBefore(
  services: Kernel,
  actor: Actor,
  { before, reason }: { before: number; reason: string },
  onProgress: (progress: Progress) => void,
): Promise<ErasureReport> {
  const families = await services.database.query<[string, number]>(ERASABLE, [before]);
  const progress = { done: 0, total: families.reduce((sum, [, runs]) => sum + runs, 0) };
  const report: ErasureReport = { erased: 0, refused: [] };
  for (const [runId, runs] of families) {
    try {
      report.erased += await eraseFamily(services, actor, runId, reason);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      report.refused.push({ runId, problem: error.message });
    }
    progress.done += runs;
    onProgress({ ...progress });
  }
  return report;
}
