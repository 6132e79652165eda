/**
 * A driver says that it is about to make a call. A recorded position is answered from the log. At a new one the intent
 * is on disk before the driver hears that it may go ahead, or the call is answered with a copy and never runs.
 */

import type { ModelIntentRequest } from '@/lib/api/driving/v1';
import { type Attempt, arriveAt, revisit } from '@/lib/domain/driving/attempts';
import type { Call, CallIndex } from '@/lib/domain/driving/calls';
import { joinTurn, resultToCopy, type Thread, type TurnCursor } from '@/lib/domain/driving/later-turns';
import { namePath, type PromptShape } from '@/lib/domain/driving/paths';
import type { EventNote } from '@/lib/domain/log/event-note';
import { type Completion, type Intent, isCompletion, NO_USAGE, resultOf, type Usage } from '@/lib/domain/log/events';
import { Refusal } from '@/lib/domain/refusal';
import { valueForm } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import { type Json, member, stringOf } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Place } from '@/lib/server/ledger/place';
import type { Sharing } from '@/lib/server/ledger/stored-prompts';
import { appendResult, deliver, threadOf } from './call-result';
import { promptShape } from './prompt-shape';
import { sharingOf, wholePrompt } from './shared-prompt';

/** The completion of the intent at `seq`. Only an imported log can have a `RunRedriven` between the two. */
export async function completionOf(run: Draft, seq: number): Promise<Completion | undefined> {
  for (let at = seq + 1; ; at++) {
    const event = (await run.event(at))?.envelope.event;
    if (event?.kind !== 'RunRedriven') return event && isCompletion(event) ? event : undefined;
  }
}

/** Answers an intent that is already in the log, with its completion if it has one. */
export async function replay(
  services: Kernel,
  run: Draft,
  before: Attempt,
  seq: number,
): Promise<Completion | undefined> {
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

export function taken(seq: number): Refusal {
  return new Refusal('divergence', `Seq ${seq} already holds a different event.`);
}

/** A call at a new position, before it is written. */
export interface PlannedCall {
  attempt: Attempt;
  calls: CallIndex;
  note: EventNote;
  /** Of a recorded prompt. */
  sharing?: Sharing;
  /** Only a conversation has turns. */
  turn?: { thread: Thread; cursor: TurnCursor };
}

type Request = Pick<Call, 'call' | 'digest' | 'invoke'> & { prompt?: PromptShape };

export function planCall(
  services: Kernel,
  run: Draft,
  calls: CallIndex,
  before: Attempt,
  request: Request,
): PlannedCall {
  const seq = run.length;
  const isThread = run.record.summary.thread === true;
  const attempt = arriveAt(before, seq, isThread);
  const path =
    attempt.fork?.start === seq
      ? namePath(attempt.fork.at, request, calls)
      : calls.retrace.partingAt(request, attempt.cursor?.turn);
  const note = { attempt: attempt.number, ...request, prompt: request.prompt?.whole, path };
  if (!isThread) return { attempt, calls, note };

  const { cursor, turns } = joinTurn(threadOf(services, run, calls), attempt.cursor, request);
  run.update({ turns });
  return {
    attempt: { ...attempt, cursor },
    calls,
    note: { ...note, turn: cursor.turn, prev: cursor.last },
    turn: { thread: threadOf(services, run, calls), cursor },
  };
}

/** A closed call, of this run or another, whose result a new one is given. */
export type Original = Place & { completion: Completion };

/** The earlier model answer or reading that this call is to be given, if it is not to run. */
export async function originalOf(run: Draft, { turn, note }: PlannedCall): Promise<Original | undefined> {
  const call = turn && resultToCopy(turn.thread, turn.cursor, note as Request);
  const completion = call && (await completionOf(run, call.seq));
  if (call && !completion) throw new Error(`run ${run.id} has no completion for seq ${call.seq}`);
  return call && completion && { runId: run.id, seq: call.seq, completion };
}

/** Writes the intent, and for a copy its completion too. */
export function appendCall(
  services: Kernel,
  run: Draft,
  intent: Intent,
  { attempt, calls, note, sharing }: PlannedCall,
  original?: Original,
): void {
  const copyRun = original?.runId === run.id ? undefined : original?.runId;
  run.append(intent, { ...note, copyOf: original?.seq, copyRun }, undefined, undefined, sharing);
  if (!original) return void run.update({ attempt });

  const { completion } = original;
  const extra = {
    deduplicated_from: { run_id: original.runId, seq: original.seq },
    drydock: completion.payload.drydock,
  };
  const { reply, doubt } = (copyRun === undefined && calls.at(original.seq)) || {};
  appendResult(run, resultOf(completion), { attempt: attempt.number, reply, doubt }, extra);
  deliver(services, run, calls, attempt, intent.payload.seq);
}

export const modelDigest = (requestHash: string): string => fingerprint(JSON.stringify(requestHash));
/** Of what the application passed to the invoke, which the SDK gives with an invoke's first call. */
export function invokeDigest(extra: Json | undefined): string | undefined {
  const given = stringOf(member(extra, 'invoke'));
  return given && fingerprint(JSON.stringify(given));
}

export const toolDigest = (tool: string, input: Json): string => fingerprint(JSON.stringify(tool) + valueForm(input));

export interface ModelIntentAnswer {
  seq: number;
  settled: boolean;
  response?: Json;
  usage?: Usage;
  drydock?: Json;
}

export async function beginModelCall(
  services: Kernel,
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
    return { ...completion.payload, settled: true };
  }

  const calls = await run.calls();
  const request_body = run.record.lease?.recordPrompts ? await wholePrompt(services, run, calls, request) : undefined;
  const intent: Intent = {
    kind: 'ModelCallRequested',
    payload: { seq, request_hash, request_body, performed_by: 'client', drydock },
  };
  run.check(intent, seq);
  const planned = planCall(services, run, calls, attempt, {
    call: 'model',
    digest: modelDigest(request_hash),
    invoke: invokeDigest(drydock),
    prompt: promptShape(request_body),
  });
  const original = request.ahead ? undefined : await originalOf(run, planned);
  appendCall(services, run, intent, { ...planned, sharing: sharingOf(calls, request_body) }, original);
  const copied = original?.completion;
  if (!copied) return { seq, settled: false };
  return { seq, settled: true, response: resultOf(copied), usage: NO_USAGE, drydock: copied.payload.drydock };
}
