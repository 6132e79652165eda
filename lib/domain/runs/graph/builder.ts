/** A graph while its log is read. A step can rest only on one that had ended, in a place that it could see. */
import { clip } from '@/lib/json/clip';
import type { Part } from './atoms';
import type { Grade } from './grades';
import type { Evidence } from './shapes';
import type { Dependency, Gaps, GraphStep } from './steps';

/** One run of a family. Until its fan-out has ended, only it and its own branches can see its results. */
export interface Lane {
  run: string;
  name: string | undefined;
  outer: Lane | undefined;
  sealed: boolean;
}

/** Told of every input and output, in the log's order. `step` is undefined for a run's own input. */
export interface Follower {
  consume(builder: Builder, step: GraphStep | undefined, parts: readonly Part[]): void;
  /** `blind` is true of a model call in a conversation whose prompt the log does not hold. */
  produce(builder: Builder, step: GraphStep, parts: readonly Part[], blind: boolean): void;
  /** A step that has already consumed its input is tried again, at a new position. */
  retry?(builder: Builder, step: GraphStep): void;
}

export type Start = Pick<GraphStep, 'role' | 'agent' | 'seq' | 'execPreds' | 'parent'>;

const DECISIONS: GraphStep['role'][] = ['model', 'task', 'function'];
const LONGEST_TEXT = 200;

export class Builder {
  readonly steps: GraphStep[] = [];
  readonly gaps: Gaps = {};
  private readonly lanes: Lane[] = [];
  private readonly texts = new Map<string, string>();

  constructor(readonly follower: Follower) {}

  /** One copy of each name and path. A slice of an envelope would keep all of that envelope in memory. */
  keep(text: string): string {
    const known = this.texts.get(text);
    if (known !== undefined) return known;
    const copy = [...text].join('');
    this.texts.set(copy, copy);
    return copy;
  }

  begin(lane: Lane, { role, agent, seq, execPreds, parent }: Start): GraphStep {
    const step: GraphStep = {
      idx: this.steps.length,
      kind: DECISIONS.includes(role) ? 'decision' : 'tool_call',
      agent: this.keep(clip(agent, LONGEST_TEXT)),
      role,
      status: 'pending',
      run: lane.run,
      seq,
      endSeq: undefined,
      branch: lane.name,
      parent,
      execPreds,
      deps: [],
    };
    this.steps.push(step);
    this.lanes.push(lane);
    return step;
  }

  /** A retry is the same step, which now stands where its latest try does. */
  reopen(step: GraphStep, seq: number): void {
    Object.assign(step, { status: 'pending', seq, endSeq: undefined, error: undefined, byOperator: undefined });
    this.follower.retry?.(this, step);
  }

  /** False across the branches of one fan-out, which run side by side. */
  sees(consumer: GraphStep, source: GraphStep): boolean {
    let open = this.lanes[source.idx];
    while (open?.sealed) open = open.outer;
    for (let lane = this.lanes[consumer.idx]; lane; lane = lane.outer) if (lane === open) return true;
    return false;
  }

  link(consumer: GraphStep, source: GraphStep, grade: Grade, evidence: Evidence): Dependency | undefined {
    if (source.status === 'pending' || source.idx >= consumer.idx) return undefined;
    if (source.byOperator) evidence.byOperator = true;
    const dependency = { src: source.idx, grade, evidence: [evidence] };
    // A push would reserve room for 16 more, on every step of a long run.
    if (consumer.deps.length === 0) consumer.deps = [dependency];
    else consumer.deps.push(dependency);
    return dependency;
  }

  gap(cause: keyof Gaps): void {
    this.gaps[cause] = (this.gaps[cause] ?? 0) + 1;
  }
}

/** Two digests agree only if both exist: a failed, pending or hidden value has none. */
export const agree = (a: string | undefined, b: string | undefined): boolean => a !== undefined && a === b;
