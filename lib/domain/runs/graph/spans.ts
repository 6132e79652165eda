/** Steps that are recorded as spans and not as calls: a loop's tasks, and the runnables of a captured chain. */
import { hashJson } from '@/lib/json/hash';
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';
import { digestOf, type Part } from './atoms';
import { agree, type Builder } from './builder';
import { type BranchEnd, linkJoin, type Position } from './position';
import { whole } from './step-values';
import type { GraphStep } from './steps';

/** Gives false if the span failed. */
function close(builder: Builder, step: GraphStep, seq: number, extra: Json | undefined, parts: Part[]): boolean {
  const error = member(extra, 'error');
  step.endSeq = seq;
  step.status = error ? 'error' : 'ok';
  step.error = error && { type: stringOf(member(error, 'name')) ?? 'Error', digest: hashJson(error) };
  if (member(extra, 'replaced')) step.byOperator = true;
  if (!error) builder.follower.produce(builder, step, parts, false);
  return !error;
}

export class Tasks {
  private readonly jumps = new Map<string, { by: GraphStep; data: string | undefined; path: string }[]>();
  private readonly writers = new Map<string, { by: GraphStep; path: string }>();
  private readonly failed = new Map<string, GraphStep>();
  private previous: GraphStep | undefined;

  constructor(
    private readonly builder: Builder,
    private readonly position: Position,
  ) {}

  enter(seq: number, node: string, extra: Json | undefined): void {
    const { builder, position, previous } = this;
    const input = member(extra, 'input');
    const retried = member(extra, 'retry') && this.failed.get(node);
    position.inside = undefined;
    position.last = retried ?? previous;
    position.inside = retried ?? position.begin({ role: 'task', agent: node, seq }, input);
    if (retried) {
      builder.reopen(retried, seq);
      return;
    }

    const step = position.inside;
    const jump = this.jumps.get(node)?.shift();
    const source = jump?.by ?? previous;
    const passed = agree(jump?.data, digestOf(input));
    if (source)
      builder.link(step, source, passed ? 'observed' : 'declared', {
        relation: 'handoff',
        from: passed ? jump?.path : undefined,
      });
    builder.follower.consume(builder, step, whole(input));
  }

  exit(seq: number, node: string, extra: Json | undefined): void {
    const { builder, position, writers } = this;
    const step = position.inside;
    if (!step) return;
    position.inside = undefined;
    this.previous = step;
    position.last = step;
    const operations = itemsOf(member(extra, 'operations')).map((operation, at) => {
      const [verb, key, value] = itemsOf(operation);
      return { verb: stringOf(verb), key: stringOf(key) ?? '', value, path: `$.operations[${at}][2]` };
    });
    const jumps = itemsOf(member(extra, 'jumps')).map((jump, at) => ({
      task: stringOf(member(jump, 'task')) ?? '',
      value: member(jump, 'data'),
      path: `$.jumps[${at}].data`,
    }));
    const made = [...operations, ...jumps].flatMap(({ value, path }) => whole(value, path));

    for (const key of itemsOf(member(extra, 'reads'))) {
      const writer = writers.get(stringOf(key) ?? '');
      if (writer) builder.link(step, writer.by, 'observed', { relation: 'channel', from: writer.path });
    }
    if (!close(builder, step, seq, extra, [...whole(member(extra, 'output'), '$.output'), ...made]))
      return void this.failed.set(node, step);

    for (const { verb, key, path } of operations) {
      if (verb === 'clear') writers.clear();
      else if (verb === 'delete') writers.delete(key);
      else writers.set(key, { by: step, path });
    }
    writers.set(`${node}.__result__`, { by: step, path: '$.output' });
    for (const { task, value, path } of jumps) {
      const queued = this.jumps.get(task) ?? [];
      queued.push({ by: step, data: digestOf(value), path });
      this.jumps.set(task, queued);
    }
  }
}

interface Runnable extends BranchEnd {
  parent: Runnable | undefined;
  stage: number | undefined;
  isBranch: boolean;
  /** Its children that have finished: the latest at each stage, the latest with each output, and its branches. */
  stages?: Map<number, Runnable>;
  outputs?: Map<string, Runnable>;
  branches?: BranchEnd[];
  /** The stage inside it that finished last. */
  tail?: GraphStep;
}

const ROLES: Record<string, GraphStep['role']> = { model: 'model', tool: 'tool' };

export class Runnables {
  private readonly open = new Map<string | undefined, Runnable>();

  constructor(
    private readonly builder: Builder,
    private readonly position: Position,
  ) {}

  enter(seq: number, node: string, extra: Json | undefined): void {
    const { builder } = this;
    const parent = this.open.get(member(extra, 'parent')?.text);
    const stage = Number(member(extra, 'stage')?.text) || undefined;
    const isBranch = !!member(extra, 'branch');
    const input = member(extra, 'input');
    const digest = digestOf(input);
    const before = stage === undefined ? undefined : parent?.stages?.get(stage - 1);
    const from = before ?? parent;
    const step = builder.begin(this.position.lane, {
      role: ROLES[stringOf(member(extra, 'kind')) ?? ''] ?? 'function',
      agent: node,
      seq,
      execPreds: from ? [from.step.idx] : [],
      parent: parent?.step.idx,
    });
    this.open.set(member(extra, 'span')?.text, { step, result: undefined, parent, stage, isBranch });

    const equal = isBranch || !digest ? undefined : parent?.outputs?.get(digest);
    if (before && digest && before.result === digest) {
      const link = builder.link(step, before.step, 'observed', {
        relation: 'callback_output_to_input',
        from: '$.output',
        digest,
      });
      if (link) link.resource = { namespace: 'langchain_callback_value', resourceId: digest };
    } else if (before)
      builder.link(step, before.step, 'declared', { relation: 'runnable_sequence_adjacency', from: '$.output' });
    else if (equal)
      builder.link(step, equal.step, 'inferred', { relation: 'callback_payload_equality', from: '$.output', digest });
    linkJoin(builder, step, input, before?.branches ?? []);
    builder.follower.consume(builder, step, whole(input));
  }

  exit(seq: number, extra: Json | undefined): void {
    const id = member(extra, 'span')?.text;
    const own = this.open.get(id);
    if (!own) return;
    this.open.delete(id);
    const output = member(extra, 'output');
    if (close(this.builder, own.step, seq, extra, whole(output, '$.output'))) own.result = digestOf(output);
    const { parent, stage, result } = own;
    if (!parent) {
      if (own.branches) this.builder.gap('unjoined');
      return;
    }
    if (stage !== undefined) {
      parent.stages = (parent.stages ?? new Map()).set(stage, own);
      parent.tail = own.tail ?? own.step;
      // A sequence that ends in a parallel group hands on the results of that group's branches.
      parent.branches = own.branches;
    }
    if (result) parent.outputs = (parent.outputs ?? new Map()).set(result, own);
    if (own.isBranch) {
      parent.branches ??= [];
      parent.branches.push({ step: own.tail ?? own.step, result });
    }
  }
}
