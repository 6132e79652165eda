/** The queries of the run pages. */
import { type UseQueryResult, useQueries, useQueryClient } from '@tanstack/react-query';
import { runPaths } from '@/lib/api/addresses';
import type { Readable } from '@/lib/api/client';
import type { PathComparison } from '@/lib/api/runs/comparisons';
import type { FoundSteps, StateAt } from '@/lib/api/runs/inspect';
import { WINDOW_ROWS } from '@/lib/api/runs/paging';
import type { RunStats } from '@/lib/api/runs/run-stats';
import type { FilterText, RunList } from '@/lib/api/runs/runs';
import type { Step, StepDetail, StepWindow } from '@/lib/api/runs/timeline';
import { apiQuery, keyOf } from '@/lib/client/query';
import { useApi } from '@/lib/client/use-api';
import { changesThings } from '@/lib/domain/driving/calls';

/** Steps that have left the screen are soon forgotten, so memory does not grow with the distance scrolled. */
const BRIEFLY = { gcTime: 10_000 };

/** The index follows the logs by a moment, and the live feed does not say when it has caught up. */
const INDEX_POLL_MS = 2000;
const STATS_PAUSE_MS = 3000;

export function useRunList(filter: FilterText, cursor: string | null, live: boolean): UseQueryResult<RunList> {
  const indexed = Boolean(filter.q || filter.tool || filter.agent || filter.label);
  return useApi(runPaths.list(filter, cursor), {
    keepPrevious: true,
    refetchInterval: live && indexed && INDEX_POLL_MS,
  });
}

/** It trails the list, which was last read at `listedAt`. A change may be to a run that the list does not show. */
export function useRunStats(filter: FilterText, zone: string, listedAt: number): UseQueryResult<RunStats> {
  return useApi(runPaths.stats(filter, zone), {
    keepPrevious: true,
    refetchInterval: ({ state }) => state.dataUpdatedAt < listedAt + INDEX_POLL_MS && !state.error && STATS_PAUSE_MS,
  });
}

const hasOpenLane = ({ lane }: Step): boolean => lane !== undefined && lane.state !== 'closed';

/**
 * A final window is `static`, which exempts it from live refreshes. While another attempt's markers load, the same
 * rows stay on screen without any.
 */
export function useWindows(id: string, indexes: number[], attempt: number | null): UseQueryResult<StepWindow>[] {
  const queryClient = useQueryClient();
  function unmarked(index: number): StepWindow | undefined {
    const cached = queryClient.getQueriesData<Partial<StepWindow>>({ queryKey: keyOf(runPaths.steps(id)) });
    const steps = cached.findLast(([, window]) => window?.steps?.[0]?.row === index * WINDOW_ROWS)?.[1]?.steps;
    return steps && { steps: steps.map((step) => ({ ...step, marker: undefined, replays: undefined })), final: false };
  }
  return useQueries({
    queries: indexes.map((index) => ({
      ...apiQuery(runPaths.window(id, index, attempt)),
      placeholderData: () => unmarked(index),
      ...BRIEFLY,
      refetchInterval: ({ state }: { state: { data?: StepWindow } }) =>
        !!state.data?.steps.some(hasOpenLane) && BRANCH_POLL_MS,
      staleTime: ({ state }: { state: { data?: StepWindow } }) => (state.data?.final ? ('static' as const) : 1000),
    })),
  });
}

/** An open call may yet complete, a branch may go on, and a write may yet be corrected. */
const isFinal = ({ outcome, call, kind }: Step): boolean =>
  outcome !== 'open' && kind !== 'MapIterationStarted' && !(call && changesThings(call));

/** While another step loads, the last one stays, marked as a placeholder. */
export function useStep(id: string, seq: number | null): UseQueryResult<StepDetail> {
  return useApi(runPaths.step(id, seq ?? 0), {
    ...BRIEFLY,
    enabled: seq !== null,
    keepPrevious: true,
    staleTime: ({ state }) => (state.data && isFinal(state.data.step) ? 'static' : 0),
  });
}

export function useStateAt(id: string, seq: number | null): UseQueryResult<StateAt> {
  return useApi(runPaths.state(id, seq ?? 0), {
    ...BRIEFLY,
    enabled: seq !== null,
    keepPrevious: true,
    staleTime: 'static',
  });
}

export function useFoundSteps(id: string, what: Parameters<typeof runPaths.find>[1]): UseQueryResult<FoundSteps> {
  return useApi(runPaths.find(id, what), { ...BRIEFLY, keepPrevious: true });
}

export function useComparison(path: Readable<PathComparison> | undefined): UseQueryResult<PathComparison> {
  return useApi(path ?? ('' as Readable<PathComparison>), { enabled: path !== undefined });
}

/** A run's live feed does not carry its branches' changes, so a view of them asks again this often. */
export const BRANCH_POLL_MS = 1500;
