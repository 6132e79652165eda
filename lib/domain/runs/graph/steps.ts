/** What a decision graph is made of. Nothing here holds a recorded value: only names, places, paths and digests. */

import type { Grade } from './grades';
import type { Evidence, ShownStep } from './shapes';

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

export type GraphStep = ShownStep & { deps: Dependency[] };

/** How often the log could not be followed in full, by cause. */
export type Gaps = Partial<Record<'unprompted' | 'hidden' | 'clipped' | 'crowded' | 'unjoined' | 'unread', number>>;

export interface Graph<Node extends ScorableStep = GraphStep> {
  steps: Node[];
  adapter: string;
  completeness: 'complete' | 'prefix';
  gaps: Gaps;
}
