/** What a decision graph is made of. Nothing here holds a recorded value: only names, places, paths and digests. */

/** Best first. */
export const GRADES = ['observed', 'declared', 'inferred'] as const;
export type Grade = (typeof GRADES)[number];

export type Relation =
  | 'requested_by'
  | 'result_fed_back'
  | 'history'
  | 'handoff'
  | 'channel'
  | 'join'
  | 'value_match'
  | 'callback_output_to_input'
  | 'runnable_sequence_adjacency'
  | 'callback_payload_equality';

export interface Evidence {
  relation: Relation;
  /** Paths in the source's output and in the consumer's input. Without one, that end is the whole value. */
  from?: string;
  to?: string;
  class?: 'strong' | 'weak' | 'ambiguous';
  digest?: string;
  /** The log does not hold the consumer's input, so nothing could be compared. */
  assumed?: true;
  /** A person entered the source's result. */
  byOperator?: true;
}

export interface Dependency {
  src: number;
  /** `inferred` unless given. */
  grade?: Grade;
  evidence?: Evidence[];
  resource?: { namespace: string; resourceId: string };
}

/** All that scoring needs. */
export interface ScorableStep {
  idx: number;
  kind: 'decision' | 'tool_call';
  agent: string;
  /** Who handed over control. Without it, the step listed just before. */
  execPreds?: number[];
  deps?: Dependency[];
}

export interface GraphStep extends ScorableStep {
  execPreds: number[];
  deps: Dependency[];
  role: 'model' | 'read' | 'write' | 'tool' | 'task' | 'function';
  status: 'ok' | 'error' | 'pending';
  /** The run that holds it, and there the events of its start and its end. */
  run: string;
  seq: number;
  endSeq: number | undefined;
  /** The name of its run, if that is a branch. */
  branch: string | undefined;
  /** The step that contains it. */
  parent: number | undefined;
  byOperator?: true;
  /** The message never enters the graph. */
  error?: { type: string; digest: string };
}

/** How often the log could not be followed in full, by cause. */
export type Gaps = Partial<Record<'unprompted' | 'hidden' | 'clipped' | 'crowded' | 'unjoined' | 'unread', number>>;

export interface Graph<Node extends ScorableStep = GraphStep> {
  steps: Node[];
  adapter: string;
  completeness: 'complete' | 'prefix';
  gaps: Gaps;
}

/** `consumer` depends on `source`. */
export interface Edge extends Pick<Dependency, 'resource'> {
  consumer: number;
  source: number;
  grade: Grade;
  evidence: Evidence[];
}
