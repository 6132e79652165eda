/** A driver is about to call a tool. Its declaration, not the driver, decides the effect and the key. */
import { type ToolIntentExtra, toolIntentExtra } from '@/lib/api/sdk';
import type { ToolIntentRequest } from '@/lib/api/v1';
import type { Attempt } from '@/lib/domain/attempts';
import { type Call, changesThings, succeeded } from '@/lib/domain/calls';
import { readFields } from '@/lib/domain/envelope';
import { type Completion, type Envelope, type Intent, resultOf, type ToolIntent } from '@/lib/domain/events';
import { describePending } from '@/lib/domain/fold';
import type { Ruling } from '@/lib/domain/later-turns';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { sameJson } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Services } from '@/lib/server/services';
import { idempotencyKey, openPolicyOf, refOf, type Tool } from '@/lib/server/tools/tool';
import { planStep, replay, type Step, taken, takeStep, toolDigest } from './begin-call';
import { claimSharedKey } from './shared-keys';

export interface ToolIntentAnswer {
  seq: number;
  idempotency_key: string | null;
  effect: string;
  settled: boolean;
  output?: Json;
  drydock?: Json;
}

function answerOf({ seq, idempotency_key, effect }: ToolIntent, completion: Completion | undefined): ToolIntentAnswer {
  const output = completion && resultOf(completion);
  return { seq, idempotency_key, effect, settled: output !== undefined, output, drydock: completion?.payload.drydock };
}

/**
 * A stock client declines by itself to run an untrusted call again. The SDK, and a call that parks, are refused. So is
 * the attempt that began the call, if it never heard the go-ahead and people have been paged since: one of them may
 * have just found that it did not happen.
 */
function refuseSecondRun(run: Draft, attempt: Attempt, { seq, event, recorded_at }: Envelope): void {
  const { openPolicy, lease, paged } = run.record;
  const own = seq >= attempt.from;
  if (run.fold.open?.seq !== seq || (own && paged !== seq) || !openPolicy) return;
  if (openPolicy === 'untrusted' && !lease?.sdk) return;
  const message = `The call at seq ${seq} may have happened, and is not safe to make again. A person must resolve it.`;
  throw new Refusal('needs_reconciliation', message, {
    intent: { ...describePending(event), recorded_at },
    cause: own ? 'asked' : undefined,
  });
}

async function declarationFor(
  { tools }: Services,
  { tool: name, input }: ToolIntentRequest,
  { declaration }: ToolIntentExtra,
): Promise<Tool> {
  const tool = tools.named(name) ?? (declaration && (await tools.sent(name, declaration)));
  if (!tool) throw new Refusal('unknown_tool', `No tool named ${JSON.stringify(name)} is declared.`);
  const problems = tool.checkInput(input);
  if (problems.length > 0) throw badRequest(`The input does not match the schema of ${name}`, problems);
  return tool;
}

function withoutDeclaration(extra: Json | undefined): Json | undefined {
  if (extra?.type !== 'object' || !extra.members.has('declaration')) return extra;
  return extra.members.size > 1
    ? toJson(new Map([...extra.members].filter(([key]) => key !== 'declaration')))
    : undefined;
}

/** A declared key spans the run: once a call has succeeded under it, no other runs under it. */
function byDeclaredKey(run: Draft, holder: Call | undefined, ruling: Ruling): Ruling {
  if (!holder) return ruling;
  if (succeeded(holder)) return { copyOf: holder };
  if (run.record.summary.thread) return ruling.copyOf ? ruling : { retryOf: holder };
  return holder.by === 'operator' || holder.retry ? { retryOf: holder } : { copyOf: holder };
}

/** The SDK is making again a write that failed without effect: the one with this call id, or else the last call. */
function secondTry({ calls, note }: Step, digest: string): Ruling | undefined {
  const failed = calls.writesLike(digest).at(-1);
  if (!failed?.retry || !note.sdk) return undefined;
  const same = note.sdk.callId
    ? failed.sdk?.callId === note.sdk.callId && failed.turn === note.turn
    : failed === calls.all.at(-1);
  return same ? { retryOf: failed } : undefined;
}

export async function beginToolCall(
  services: Services,
  run: Draft,
  attempt: Attempt,
  request: ToolIntentRequest,
): Promise<ToolIntentAnswer> {
  const { seq, input, drydock } = request;
  const found = (await run.event(seq))?.envelope;
  if (found?.event.kind === 'ToolCallRequested') {
    const recorded = found.event.payload;
    if (recorded.tool === request.tool && recorded.performed_by === 'client' && sameJson(recorded.input, input)) {
      refuseSecondRun(run, attempt, found);
      return answerOf(recorded, await replay(services, run, attempt, seq));
    }
  }

  const extra = drydock ? readFields(toolIntentExtra, drydock, 'The body', ['drydock']) : {};
  const tool = await declarationFor(services, request, extra);
  const { name, effect } = tool;
  const writes = changesThings(effect);
  const sharedKey = writes && tool.idempotency_key.length === 0 && extra.key ? `${name}:${extra.key}` : undefined;
  const key = sharedKey ?? idempotencyKey(tool, run.id, seq, input);
  if (found) throw taken(seq);
  const intent: Intent = {
    kind: 'ToolCallRequested',
    payload: {
      seq,
      tool: name,
      input,
      effect,
      idempotency_key: key,
      performed_by: 'client',
      drydock: withoutDeclaration(drydock),
    },
  };
  run.check(intent, seq);

  const digest = toolDigest(name, input);
  const step = planStep(services, run, await run.calls(), attempt, { call: effect, digest });
  step.note.toolVersion = tool.version;
  if (run.record.lease?.sdk) step.note.sdk = { callId: extra.call_id && fingerprint(extra.call_id) };
  step.ruling = secondTry(step, digest) ?? step.ruling;
  if (writes && tool.idempotency_key.length > 0) {
    step.note.claim = fingerprint(key);
    step.ruling = byDeclaredKey(run, step.calls.holderOf(step.note.claim), step.ruling);
  }
  const elsewhere =
    sharedKey && !step.ruling.copyOf ? await claimSharedKey(services, run, sharedKey, input) : undefined;
  if (elsewhere) step.ruling = {};
  else if (writes && !step.ruling.copyOf) step.note.ref = refOf(tool.console, 'subject', input);

  const earlier = step.ruling.copyOf ?? step.ruling.retryOf;
  const keyed = earlier && (await run.event(earlier.seq))?.envelope.event;
  if (keyed?.kind === 'ToolCallRequested') intent.payload.idempotency_key = keyed.payload.idempotency_key;

  run.update({ openPolicy: openPolicyOf(tool) });
  return answerOf(intent.payload, await takeStep(services, run, intent, step, elsewhere));
}
