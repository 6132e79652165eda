/**
 * Erases a closed run's content from every table that holds any, in one commit with its audit row. Its hashes stay, and
 * that row pins what is left.
 */
import { createHash } from 'node:crypto';
import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/domain/access/roles';
import { ERASED, erasedEnvelope } from '@/lib/domain/log/event-content';
import { parseJson } from '@/lib/json/parse';
import { notes, proposals, resolutions } from '@/lib/server/features/cases/tables';
import { reports } from '@/lib/server/features/driving/tables';
import { lookups, providerAnswers } from '@/lib/server/features/providers/tables';
import { forgetRun } from '@/lib/server/features/search/index-store';
import { eraseStatementRowsOf } from '@/lib/server/features/statements/erase-rows';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { actions } from '@/lib/server/ledger/actions/tables';
import { remainsOf } from '@/lib/server/ledger/integrity/verifier';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { logPages } from '@/lib/server/ledger/read-log';
import { runSecrets, runs, writes } from '@/lib/server/ledger/tables';
import type { Transaction } from '@/lib/server/platform/db/database';

interface Remains {
  seq: number;
  note: string;
  envelope: string;
}

const EVENTS_PER_WRITE = 1000;

async function eraseRows(tx: Transaction, runId: string, remains: readonly Remains[]): Promise<void> {
  for (let from = 0; from < remains.length; from += EVENTS_PER_WRITE) {
    await tx.execute(sql`
      update events set envelope = remains.envelope, ref = null, prompt = null, note = remains.note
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
  await eraseStatementRowsOf(tx, runId);
  for (const table of [reports, proposals, runSecrets, lookups, providerAnswers])
    await tx.delete(table).where(eq(table.runId, runId));
}

/** The run must be closed, and so can no longer change, and intact. To erase it again removes what was written since. */
export function eraseRun({ ledger, database }: Kernel, actor: Actor, runId: string, why: string): Promise<void> {
  return ledger.transact(runId, async (run) => {
    const hashes = await database.query<[string]>('select hash from events where run_id = $1 order by seq', [runId]);
    const digest = createHash('sha256');
    const remains: Remains[] = [];
    for await (const page of logPages(database, runId, 0, run.length, 'fail', 'stored')) {
      for (const [text, note, seq] of page) {
        const envelope = erasedEnvelope(parseJson(text)).text;
        digest.update(remainsOf(String(hashes[seq]), envelope));
        remains.push({
          seq,
          envelope,
          note: JSON.stringify({ ...JSON.parse(note), ref: undefined, sharable: undefined, erased: true }),
        });
      }
    }
    const detail = { why, events: run.length, head: run.headHash, remains_sha256: digest.digest('hex') };
    run.update({ erasedAt: run.record.erasedAt ?? Math.floor(run.now), interrupted: undefined, lease: undefined });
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
