/**
 * The graph of a run and its child runs: the same events always give the same graph. It asks for events a page at a time
 * and keeps none, so that its caller decides where they come from, and what else may run in between.
 */
import type { EventNote } from '@/lib/domain/log/event-note';
import { runId as runIdSchema } from '@/lib/domain/log/event-schema';
import { type Json, member, stringOf } from '@/lib/json/value';
import { digestOf } from './atoms';
import { Builder, type Follower, type Lane } from './builder';
import { Calls } from './calls';
import { Position } from './position';
import { Runnables, Tasks } from './spans';
import { whole } from './step-values';
import type { Graph } from './steps';
import { ValueFlow } from './value-flow';

export interface Entry {
  /** The envelope's `event`, or undefined if it is damaged. */
  event: Json | undefined;
  note: EventNote;
}

/** Answered with the next events of that run, and at its end with none. */
export interface Wanted {
  runId: string;
  seq: number;
}

type Reading<Result> = Generator<Wanted, Result, readonly Entry[]>;

const ENDS = ['RunCompleted', 'RunFailed', 'RunAbandoned'];
const DEEPEST = 64;

class RunReader {
  readonly position: Position;
  private readonly calls: Calls;
  private readonly tasks: Tasks;
  private readonly runnables: Runnables;
  /** The branches of the fan-out that is under way, by index. */
  private readonly branches = new Map<string | undefined, Position>();
  kind: string | undefined;
  ended = false;

  constructor(
    private readonly builder: Builder,
    private readonly seen: Set<string>,
    run: string,
    private readonly outer?: RunReader,
    private readonly depth = 0,
  ) {
    const lane: Lane = { run, name: undefined, outer: outer?.position.lane, sealed: false };
    this.position = new Position(builder, lane, outer?.position.last);
    this.position.inside = outer?.position.inside;
    this.calls = new Calls(builder, this.position);
    this.tasks = new Tasks(builder, this.position);
    this.runnables = new Runnables(builder, this.position);
    seen.add(run);
  }

  *read(): Reading<void> {
    for (let seq = 0; !this.ended; ) {
      const page = yield { runId: this.position.lane.run, seq };
      if (page.length === 0) return;
      for (const { event, note } of page) {
        const [kind, payload] = [stringOf(member(event, 'kind')), member(event, 'payload')];
        if (!kind || !payload) this.builder.gap('unread');
        else if (kind === 'MapIterationStarted') yield* this.branch(payload);
        else if (kind === 'MapIterationJoined') this.join(payload);
        else this.take(kind, seq, payload, note);
        seq++;
      }
    }
  }

  /** A branch is read whole, where it starts. */
  private *branch(payload: Json): Reading<void> {
    // In a graph run of Salvor's, `child_run` names no run: the iteration's calls are in this log.
    const { data: id } = runIdSchema.safeParse(stringOf(member(payload, 'child_run')));
    if (!id || this.seen.has(id)) return;
    if (this.depth === DEEPEST) return this.builder.gap('unread');
    const child = new RunReader(this.builder, this.seen, id, this, this.depth + 1);
    yield* child.read();
    this.branches.set(member(payload, 'index')?.text, child.position);
  }

  private join(payload: Json): void {
    const extra = member(payload, 'drydock');
    // A fork that replaced a branch's result took nothing from that branch.
    if (member(extra, 'replaced')) return;
    const ends = this.branches.get(member(payload, 'index')?.text)?.ends ?? [];
    const result = digestOf(member(extra, 'output'));
    for (const step of ends) this.position.waiting.push({ step, result: step.status === 'ok' ? result : undefined });
  }

  private take(kind: string, seq: number, payload: Json, note: EventNote): void {
    const { builder, position } = this;
    const extra = member(payload, 'drydock');
    const node = stringOf(member(payload, 'node')) ?? '';
    for (const { lane } of this.branches.values()) lane.sealed = true;
    if (this.branches.size > 0) this.branches.clear();

    if (kind === 'ModelCallRequested' || kind === 'ToolCallRequested') {
      this.calls.request(kind === 'ModelCallRequested', seq, payload, note);
    } else if (kind === 'ModelCallCompleted' || kind === 'ToolCallCompleted') {
      this.calls.complete(seq, payload, note);
    } else if (kind === 'NodeEntered') {
      if (member(extra, 'span')) this.runnables.enter(seq, node, extra);
      else if (stringOf(member(extra, 'kind')) === 'task') this.tasks.enter(seq, node, extra);
    } else if (kind === 'NodeExited') {
      if (member(extra, 'span')) this.runnables.exit(seq, extra);
      else if (position.inside?.run === position.lane.run) this.tasks.exit(seq, node, extra);
    } else if (kind === 'RunStarted' || kind === 'GraphRunStarted' || kind === 'Resumed') {
      this.kind ??= stringOf(member(extra, 'kind'));
      if (this.outer) position.lane.name ??= stringOf(member(extra, 'name'));
      builder.follower.consume(builder, undefined, whole(member(payload, 'input')));
    } else if (kind === 'MapFannedOut' || ENDS.includes(kind)) {
      this.ended = kind !== 'MapFannedOut';
      // A branch's own branches are received by whatever receives it.
      if (position.waiting.length === 0 || (this.ended && this.outer)) return;
      builder.gap('unjoined');
      position.waiting = [];
    }
  }
}

export function* deriveGraph(runId: string, follower: Follower = new ValueFlow()): Reading<Graph> {
  const builder = new Builder(follower);
  const root = new RunReader(builder, new Set(), runId);
  yield* root.read();
  const { steps, gaps } = builder;
  return {
    steps,
    gaps,
    adapter: root.kind === 'chain' ? 'langchain_callback_v1' : 'drydock_log_v1',
    completeness: root.ended && steps.every(({ status }) => status !== 'pending') ? 'complete' : 'prefix',
  };
}

/** For logs that are already in memory, by run id. */
export function graphOf(runId: string, logs: Record<string, readonly Entry[]>, follower?: Follower): Graph {
  const reading = deriveGraph(runId, follower);
  let next = reading.next();
  while (!next.done) next = reading.next(logs[next.value.runId]?.slice(next.value.seq) ?? []);
  return next.value;
}
