/** Judges what the provider said about one write, stores it beside the write, and says when to ask again. */

import { randomUUID } from 'node:crypto';
import { and, eq, sql } from 'drizzle-orm';
import { leaseIsLive } from '@/lib/domain/driving/run-state';
import { type Expectation, type Judgement, judge } from '@/lib/domain/providers/judge';
import { CannotTell, type ProviderRecord } from '@/lib/domain/providers/read-reply';
import { mismatches, refOf, type Tool } from '@/lib/domain/tools/compiled-tool';
import { lookupTable } from '@/lib/domain/tools/lookup';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place } from '@/lib/server/ledger/place';
import { readEvent } from '@/lib/server/ledger/read-log';
import { readRun } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { lookups, providerAnswers } from './tables';

const MOST_RECORDS = 5;
const LONGEST_PAUSE_MS = 15 * 60_000;
const ASKS_FOR_MS = 7 * 86_400_000;
const DEFAULTS = lookupTable.parse({});

/** Whether another write of this tool has this provider id, or has been shown the record that has it. */
export async function isAnothersRecord(
  { query }: Database,
  { runId, seq }: Place,
  tool: string,
  ref: string | null | undefined,
): Promise<boolean> {
  if (!ref) return false;
  const others = await query(
    `select 1 from (
       select run_id, closes as seq from events where ref = $3 and closes is not null
       union all select run_id, seq from provider_answers as answer
       where ref = $3 and id = (select answer_id from lookups where run_id = answer.run_id and seq = answer.seq and finding = 'found')
     ) as other where (run_id, seq) <> ($1::uuid, $2::int) and exists (
       select from writes where run_id = other.run_id and seq = other.seq and tool = $4 and outcome in ('done', 'unknown') offset 0) limit 1`,
    [runId, seq, ref, tool],
  );
  return others.length > 0;
}

export const ANOTHERS_RECORD = 'The provider’s record is already on another write.';

export function expectationOf(tool: Tool | undefined, input: Json, hasWaited: boolean): Expectation {
  return {
    input,
    money: tool?.console?.money,
    mismatches: (output) => (tool ? mismatches(tool, input, output) : []),
    schemaProblems: (output) => tool?.checkOutput?.(output) ?? [],
    hasWaited,
  };
}

/** `askedAt` is when the asking began, because a record may be made while the answer is on its way. */
export async function keepAnswer(
  { database, tools }: Kernel,
  { round, ...place }: Place & { round: number },
  reply: readonly ProviderRecord[] | CannotTell,
  askedAt: number,
): Promise<void> {
  const isThisRound = and(isAt(lookups, place), eq(lookups.round, round));
  const [[lookup], intent, run] = await Promise.all([
    database.db.select().from(lookups).where(isThisRound),
    readEvent(database, place),
    readRun(database, place.runId),
  ]);
  if (!lookup || intent?.envelope.event.kind !== 'ToolCallRequested') return;
  const { input } = intent.envelope.event.payload;
  const tool = await tools.ofIntent(lookup.tool, intent.note, input);
  const trustedFrom = lookup.since + 1000 * (tools.named(lookup.tool)?.lookup ?? DEFAULTS).absent_after_seconds;
  const isOnItsWay = run.record.summary.fold.open?.seq === place.seq && leaseIsLive(run.record, storeTime());

  const records = reply instanceof CannotTell ? [] : reply;
  let said: Judgement =
    reply instanceof CannotTell
      ? { finding: 'cannot_tell', why: reply.message }
      : judge(reply, expectationOf(tool, input, askedAt >= trustedFrom && !isOnItsWay));
  const ref = said.output && refOf(tool?.console, 'provider_id', said.output);
  if (said.finding === 'found' && (await isAnothersRecord(database, place, lookup.tool, ref)))
    said = { ...said, finding: 'differs', why: ANOTHERS_RECORD };

  const { finding, why } = said;
  const now = storeTime();
  const pause = Math.min(LONGEST_PAUSE_MS, 1000 * 2 ** Math.min(lookup.tries, 20));
  const retryAt = now + (reply instanceof CannotTell ? reply.retryAfterMs : 0);
  const isFinal = finding === 'found' || finding === 'differs' || now > lookup.since + ASKS_FOR_MS;
  const nextAt = isFinal
    ? null
    : Math.max(retryAt, Math.min(now + pause, trustedFrom > askedAt ? trustedFrom : Number.POSITIVE_INFINITY));
  const shown = records.slice(0, MOST_RECORDS).map(({ record }) => record);
  const answer = {
    finding,
    why,
    output: said.output?.text ?? null,
    records: shown.length > 0 ? toJson(shown).text : null,
  };

  await database.db.transaction(async (tx) => {
    // The lock waits for an erasure in progress, which deletes the lookup.
    const [current] = await tx.select().from(lookups).where(isThisRound).for('update');
    if (!current) return;
    const [before] = current.answerId
      ? await tx.select().from(providerAnswers).where(eq(providerAnswers.id, current.answerId))
      : [];
    const isSame =
      before && Object.entries(answer).every(([field, value]) => before[field as keyof typeof answer] === value);
    const id = isSame ? before.id : randomUUID();
    await tx
      .insert(providerAnswers)
      .values({ id, ...place, at: now, ...answer, ref })
      .onConflictDoUpdate({ target: providerAnswers.id, set: { at: now } });
    await tx
      .update(lookups)
      .set({ answerId: id, finding, nextAt, toSettle: finding === 'found' })
      .where(isThisRound);
  });
  // The provider asked to be left alone, whichever write the next question is about.
  if (retryAt > now)
    await database.db
      .update(lookups)
      .set({ nextAt: retryAt })
      .where(sql`tool = ${lookup.tool} and next_at < ${retryAt}`);
}
