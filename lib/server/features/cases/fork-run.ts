/**
 * A new run that inherits another's events up to a step, in one commit, for a worker to continue. What comes after the
 * step happens again under new keys, so every write there must be acknowledged first. An origin that is still open
 * would make the same coming writes as its fork, so it is abandoned in the same action.
 */

import type { ForkBody, ForkPreview, RepeatedWrite } from '@/lib/api/cases/run-forks';
import type { Actor } from '@/lib/domain/access/roles';
import { isProgram } from '@/lib/domain/driving/run-record';
import { leaseIsLive } from '@/lib/domain/driving/run-state';
import type { EventNote } from '@/lib/domain/log/event-note';
import { runId as runIdSchema } from '@/lib/domain/log/event-schema';
import { isCompletion, isIntent, NO_USAGE, type RunEvent } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import { Refusal } from '@/lib/domain/refusal';
import { substanceOf } from '@/lib/domain/runs/step-words';
import { writeInLog } from '@/lib/domain/writes/from-log';
import { type Kinship, kinshipOf, type Write } from '@/lib/domain/writes/write';
import { sameJson } from '@/lib/json/canonical';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import { member } from '@/lib/json/value';
import { outcomeOf } from '@/lib/server/features/driving/call-result';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type Place, placeKey, type Recorded } from '@/lib/server/ledger/place';
import { logPages, toRecorded } from '@/lib/server/ledger/read-log';
import { type RunRow, readRun } from '@/lib/server/ledger/run-row';
import { readWrite, storeWrites } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';
import { readValue } from '@/lib/server/platform/http/body';
import { caseWords } from '@/lib/server/visibility/case-words';
import { maskFor, readerOf } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { closeAbandonedBranches } from './abandon-branches';
import { writeIn } from './approval';
import { abandon } from './close-run';
import { routeOf } from './decision';
import { describeWrites } from './describe-writes';
import { requireSeen } from './require-seen';
import { checkOutput } from './resolve';

/** Of a run and its branches together, since a fork is held in memory and written in one commit. */
const LARGEST_BYTES = 32_000_000;

class Family {
  private bytes = 0;
  constructor(
    private readonly services: Kernel,
    private readonly project: string,
  ) {}

  async log(runId: string): Promise<Recorded[]> {
    const { database } = this.services;
    const { project, record } = await readRun(database, runId);
    // A log can name any run as its branch.
    const length = project === this.project ? record.summary.fold.nextSeq : 0;
    const log: Recorded[] = [];
    for await (const page of logPages(database, runId, 0, length)) {
      for (const [envelope, note] of page) {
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
      const outcome = (await readWrite(this.services.database, { runId: recorded.envelope.run_id, seq }))?.outcome;
      if (outcome === 'held' || outcome === 'released' || outcome === 'refused') continue;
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
  origin: RunRow;
  /** The tool of each of `writes`, by its id. */
  toolOf: Map<string, string>;
}

async function plan(services: Kernel, actor: Actor, { runId, seq }: Place): Promise<Plan> {
  const origin = await existingRun(services, runId);
  const { head, record } = origin;
  if (!isProgram(head) || head?.parent) {
    throw new Refusal(
      'not_a_graph_run',
      'Only a workflow or a loop can be forked, and a branch only through its parent.',
    );
  }
  if (record.erasedAt !== undefined) throw new Refusal('wrong_state', 'The run’s payloads have been erased.');
  if (leaseIsLive(record, storeTime()) && !isTerminal(record.summary.fold.status)) {
    throw new Refusal('wrong_state', 'The run is still going, and may make more writes. Fork it once it has stopped.');
  }
  const family = new Family(services, origin.project);
  const log = await family.log(runId);
  const event = log[seq]?.envelope.event;
  if (!event || seq === 0 || isCompletion(event))
    throw new Refusal('invalid_fork_node', `No step starts at seq ${seq}.`);

  // A replaced result makes its step, or its whole branch, part of what is inherited.
  const [all, after] = [await family.writes(log, seq), await new Family(services, origin.project).writes(log, seq + 1)];
  const placeOf = ({ envelope }: Recorded): Place => ({ runId: envelope.run_id, seq: envelope.seq });
  const later = new Set(after.map((write) => placeKey(placeOf(write))));
  const described = await describeWrites(readerOf(services, actor), all.map(placeOf));
  const writes = all.map(async (write): Promise<RepeatedWrite> => {
    const id = placeKey(placeOf(write));
    return {
      id,
      ...placeOf(write),
      summary: (await caseWords(services.tools, await maskFor({ ...services, actor }, write.envelope.run_id), write))
        .summary,
      replaceable: !later.has(id),
      description: described.get(id),
    };
  });
  const toolOf = new Map(all.map((write) => [placeKey(placeOf(write)), writeIn(write)?.tool ?? '']));
  return {
    log,
    origin,
    toolOf,
    canReplace: isIntent(event) || event.kind === 'MapIterationJoined',
    originOpen: !isTerminal(record.summary.fold.status),
    writes: await Promise.all(writes),
  };
}

export async function previewFork(services: Kernel, actor: Actor, place: Place): Promise<ForkPreview> {
  const { canReplace, originOpen, writes } = await plan(services, actor, place);
  return { canReplace, originOpen, writes };
}

const withExtra = (extra: Json | undefined, more: object): Json =>
  toJson(new Map<string, unknown>([...(extra?.type === 'object' ? extra.members : []), ...Object.entries(more)]));

/** An inherited call is a copy: it did not run in this run, and used no tokens. */
function inherit({ envelope, note }: Recorded): [RunEvent, EventNote] {
  const { event, run_id, seq } = envelope;
  const kept = { ...note, attempt: undefined, by: undefined, ref: undefined, hold: undefined, unsent: undefined };
  if (event.kind === 'ModelCallCompleted') return [{ ...event, payload: { ...event.payload, usage: NO_USAGE } }, kept];
  if (event.kind === 'ToolCallCompleted') {
    const { seq: intent, output, drydock } = event.payload;
    return [{ ...event, payload: { seq: intent, output, deduplicated_from: { run_id, seq: intent }, drydock } }, kept];
  }
  return [event, isIntent(event) ? { ...kept, copyOf: seq, copyRun: run_id } : kept];
}

/** The events that give `step` the operator's result. */
async function replacement(services: Kernel, step: Recorded, result: Json): Promise<[RunEvent, EventNote][]> {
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
  return [inherit(step), [completion, { closes: seq, outcome: outcomeOf(result, model), at: storeTime() }]];
}

/** The rows of the writes that a fork inherits, by which its own later writes are known to repeat them. */
async function inheritedWrites({ tools }: Kernel, kinship: Kinship, log: readonly Recorded[]): Promise<Write[]> {
  const rows = log.map(async (recorded, seq): Promise<Write[]> => {
    const call = writeIn(recorded);
    const tool = call && (tools.named(call.tool) ?? (await tools.ofIntent(call.tool, recorded.note)));
    const write = writeInLog(recorded, log[seq + 1], kinship, tool);
    if (!write) return [];
    return [
      {
        ...write,
        outcome: 'copied',
        providerId: undefined,
        copyRun: write.copyRun ?? recorded.envelope.run_id,
        copySeq: write.copySeq ?? seq,
      },
    ];
  });
  return (await Promise.all(rows)).flat();
}

/** Refuses if an agent has opened the origin since its writes were listed, because a branch may have made more. */
async function abandonOrigin(
  services: Kernel,
  actor: Actor,
  { id, headHash, record }: RunRow,
  fork: string,
): Promise<void> {
  await services.ledger.transact(id, async (run) => {
    await requireSeen(services, run, { actor, expectedHead: headHash });
    if (run.record.attempt?.number !== record.attempt?.number)
      throw new Refusal('stale', 'An agent has just continued the run, so nothing was forked. Look again.');
    return abandon(run, { actor, route: routeOf(actor), reason: `It was forked, and goes on as run ${fork}.` }, false);
  });
  await closeAbandonedBranches(services);
}

/** A request that was edited after its answer was lost must not be told that the earlier fork is its own. */
async function requireSameFork(fork: Draft, seq: number, replaced: RunEvent | undefined): Promise<void> {
  const eventAt = async (at: number): Promise<RunEvent | undefined> => (await fork.event(at))?.envelope.event;
  const head = await eventAt(0);
  const wasReplaced =
    head?.kind === 'RunStarted' && member(head.payload.drydock, 'forked_from', 'replaced') !== undefined;
  const given = replaced && (await eventAt(isCompletion(replaced) ? seq + 1 : seq));
  const sameResult = replaced
    ? wasReplaced && given && sameJson(substanceOf(given), substanceOf(replaced))
    : !wasReplaced;
  if (fork.head?.forkedFrom?.throughSeq !== seq - 1 || !sameResult)
    throw new Refusal(
      'run_exists',
      `An earlier request already made fork ${fork.id}, from another step or with another result. No second one was made.`,
    );
}

export async function forkRun(services: Kernel, actor: Actor, place: Place, body: ForkBody): Promise<string> {
  const { requestId: id, acknowledged, reason } = body;
  const result = body.result === undefined ? undefined : readValue('result', body.result);
  const { log, origin, originOpen, toolOf, canReplace, writes: all } = await plan(services, actor, place);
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

  if (originOpen && !body.abandon) {
    throw new Refusal(
      'wrong_state',
      'The run is still open, and would make the same writes as its fork. Abandon it as you fork.',
    );
  }

  const events = log.slice(0, place.seq).map(inherit);
  if (result) events.push(...(await replacement(services, log[place.seq] as Recorded, result)));
  const { project, lineage } = kinshipOf(origin);
  const inherited = await inheritedWrites(
    services,
    { runId: id, project, family: id, lineage },
    log.slice(0, place.seq),
  );
  if (originOpen) await abandonOrigin(services, actor, origin, id);
  const forked_from = {
    run_id: place.runId,
    through_seq: place.seq - 1,
    acknowledged_writes: writes.filter(({ runId }) => runId === place.runId).map(({ seq }) => seq),
    replaced: result && true,
    lineage,
    repeats: writes.map((write) => write.id),
    repeated_tools: [...new Set(writes.map((write) => toolOf.get(write.id)))],
  };
  await services.ledger.transact(id, async (run) => {
    if (run.head?.forkedFrom?.run === place.runId && run.project === project)
      return requireSameFork(run, place.seq, result && events.at(-1)?.[0]);
    if (run.before.version > 0) throw new Refusal('run_exists', `Run ${id} exists already.`);
    run.project = project;
    for (const [at, [event, note]] of events.entries()) {
      const by = result && at === events.length - 1 ? 'operator' : undefined;
      if (event.kind !== 'RunStarted') run.append(event, { ...note, by });
      else {
        const drydock = withExtra(event.payload.drydock, { forked_from });
        run.append({ ...event, payload: { ...event.payload, caller: actor.name, drydock } }, { by, ref: place.runId });
      }
    }
    // A person has just acted on it, although the inherited events are not their word.
    run.update({ summary: { ...run.record.summary, byPerson: run.length - 1 } });
    const detail = {
      route: routeOf(actor),
      reason,
      fork: id,
      replaced: result !== undefined,
      acknowledged: writes.map((write) => write.id),
    };
    run.also((tx) => storeWrites(tx, inherited));
    run.also((tx) => recordAction(tx, actor, { action: 'run.fork', ...place, detail }));
  });
  return id;
}
