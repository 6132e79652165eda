/** A workflow's branches, each of which is a run of its own. */
import type { RunItem } from './runs';

export interface Lanes {
  /** In the order that they started. */
  lanes: { index: number; run: RunItem }[];
  /** Where the next page starts. */
  next?: number;
}

export interface PendingBranches {
  runs: RunItem[];
  more: boolean;
}
