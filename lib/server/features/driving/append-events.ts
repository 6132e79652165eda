/** A driver appends events that are not calls. The whole batch is written or none of it, and a repeat is a no-op. */

import { type Actor, may } from '@/lib/domain/access/roles';
import { type Attempt, passEvent } from '@/lib/domain/driving/attempts';
import { isProgram } from '@/lib/domain/driving/run-record';
import { isPastDeadline } from '@/lib/domain/driving/waking';
import { LIMITS } from '@/lib/domain/limits';
import { readEnvelope } from '@/lib/domain/log/envelope';
import {
  type Envelope,
  isCompletion,
  isIntent,
  isTimedOut,
  type RunEvent,
  SCHEMA_VERSION,
} from '@/lib/domain/log/events';
import { badRequest, type Problem, Refusal } from '@/lib/domain/refusal';
import { sameJson } from '@/lib/json/canonical';
import { childPath } from '@/lib/json/path';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { requireOwnParent } from './family';

function readCandidate(value: Json, index: number): Envelope {
  const envelope = readEnvelope(value, ['events', index]);
  const { kind } = envelope.event;
  if (kind !== 'Unknown' && kind !== 'RunRedriven') return envelope;
  throw badRequest('An event is not valid', [
    { path: `$.events[${index}].event.kind`, message: 'is not a kind that a client can append' },
  ]);
}

function checkLabels(labels: Record<string, string> = {}): void {
  const problems: Problem[] = [];
  const entries = Object.entries(labels);
  if (entries.length > LIMITS.labels) problems.push({ path: '$.labels', message: `may hold at most ${LIMITS.labels}` });
  for (const [key, value] of entries.slice(0, LIMITS.labels)) {
    if (Buffer.byteLength(key) <= LIMITS.labelKeyBytes && Buffer.byteLength(value) <= LIMITS.labelValueBytes) continue;
    const message = `may have a key of ${LIMITS.labelKeyBytes} bytes and a value of ${LIMITS.labelValueBytes} at most`;
    problems.push({ path: childPath('$.labels', key.slice(0, 80)), message });
  }
  if (problems.length > 0) throw badRequest('The labels are not valid', problems);
}

/** The event with what the server vouches for, whatever was submitted. */
function stamped(event: RunEvent, { name: caller }: Actor): RunEvent {
  if (event.kind === 'RunStarted') {
    const { agent_def_hash, input, labels, drydock } = event.payload;
    checkLabels(labels);
    return { kind: event.kind, payload: { agent_def_hash, input, labels, driven_by: 'client', caller, drydock } };
  }
  if (event.kind !== 'Resumed' && event.kind !== 'RunAbandoned' && event.kind !== 'GraphRunStarted') return event;
  const { drydock, ...fields } = event.payload;
  return { kind: event.kind, payload: { ...fields, caller, drydock } } as RunEvent;
}

/** Who sent an event does not make it a different one, and nor does the zone that a time is given in. */
function comparable(event: RunEvent): Json {
  const instant = (time: string): unknown => [Date.parse(time), /\.\d+/.exec(time)?.[0]];
  const times = {
    ...(event.kind === 'NowObserved' && { now: instant(event.payload.now) }),
    ...(event.kind === 'SleepStarted' && { wake_at: instant(event.payload.wake_at) }),
  };
  return toJson([event.kind, { ...event.payload, ...times, caller: undefined }]);
}

export async function appendEvents(
  services: Kernel,
  run: Draft,
  actor: Actor,
  before: Attempt,
  batch: readonly Json[],
): Promise<number[]> {
  if (batch.length > LIMITS.eventsPerBatch) {
    throw new Refusal('payload_too_large', `A batch may hold at most ${LIMITS.eventsPerBatch} events.`);
  }
  const candidates = batch.map(readCandidate);
  const added = new Map<number, RunEvent>();
  let attempt = before;

  for (const { run_id, seq, schema_version, event: sent } of candidates) {
    if (run_id !== run.id) throw new Refusal('divergence', `The event at seq ${seq} names another run.`);
    if (isIntent(sent) || isCompletion(sent)) {
      throw new Refusal('unsupported_event_kind', `${sent.kind} is recorded by the intent and completion routes.`);
    }
    if (sent.kind === 'RunAbandoned' && !may(actor.role, 'resolve')) {
      throw new Refusal('forbidden', 'Only an operator may abandon a run.');
    }
    const event = stamped(sent, actor);
    attempt = passEvent(attempt, seq);
    if (seq < run.length) {
      const recorded = added.get(seq) ?? (await run.event(seq))?.envelope.event;
      if (schema_version === SCHEMA_VERSION && recorded && sameJson(comparable(recorded), comparable(event))) continue;
      throw new Refusal('divergence', `Seq ${seq} already holds a different event.`);
    }
    if (event.kind === 'SleepCompleted' && !run.fold.asleep) {
      throw new Refusal('divergence', `The SleepCompleted at seq ${seq} has no sleep to end.`);
    }
    const timedOut = event.kind === 'Resumed' && isTimedOut(event.payload);
    if (timedOut && !isPastDeadline(run.record, run.now)) {
      throw new Refusal('needs_reconciliation', 'The question may still be answered.', { cause: 'suspended' });
    }
    if (event.kind === 'Resumed' && !timedOut && isProgram(run.head)) {
      throw new Refusal('forbidden', 'Only a person may answer a workflow’s question, from the inbox.');
    }
    if (event.kind === 'RunAbandoned' && run.fold.open) {
      throw new Refusal('divergence', `The call at seq ${run.fold.open.seq} is open. Use the abandon route.`);
    }
    const ref = event.kind === 'GraphRunStarted' ? event.payload.forked_from?.run_id : undefined;
    run.append(event, { attempt: attempt.number, ref }, seq, schema_version);
    if (seq === 0) await requireOwnParent(services, run);
    added.set(seq, event);
    if (event.kind === 'Resumed' && !timedOut) {
      const detail = { event_hash: run.headHash };
      run.also((tx) => recordAction(tx, actor, { action: 'run.resume', runId: run.id, seq, detail }));
    }
    if (event.kind === 'RunAbandoned') {
      const detail = { route: 'v1', reason: event.payload.reason };
      run.also((tx) => recordAction(tx, actor, { action: 'run.abandon', runId: run.id, seq, detail }));
    }
  }
  run.update({ attempt });
  return candidates.map(({ seq }) => seq);
}
