/** A driver reports how a call ended. What it says about a write is kept even when the log cannot take it. */
import { type ModelCompletionRequest, type ToolCompletionRequest, toolCompletionRequest } from '@/lib/api/v1';
import type { Attempt } from '@/lib/domain/attempts';
import { contradicts } from '@/lib/domain/casework';
import { FAILURE_KINDS, failureOutput, type Intent, isIntent, resultOf } from '@/lib/domain/events';
import { isTerminal } from '@/lib/domain/fold';
import { LIMITS } from '@/lib/domain/limits';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { replyDigest } from '@/lib/domain/reply-digest';
import { sameJson } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { readTyped } from '@/lib/json/typed';
import type { Json } from '@/lib/json/value';
import { isAt, reports } from '@/lib/server/db/schema/casework';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Recorded } from '@/lib/server/ledger/read-log';
import type { Services } from '@/lib/server/services';
import { mismatches, refOf } from '@/lib/server/tools/tool';
import { completionOf } from './begin-call';
import { appendResult, deliver } from './call-result';
import { raiseReview } from './reviews';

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
  services: Services,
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
function reportedResult({ output, error }: ToolCompletionRequest): Json | undefined {
  if (!error) return output;
  if (output && output.type !== 'null') return undefined;
  return failureOutput(
    error.message,
    FAILURE_KINDS.find((kind) => kind === error.kind),
  );
}

export async function completeToolCall(
  services: Services,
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
  if (!tool.trust_completion) throw refused('has trust_completion = false, so only a person may record its result.');
  if (error) {
    if (!FAILURE_KINDS.some((kind) => kind === (error.kind ?? 'handler'))) {
      throw badRequest('The error is not valid', [
        { path: '$.error.kind', message: `must be one of ${FAILURE_KINDS.join(', ')}` },
      ]);
    }
  } else {
    if (!tool.checkOutput) throw refused('declares no output_schema, so a client may not record its result.');
    const problems = tool.checkOutput(result);
    if (problems.length > 0) throw badRequest(`The output does not match the schema of ${name}`, problems);
    const [differs] = mismatches(tool, input, result);
    if (differs) throw refused(`reported a result that is not this call's: ${differs.path} ${differs.message}.`);
  }
  const calls = await run.calls();
  appendResult(run, result, { attempt: attempt.number, ref: refOf(tool.console, 'provider_id', result) }, { drydock });
  deliver(services, run, calls, attempt, seq);
}

const REPORTS_PER_WRITE = 20;

/** Keeps a completion that was refused, if it is about a write and says something that the log does not. */
export async function keepReport(run: Draft, sender: string, body: string, refusal: Refusal): Promise<void> {
  const value = tryParseJson(body, LIMITS.jsonDepth);
  const read = value instanceof JsonError ? undefined : readTyped(toolCompletionRequest, value);
  if (!read || read.problems || run.record.erasedAt) return;
  const { seq } = read.data;
  const output = reportedResult(read.data);
  const intent = (await run.event(seq))?.envelope.event;
  if (!output || intent?.kind !== 'ToolCallRequested' || intent.payload.effect === 'read') return;
  const completion = await completionOf(run, seq);
  const byPerson = completion?.kind === 'ToolCallCompleted' && completion.payload.settled_by === 'operator';
  if (completion && !byPerson && sameJson(resultOf(completion), output)) return;

  const late = completion !== undefined || isTerminal(run.fold.status);
  const disagrees = completion ? byPerson && contradicts(output, resultOf(completion)) : late;
  // The SDK's write has returned, so running it again could only repeat it.
  if (!late && run.record.lease?.sdk && refusal.code !== 'invalid_drive_token')
    run.update({ openPolicy: run.record.openPolicy ?? 'park' });
  const place = { runId: run.id, seq };
  run.also(async (tx) => {
    const kept = await tx.$count(reports, isAt(reports, place));
    if (kept >= REPORTS_PER_WRITE) return;
    const report = { digest: fingerprint(output.text), output: output.text, refusal: refusal.code, sender };
    const added = await tx
      .insert(reports)
      .values({
        ...place,
        ...report,
        at: run.now,
        kind: late ? 'late' : run.record.openPolicy === 'untrusted' ? 'claimed' : 'refused',
      })
      .onConflictDoNothing()
      .returning({ at: reports.at });
    if (disagrees && added.length > 0) await raiseReview(tx, place, 'disagreement', run.now);
  });
}
