/** Finds what a new prompt shares with an earlier one of its run, and puts back what the SDK has left out for that reason. */
import type { ModelIntentRequest } from '@/lib/api/driving/v1';
import type { CallIndex } from '@/lib/domain/driving/calls';
import { LIMITS } from '@/lib/domain/limits';
import { prefixDigests } from '@/lib/domain/log/shared-messages';
import { Refusal } from '@/lib/domain/refusal';
import { printJson, verbatim } from '@/lib/json/print';
import { itemsOf, type Json, member } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readMessages, type Sharing } from '@/lib/server/ledger/stored-prompts';
import { readValue } from '@/lib/server/platform/http/body';

export async function wholePrompt(
  { database }: Kernel,
  run: Draft,
  calls: CallIndex,
  { request_body: body, prompt_after: digest }: ModelIntentRequest,
): Promise<Json | undefined> {
  if (digest === undefined || body?.type !== 'object') return body;
  const after = calls.prompts.get(digest);
  if (after === undefined) throw new Refusal('bad_request', 'prompt_after names no prompt that this run has recorded.');
  if (after >= run.before.record.summary.fold.nextSeq) run.requireCommitted();
  const messages = [verbatim(await readMessages(database, run.id, after)), ...itemsOf(member(body, 'messages'))];
  const text = printJson(new Map<string, unknown>([...body.members, ['messages', messages]]));
  if (Buffer.byteLength(text) > LIMITS.bodyBytes)
    throw new Refusal('payload_too_large', `A recorded prompt may hold at most ${LIMITS.bodyBytes} bytes.`);
  return readValue('request_body', text);
}

export function sharingOf(calls: CallIndex, body: Json | undefined): Sharing | undefined {
  const messages = member(body, 'messages');
  const digests = prefixDigests(itemsOf(messages).map(({ text }) => text));
  if (!messages || digests.length === 0) return undefined;
  const last = digests.findLastIndex((digest) => calls.prompts.has(digest));
  return { messages, after: calls.prompts.get(digests[last] ?? ''), count: last + 1 };
}
