/** A driver reports how a call ended. */
import type { ModelCompletionRequest, ToolCompletionRequest } from '@/lib/api/driving/v1';
import type { Attempt } from '@/lib/domain/driving/attempts';
import { changesThings } from '@/lib/domain/driving/calls';
import { isUnsent } from '@/lib/domain/driving/run-state';
import { FAILURE_KINDS, failureOf, failureOutput, type Intent, isIntent } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import { replyDigest } from '@/lib/domain/log/reply-digest';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { refOf, refusalOfOutput } from '@/lib/domain/tools/compiled-tool';
import { providerIdOf } from '@/lib/domain/writes/write';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Recorded } from '@/lib/server/ledger/place';
import { appendResult, deliver } from './call-result';
import { judgeFailure } from './open-write';

async function openIntent(run: Draft, seq: number, kind: Intent['kind']): Promise<Recorded> {
  const found = run.fold.open?.seq === seq && !isTerminal(run.fold.status) ? await run.event(seq) : undefined;
  const event = found?.envelope.event;
  if (!found || !event || !isIntent(event) || event.kind !== kind) {
    throw new Refusal('divergence', `The log does not end at an open ${kind} at seq ${seq}.`);
  }
  if (event.payload.performed_by !== 'client') {
    throw new Refusal('client_completion_refused', `The call at seq ${seq} was not made by a client.`);
  }
  return found;
}

export async function completeModelCall(
  services: Kernel,
  run: Draft,
  attempt: Attempt,
  request: ModelCompletionRequest,
): Promise<void> {
  const { seq, response, usage, drydock } = request;
  const { note } = await openIntent(run, seq, 'ModelCallRequested');
  const calls = await run.calls();
  appendResult(
    run,
    response,
    { attempt: attempt.number, reply: note.prompt && replyDigest(response) },
    { usage, drydock },
  );
  deliver(services, run, calls, attempt, seq);
}

/** `null` is an output, except beside an error. */
export function reportedResult({ output, error }: ToolCompletionRequest): Json | undefined {
  if (!error) return output;
  if (output && output.type !== 'null') return undefined;
  return failureOutput(
    error.message,
    FAILURE_KINDS.find((kind) => kind === error.kind),
  );
}

export async function completeToolCall(
  services: Kernel,
  run: Draft,
  attempt: Attempt,
  request: ToolCompletionRequest,
): Promise<void> {
  const { seq, error, drydock } = request;
  const result = reportedResult(request);
  if (!result) throw new Refusal('bad_request', 'A completion carries exactly one of `output` and `error`.');
  const { envelope, note } = await openIntent(run, seq, 'ToolCallRequested');
  if (envelope.event.kind !== 'ToolCallRequested') return;
  const { tool: name, input } = envelope.event.payload;

  const tool = await services.tools.ofIntent(name, note);
  if (!tool) throw new Refusal('unknown_tool', `No tool named ${JSON.stringify(name)} is declared.`);
  const refused = (why: string): Refusal => new Refusal('client_completion_refused', `${name} ${why}`);
  if (isUnsent(run.record)) throw refused('is held, and has had no go-ahead.');
  if (!tool.trust_completion) throw refused('has trust_completion = false, so only a person may record its result.');
  if (error) {
    if (!FAILURE_KINDS.some((kind) => kind === (error.kind ?? 'handler'))) {
      throw badRequest('The error is not valid', [
        { path: '$.error.kind', message: `must be one of ${FAILURE_KINDS.join(', ')}` },
      ]);
    }
  } else {
    const refusal = refusalOfOutput(tool, input, result);
    if (refusal) throw refusal;
  }
  const calls = await run.calls();
  const failedWrite = changesThings(tool.effect) && failureOf(result) !== undefined;
  const doubt = failedWrite ? judgeFailure(services, run, tool, result, drydock) : undefined;
  const closing = { attempt: attempt.number, ref: refOf(tool.console, 'provider_id', result), doubt };
  appendResult(run, result, closing, { drydock, providerId: providerIdOf(tool.console, result) });
  deliver(services, run, calls, attempt, seq);
}
