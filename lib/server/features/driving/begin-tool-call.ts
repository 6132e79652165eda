/** A driver is about to call a tool. Its declaration, not the driver, decides the effect and the key. */

import { type ToolIntentExtra, toolIntentExtra } from '@/lib/api/driving/sdk';
import type { ToolIntentRequest } from '@/lib/api/driving/v1';
import { inProject } from '@/lib/domain/access/projects';
import type { Attempt } from '@/lib/domain/driving/attempts';
import { changesThings } from '@/lib/domain/driving/calls';
import { readFields } from '@/lib/domain/log/envelope';
import { type Completion, type EventOf, resultOf, type ToolIntent } from '@/lib/domain/log/events';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { idempotencyKey, openPolicyOf, type Tool } from '@/lib/domain/tools/compiled-tool';
import { sameJson } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { appendCall, invokeDigest, originalOf, planCall, replay, taken, toolDigest } from './begin-call';
import { beginWrite } from './begin-write';
import { needsPerson, pickUpOpenCall } from './open-write';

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

async function declarationFor(
  { tools }: Kernel,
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

/** A held write's refusal is returned and not thrown, because its intent must still be committed. */
export async function beginToolCall(
  services: Kernel,
  run: Draft,
  attempt: Attempt,
  request: ToolIntentRequest,
): Promise<ToolIntentAnswer | Refusal> {
  const { seq, input, drydock } = request;
  const found = await run.event(seq);
  if (found?.envelope.event.kind === 'ToolCallRequested') {
    const recorded = found.envelope.event.payload;
    if (recorded.tool === request.tool && recorded.performed_by === 'client' && sameJson(recorded.input, input)) {
      if (run.fold.open?.seq === seq) await pickUpOpenCall(services, run, attempt, found);
      return answerOf(recorded, await replay(services, run, attempt, seq));
    }
  }

  const extra = drydock ? readFields(toolIntentExtra, drydock, 'The body', ['drydock']) : {};
  const tool = await declarationFor(services, request, extra);
  const { name, effect } = tool;
  // Two projects may share an account with the provider, which would answer one with the other's result.
  const sharedKey = changesThings(effect) && extra.key ? inProject(run.project, `${name}:${extra.key}`) : undefined;
  const key = sharedKey ?? idempotencyKey(tool, run.id, seq, input);
  if (found) throw taken(seq);
  const intent: EventOf<'ToolCallRequested'> = {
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
  const envelope = run.check(intent, seq);

  const planned = planCall(services, run, await run.calls(), attempt, {
    call: effect,
    digest: toolDigest(name, input),
    invoke: invokeDigest(drydock),
  });
  const sdk = run.record.lease?.sdk && {
    callId: extra.call_id && fingerprint(extra.call_id),
    listed: extra.listed && fingerprint(extra.listed),
  };
  planned.note = { ...planned.note, toolVersion: tool.version, sdk };
  if (changesThings(effect)) {
    const { payload, copied } = await beginWrite(services, run, tool, intent.payload, planned);
    if (run.cause === 'held') return needsPerson(run, { ...envelope, event: { ...intent, payload } });
    return answerOf(payload, copied);
  }
  const original = request.ahead ? undefined : await originalOf(run, planned);
  // A read that is made again keeps its key, which names any run that it started.
  const { turn, calls, note } = planned;
  const first = original ?? (turn && calls.turn(turn.cursor.turn).unfinishedReads.get(note.digest as string));
  const earlier = first && !request.ahead && (await run.event(first.seq))?.envelope.event;
  if (earlier && earlier.kind === 'ToolCallRequested') intent.payload.idempotency_key = earlier.payload.idempotency_key;
  run.update({ openPolicy: openPolicyOf(tool) });
  appendCall(services, run, intent, planned, original);
  return answerOf(intent.payload, original?.completion);
}
