/** With `settle = "found"`, a write that the provider has is settled by its record. Anything doubtful is left to a person. */
import { and, eq } from 'drizzle-orm';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { contradicts } from '@/lib/domain/cases/casework';
import { isUnsent } from '@/lib/domain/driving/run-state';
import { badRequest, isRefusal, Refusal } from '@/lib/domain/refusal';
import { parseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import { ANOTHERS_RECORD, isAnothersRecord } from '@/lib/server/features/providers/keep-answer';
import { readLookup, type StoredAnswer } from '@/lib/server/features/providers/lookup-view';
import { lookups } from '@/lib/server/features/providers/tables';
import { LOOKUP_ACTOR } from '@/lib/server/ledger/actions/actors';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place } from '@/lib/server/ledger/place';
import { writeIn } from './approval';
import { caseView } from './case-view';
import { checkOutput, openCall, settle } from './resolve';

const AT_A_TIME = 50;

/** The answer that a decision names, if the provider has said nothing else since. */
export async function standingAnswer(
  { database }: Kernel,
  place: Place,
  id: string,
): Promise<StoredAnswer & { tool: string }> {
  const { lookups: lookup, provider_answers: answer } = (await readLookup(database, place)) ?? {};
  if (!lookup || answer?.id !== id)
    throw new Refusal('stale', 'The provider’s answer has changed, so nothing was recorded. Look again.');
  return { ...answer, tool: lookup.tool };
}

/** Unmasked, so that a person can confirm what they cannot read. */
export async function foundOutput({ database }: Kernel, answer: StoredAnswer & { tool: string }): Promise<Json> {
  if (answer.finding !== 'found' || answer.output === null)
    throw badRequest('The provider’s answer does not show that it went through', [
      { path: '$.output', message: 'is required' },
    ]);
  if (await isAnothersRecord(database, answer, answer.tool, answer.ref))
    throw new Refusal('stale', `${ANOTHERS_RECORD} Nothing was recorded.`);
  return parseJson(answer.output);
}

export const evidenceOf = ({ why, at }: StoredAnswer): string =>
  `The provider’s lookup, at ${new Date(at).toISOString()}: ${why}`;

/** Both are compared as their reader is shown them. */
export const agentDisagrees = (reports: CaseView['reports'], found: string): boolean =>
  reports.some(({ error, output }) => error === undefined && contradicts(parseJson(output.text), parseJson(found)));

async function settleByRecord(services: Kernel, run: Draft, seq: number, answerId: string): Promise<void> {
  const intent = await openCall(run);
  const call = intent && writeIn(intent);
  if (
    !intent ||
    call?.seq !== seq ||
    isUnsent(run.record) ||
    services.tools.named(call.tool)?.lookup?.settle !== 'found'
  )
    return;
  const place = { runId: run.id, seq };
  const { proposal, reviews, reports, write, lookup } = await caseView(services, LOOKUP_ACTOR, place);
  if (proposal || write?.approval || reviews.some(({ kind }) => kind === 'escalated')) return;
  const answer = await standingAnswer(services, place, answerId);
  const output = await foundOutput(services, answer);
  if (agentDisagrees(reports, lookup?.output?.text ?? 'null')) return;
  await checkOutput(services, intent, output);
  await settle(services, run, intent, {
    actor: LOOKUP_ACTOR,
    route: 'lookup',
    evidence: evidenceOf(answer),
    output,
    takeOver: false,
  });
}

/** One turn of the job. Each answer is tried once, and after a crash once more. */
export async function settleFoundWrites(services: Kernel): Promise<void> {
  const { database, ledger, tools } = services;
  if (!tools.list().some(({ lookup }) => lookup?.settle === 'found')) return;
  const found = await database.db.select().from(lookups).where(eq(lookups.toSettle, true)).limit(AT_A_TIME);
  for (const { runId, seq, answerId } of found) {
    await ledger
      .transact(runId, (run) => settleByRecord(services, run, seq, answerId as string))
      .catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
      });
    await database.db
      .update(lookups)
      .set({ toSettle: false })
      .where(and(isAt(lookups, { runId, seq }), eq(lookups.answerId, answerId as string)));
  }
}
