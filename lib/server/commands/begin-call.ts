/**
 * A driver says that it is about to make a call. A recorded position is answered from the log. At a new one the intent
 * is on disk before the driver hears that it may go ahead, or the call is answered with a copy and never runs.
 */
import type { ModelIntentRequest, ToolIntentRequest } from '@/lib/api/v1';
import { type Attempt, arriveAt, revisit } from '@/lib/domain/attempts';
import { nameBranch, type PromptShape } from '@/lib/domain/branches';
import { type Call, type CallIndex, changesThings, succeeded } from '@/lib/domain/calls';
import type { EventNote } from '@/lib/domain/event-note';
import { type Completion, type Intent, isCompletion, resultOf, type Usage } from '@/lib/domain/events';
import { describePending } from '@/lib/domain/fold';
import { joinTurn, type Ruling, ruleOn } from '@/lib/domain/later-turns';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { sameJson, valueForm } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Services } from '@/lib/server/services';
import { idempotencyKey, refOf } from '@/lib/server/tools/tool';
import { appendResult, deliver, NO_USAGE, threadOf } from './call-result';
import { promptShape } from './prompt-shape';
import { raiseReview } from './reviews';

/** The completion of the intent at `seq`. Only an imported log can have a `RunRedriven` between the two. */
export async function completionOf(run: Draft, seq: number): Promise<Completion | undefined> {
  for (let at = seq + 1; ; at++) {
    const event = (await run.event(at))?.envelope.event;
    if (event?.kind !== 'RunRedriven') return event && isCompletion(event) ? event : undefined;
  }
}

/** Answers an intent that is already in the log, with its completion if it has one. */
async function replay(services: Services, run: Draft, before: Attempt, seq: number): Promise<Completion | undefined> {
  const completion = await completionOf(run, seq);
  const attempt = revisit(arriveAt(before, seq, run.record.summary.thread === true), seq, completion !== undefined);
  if (completion) deliver(services, run, await run.calls(), attempt, seq);
  else {
    run.update({ attempt });
    // The driver is about to make the call, so it must really hold the lease.
    run.mustCommit();
  }
  return completion;
}

function taken(seq: number): Refusal {
  return new Refusal('divergence', `Seq ${seq} already holds a different event.`);
}

/** A call at a new position, before it is written. */
interface Step {
  attempt: Attempt;
  calls: CallIndex;
  note: EventNote;
  ruling: Ruling;
}

function planStep(
  services: Services,
  run: Draft,
  calls: CallIndex,
  before: Attempt,
  request: Pick<Call, 'call' | 'digest'> & { prompt?: PromptShape },
): Step {
  const seq = run.length;
  const isThread = run.record.summary.thread === true;
  const attempt = arriveAt(before, seq, isThread);
  const branch = attempt.fork?.start === seq ? nameBranch(attempt.fork.at, request, calls.all) : undefined;
  const note = {
    attempt: attempt.number,
    call: request.call,
    digest: request.digest,
    prompt: request.prompt?.whole,
    branch,
  };
  if (!isThread) return { attempt, calls, note, ruling: {} };

  const thread = threadOf(services, run, calls);
  const cursor = attempt.cursor ?? joinTurn(thread, request);
  if (cursor.turn > thread.turns.count) run.update({ turns: { ...thread.turns, count: cursor.turn } });
  const ruling = ruleOn(thread, cursor, request);
  return { attempt: { ...attempt, cursor }, calls, note: { ...note, turn: cursor.turn, prev: cursor.last }, ruling };
}

/** Writes the intent, and for a copy its completion too. Gives the copied result. */
async function takeStep(services: Services, run: Draft, intent: Intent, step: Step): Promise<Json | undefined> {
  const { attempt, calls, note } = step;
  const { copyOf, retryOf, repeats } = step.ruling;
  const original = copyOf && (await completionOf(run, copyOf.seq));
  if (copyOf && !original) throw new Error(`run ${run.id} has no completion for seq ${copyOf.seq}`);
  const { seq } = intent.payload;
  run.append(intent, { ...note, copyOf: copyOf?.seq, retryOf: retryOf?.seq, repeats: repeats?.seq });
  if (repeats) run.also((tx) => raiseReview(tx, { runId: run.id, seq }, 'repeated_write', run.now));
  if (!copyOf || !original) return void run.update({ attempt });

  const deduplicated_from = { run_id: run.id, seq: copyOf.seq };
  appendResult(run, resultOf(original), { attempt: attempt.number, reply: copyOf.reply }, { deduplicated_from });
  deliver(services, run, calls, attempt, seq);
  return resultOf(original);
}

export const modelDigest = (requestHash: string): string => fingerprint(JSON.stringify(requestHash));
export const toolDigest = (tool: string, input: Json): string => fingerprint(JSON.stringify(tool) + valueForm(input));

export interface ModelIntentAnswer {
  seq: number;
  settled: boolean;
  response?: Json;
  usage?: Usage;
}

export async function beginModelCall(
  services: Services,
  run: Draft,
  attempt: Attempt,
  request: ModelIntentRequest,
): Promise<ModelIntentAnswer> {
  const { seq, request_hash, drydock } = request;
  if (seq < run.length) {
    const recorded = (await run.event(seq))?.envelope.event;
    if (recorded?.kind !== 'ModelCallRequested') throw taken(seq);
    if (recorded.payload.performed_by !== 'client' || recorded.payload.request_hash !== request_hash) throw taken(seq);
    const completion = await replay(services, run, attempt, seq);
    if (completion?.kind !== 'ModelCallCompleted') return { seq, settled: false };
    return { seq, settled: true, response: completion.payload.response, usage: completion.payload.usage };
  }

  const request_body = run.record.lease?.recordPrompts ? request.request_body : undefined;
  const intent: Intent = {
    kind: 'ModelCallRequested',
    payload: { seq, request_hash, request_body, performed_by: 'client', drydock },
  };
  run.check(intent, seq);
  const call = { call: 'model', digest: modelDigest(request_hash), prompt: promptShape(request_body) } as const;
  const response = await takeStep(services, run, intent, planStep(services, run, await run.calls(), attempt, call));
  return response ? { seq, settled: true, response, usage: NO_USAGE } : { seq, settled: false };
}

export interface ToolIntentAnswer {
  seq: number;
  idempotency_key: string | null;
  effect: string;
  settled: boolean;
  output?: Json;
}

/** A declared key spans the run: once a call has succeeded under it, no other runs under it. */
function byDeclaredKey(run: Draft, holder: Call | undefined, ruling: Ruling): Ruling {
  if (!holder) return ruling;
  if (succeeded(holder)) return { copyOf: holder };
  if (run.record.summary.thread) return ruling.copyOf ? ruling : { retryOf: holder };
  return holder.by === 'operator' ? { retryOf: holder } : { copyOf: holder };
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
      if (run.fold.open?.seq === seq && run.record.openPolicy === 'park' && seq < attempt.from) {
        const intent = { ...describePending(found.event), recorded_at: found.recorded_at };
        const message = `The write at seq ${seq} may have happened, and is not safe to send again. A person must resolve it.`;
        throw new Refusal('needs_reconciliation', message, { intent });
      }
      const completion = await replay(services, run, attempt, seq);
      const { idempotency_key, effect } = recorded;
      return {
        seq,
        idempotency_key,
        effect,
        settled: completion !== undefined,
        output: completion && resultOf(completion),
      };
    }
  }

  const tool = services.tools.named(request.tool);
  if (!tool) throw new Refusal('unknown_tool', `No tool named ${JSON.stringify(request.tool)} is declared.`);
  const problems = tool.checkInput(input);
  if (problems.length > 0) throw badRequest(`The input does not match the schema of ${tool.name}`, problems);
  const { effect } = tool;
  const ownKey = idempotencyKey(tool, run.id, seq, input);
  if (found) throw taken(seq);
  const intent: Intent = {
    kind: 'ToolCallRequested',
    payload: { seq, tool: tool.name, input, effect, idempotency_key: ownKey, performed_by: 'client', drydock },
  };
  run.check(intent, seq);

  const calls = await run.calls();
  const step = planStep(services, run, calls, attempt, { call: effect, digest: toolDigest(tool.name, input) });
  step.note.toolVersion = tool.version;
  if (changesThings(effect) && tool.idempotency_key.length > 0) {
    step.note.claim = fingerprint(ownKey);
    step.ruling = byDeclaredKey(run, calls.holderOf(step.note.claim), step.ruling);
  }
  if (changesThings(effect) && !step.ruling.copyOf) step.note.ref = refOf(tool.console, 'subject', input);
  const earlier = step.ruling.copyOf ?? step.ruling.retryOf;
  const keyed = earlier && (await run.event(earlier.seq))?.envelope.event;
  if (keyed?.kind === 'ToolCallRequested') intent.payload.idempotency_key = keyed.payload.idempotency_key;

  const parks = changesThings(effect) && tool.on_crash === 'park' ? 'park' : undefined;
  run.update({ openPolicy: tool.trust_completion ? parks : 'untrusted' });
  const output = await takeStep(services, run, intent, step);
  return { seq, idempotency_key: intent.payload.idempotency_key, effect, settled: output !== undefined, output };
}
