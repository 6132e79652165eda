/** Where one run stands as its log is read: what ran last, what contains it, and which branches are yet to be received. */
import type { Json } from '@/lib/json/value';
import { digestOf, walk } from './atoms';
import type { Builder, Lane, Start } from './builder';
import type { GraphStep } from './steps';

/** The last step of a branch, and the digest of what the branch returned. */
export interface BranchEnd {
  step: GraphStep;
  result: string | undefined;
}

/** How far into an input a branch's result is looked for. Each level hashes the input once more. */
const LONGEST_PATH = 4;

/** Links the step after a fan-out to the last step of each branch. */
export function linkJoin(builder: Builder, step: GraphStep, input: Json | undefined, ends: readonly BranchEnd[]): void {
  if (ends.length === 0) return;
  const paths = new Map<string | undefined, string>();
  if (input) {
    walk('$', input, (path, value) => {
      if (value.type !== 'null') paths.set(digestOf(value), path);
      return path.split(/[.[]/).length <= LONGEST_PATH;
    });
  }
  for (const { step: source, result } of ends) {
    const to = result && paths.get(result);
    builder.link(step, source, to ? 'observed' : 'declared', {
      relation: 'join',
      to,
      assumed: input ? undefined : true,
    });
  }
}

export class Position {
  /** The loop task that is running. */
  inside: GraphStep | undefined;
  /** Branches that have ended, and that the next step receives. */
  waiting: BranchEnd[] = [];

  constructor(
    private readonly builder: Builder,
    readonly lane: Lane,
    public last: GraphStep | undefined,
  ) {}

  begin(start: Pick<Start, 'role' | 'agent' | 'seq'>, input: Json | undefined): GraphStep {
    const { builder, waiting, last } = this;
    const execPreds = waiting.length > 0 ? waiting.map(({ step }) => step.idx) : last ? [last.idx] : [];
    const step = builder.begin(this.lane, { ...start, execPreds, parent: this.inside?.idx });
    linkJoin(builder, step, input, waiting);
    this.waiting = [];
    this.last = step;
    return step;
  }

  /** The steps that the run's own result comes from. */
  get ends(): GraphStep[] {
    if (this.waiting.length > 0) return this.waiting.map(({ step }) => step);
    return this.last?.run === this.lane.run ? [this.last] : [];
  }
}
