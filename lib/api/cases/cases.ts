/** A case is one position of a run as the person who must decide about it sees it. */

import { withQuery } from '@/lib/api/base-path';
import type { InboxGroup } from '@/lib/domain/driving/causes';

export const casePaths = {
  view: (id: string, seq: number): string => `/api/runs/${id}/cases/${seq}`,
  act: (id: string, seq: number, verb: string): string => `/api/runs/${id}/cases/${seq}/${verb}`,
  finish: (id: string): string => `/api/runs/${id}/finish`,
  abandon: (id: string): string => `/api/runs/${id}/abandon`,
  operators: (): string => '/api/operators',
  inbox: (expand?: { group: InboxGroup; limit: number }): string => withQuery('/api/inbox', expand),
};
