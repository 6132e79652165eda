/** A run's live feed does not carry its branches' changes, so these ask again. */
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { runPaths } from '@/lib/api/addresses';
import type { Lanes, PendingBranches } from '@/lib/api/runs/lanes';
import { apiQuery } from '@/lib/client/query';

const POLL_MS = 1500;

export function useLanes(id: string, seq: number): UseQueryResult<Lanes> {
  return useQuery({
    ...apiQuery(runPaths.lanes(id, seq)),
    refetchInterval: ({ state }) => !!state.data?.lanes.some(({ run }) => run.state !== 'closed') && POLL_MS,
  });
}

export function usePendingBranches(root: string): UseQueryResult<PendingBranches> {
  return useQuery({ ...apiQuery(runPaths.pending(root)), refetchInterval: POLL_MS });
}
