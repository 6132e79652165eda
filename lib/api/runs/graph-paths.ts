/** These are not below a run's own address, because an analysis is too costly to follow every append. */
import { withQuery } from '@/lib/api/base-path';

/** The step that holds event `seq` of `run`, which may be a child run, and its edge to the step numbered `source`. */
export type GraphSelection = { seq?: number | null; run?: string | null; source?: number | null };

export const graphPaths = {
  view: (id: string, { seq, run }: GraphSelection): string => withQuery(`/api/graphs/${id}`, { seq, run }),
  report: (id: string): string => `/api/graphs/${id}/report`,
  edge: (id: string, consumer: number, source: number): string => `/api/graphs/${id}/edges/${consumer}/${source}`,
  sources: (id: string, seq: number): string => `/api/graphs/${id}/sources/${seq}`,
};
