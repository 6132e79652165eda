/**
 * A new run that inherits another's events up to a step, in one commit, for a worker to continue. What comes after the
 * step happens again under new keys, so every write there must be acknowledged first.
 */
import type { ForkBody, ForkPreview, RepeatedWrite } from '@/lib/api/run-forks';
import type { EventNote } from '@/lib/domain/event-note';
import { runId as runIdSchema } from '@/lib/domain/event-schema';
import { isCompletion, isIntent, NO_USAGE, type RunEvent } from '@/lib/domain/events';
import { isTerminal } from '@/lib/domain/fold';
import { Refusal } from '@/lib/domain/refusal';
import type { Actor } from '@/lib/domain/roles';
import { isProgram } from '@/lib/domain/run-record';
import { leaseIsLive } from '@/lib/domain/run-state';
import { fingerprint } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import { recordAction } from '@/lib/server/audit/record-action';
import { type Place, placeKey, type Recorded, readPage, toRecorded } from '@/lib/server/ledger/read-log';
import { readRun } from '@/lib/server/ledger/run-row';
import { caseWords } from '@/lib/server/queries/case-words';
import { maskFor } from '@/lib/server/queries/payloads';
import { existingRun } from '@/lib/server/queries/shown-events';
import type { Services } from '@/lib/server/services';
import { idempotencyKey } from '@/lib/server/tools/tool';
import { outcomeOf } from './call-result';
import { readValue, routeOf } from './decision';
import { checkOutput } from './resolve';

/** Of a run and its branches together, since a fork is held in memory and written in one commit. */
const LARGEST_BYTES = 32_000_000;

class Family {
  private bytes = 0;
  constructor(private readonly services: Services) {}

  async log(runId: string): Promise<Recorded[]> {
    const { database } = this.services;
    const length = (await readRun(database, runId)).record.summary.fold.nextSeq;
    const log: Recorded[] = [];
    while (log.length < length) {
      for (const [envelope, note] of await readPage(database, runId, log.length, length)) {
        this.bytes += envelope.length;
        log.push(toRecorded(envelope, note));
      }
      if (this.bytes > LARGEST_BYTES)
        throw new Refusal('payload_too_large', 'A run of over 32 MB, with its branches, cannot be forked.');
    }
    return log;
  }

  /** The writes from `from` on, with those of every branch that had not joined by then. */
  async writes(log: Recorded[], from: number): Promise<Recorded[]> {
    const branchOf = ({ node, index }: { node: string; index: number }): string => `${index} ${node}`;
    const children = new Map<string, string>();
    const found: Recorded[] = [];
    for (const recorded of log) {
      const { seq, event } = recorded.envelope;
      if (event.kind === 'MapIterationStarted') children.set(branchOf(event.payload), event.payload.child_run);
      if (event.kind === 'MapIterationJoined' && seq < from) children.delete(branchOf(event.payload));
      if (event.kind !== 'ToolCallRequested' || event.payload.effect === 'read' || seq < from) continue;
      if (!log[seq + 1] || !isCompletion(log[seq + 1]?.envelope.event as RunEvent)) {
        const message = `The write at seq ${seq} of run ${recorded.envelope.run_id} has no recorded outcome. Resolve it first.`;
        throw new Refusal('origin_needs_reconciliation', message);
      }
      found.push(recorded);
    }
    for (const child of children.values()) {
      const id = runIdSchema.safeParse(child).data;
      if (id) found.push(...(await this.writes(await this.log(id), 0)));
    }
    return found;
  }
}

interface Plan extends ForkPreview {
  log: Recorded[];
}

async function plan(services: Services, actor: Actor, { runId, seq }: Place): Promise<Plan> {
  const { head, record } = await existingRun(services, runId);
  if (!isProgram(head) || head?.parent) {
    throw new Refusal(
      'not_a_graph_run',
      'Only a workflow or a loop can be forked, and a branch only through its parent.',
    );
  }
  if (record.erasedAt !== undefined) throw new Refusal('wrong_state', 'The run’s payloads have been erased.');
  if (leaseIsLive(record, Date.now()) && !isTerminal(record.summary.fold.status)) {
    throw new Refusal('wrong_state', 'The run is still going, and may make more writes. Fork it once it has stopped.');
  }
  const family = new Family(services);
  const log = await family.log(runId);
  const event = log[seq]?.envelope.event;
  if (!event || seq === 0 || isCompletion(event))
    throw new Refusal('invalid_fork_node', `No step starts at seq ${seq}.`);

  // A replaced result makes its step, or its whole branch, part of what is inherited.
  const [all, after] = [await family.writes(log, seq), await new Family(services).writes(log, seq + 1)];
  const placeOf = ({ envelope }: Recorded): Place => ({ runId: envelope.run_id, seq: envelope.seq });
  const later = new Set(after.map((write) => placeKey(placeOf(write))));
  const writes = all.map(async (write): Promise<RepeatedWrite> => {
    const id = placeKey(placeOf(write));
    return {
      id,
      ...placeOf(write),
      summary: (await caseWords(services.tools, await maskFor({ ...services, actor }, write.envelope.run_id), write))
        .summary,
      replaceable: !later.has(id),
    };
  });
  return { log, canReplace: isIntent(event) || event.kind === 'MapIterationJoined', writes: await Promise.all(writes) };
}

export async function previewFork(services: Services, actor: Actor, place: Place): Promise<ForkPreview> {
  const { canReplace, writes } = await plan(services, actor, place);
  return { canReplace, writes };
}

const withExtra = (extra: Json | undefined, more: object): Json =>
  toJson(new Map<string, unknown>([...(extra?.type === 'object' ? extra.members : []), ...Object.entries(more)]));

/** An inherited call is a copy: it did not run in this run, and used no tokens. */
async function inherit({ tools }: Services, id: string, { envelope, note }: Recorded): Promise<[RunEvent, EventNote]> {
  const { event, run_id, seq } = envelope;
  const kept = { ...note, attempt: undefined, by: undefined, ref: undefined };
  if (event.kind === 'ModelCallCompleted') return [{ ...event, payload: { ...event.payload, usage: NO_USAGE } }, kept];
  if (event.kind === 'ToolCallCompleted') {
    const { seq: intent, output, drydock } = event.payload;
    return [{ ...event, payload: { seq: intent, output, deduplicated_from: { run_id, seq: intent }, drydock } }, kept];
  }
  if (!isIntent(event)) return [event, kept];
  // A declared key holds the run's id, so the new run must know the write under its own.
  const tool =
    event.kind === 'ToolCallRequested' && note.claim ? await tools.ofIntent(event.payload.tool, note) : undefined;
  const claim =
    tool && event.kind === 'ToolCallRequested'
      ? fingerprint(idempotencyKey(tool, id, seq, event.payload.input))
      : undefined;
  return [event, { ...kept, claim, copyOf: seq, copyRun: run_id }];
}

/** The events that give `step` the operator's result. */
async function replacement(
  services: Services,
  id: string,
  step: Recorded,
  result: Json,
): Promise<[RunEvent, EventNote][]> {
  const { event, seq } = step.envelope;
  if (event.kind === 'MapIterationJoined') {
    const drydock = withExtra(event.payload.drydock, { output: result, error: undefined, replaced: true });
    return [[{ ...event, payload: { ...event.payload, drydock } }, {}]];
  }
  const model = event.kind === 'ModelCallRequested';
  if (!model) await checkOutput(services, step, result);
  const drydock = toJson({ replaced: true });
  const completion: RunEvent = model
    ? { kind: 'ModelCallCompleted', payload: { seq, response: result, usage: NO_USAGE, drydock } }
    : { kind: 'ToolCallCompleted', payload: { seq, output: result, drydock } };
  return [
    await inherit(services, id, step),
    [completion, { closes: seq, outcome: outcomeOf(result, model), at: Date.now() }],
  ];
}

export async function forkRun(services: Services, actor: Actor, place: Place, body: ForkBody): Promise<string> {
  const { requestId: id, acknowledged, reason } = body;
  const result = body.result === undefined ? undefined : readValue('result', body.result);
  const { log, canReplace, writes: all } = await plan(services, actor, place);
  if (result && !canReplace)
    throw new Refusal('invalid_fork_node', `The step at seq ${place.seq} has no result to replace.`);
  const writes = all.filter(({ replaceable }) => !(result && replaceable));
  const unacknowledged = writes.filter((write) => !acknowledged.includes(write.id));
  if (unacknowledged.length > 0) {
    throw new Refusal(
      'write_replay_hazard',
      `${unacknowledged.length} of the writes that would run again are not acknowledged.`,
      { writes: unacknowledged },
    );
  }

  const events = await Promise.all(log.slice(0, place.seq).map((recorded) => inherit(services, id, recorded)));
  if (result) events.push(...(await replacement(services, id, log[place.seq] as Recorded, result)));
  const forked_from = {
    run_id: place.runId,
    through_seq: place.seq - 1,
    acknowledged_writes: writes.filter(({ runId }) => runId === place.runId).map(({ seq }) => seq),
    replaced: result && true,
  };
  await services.ledger.transact(id, (run) => {
    if (run.head?.forkedFrom?.run === place.runId) return;
    if (run.length > 0 || run.record.lease) throw new Refusal('run_exists', `Run ${id} exists already.`);
    for (const [at, [event, note]] of events.entries()) {
      const by = at === events.length - 1 ? 'operator' : undefined;
      if (event.kind !== 'RunStarted') run.append(event, { ...note, by });
      else {
        const drydock = withExtra(event.payload.drydock, { forked_from });
        run.append({ ...event, payload: { ...event.payload, caller: actor.name, drydock } }, { by, ref: place.runId });
      }
    }
    const detail = {
      route: routeOf(actor),
      reason,
      fork: id,
      replaced: result !== undefined,
      acknowledged: writes.map((write) => write.id),
    };
    run.also((tx) => recordAction(tx, actor, { action: 'run.fork', ...place, detail }));
  });
  return id;
}
