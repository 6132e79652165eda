/** The queries of the run pages. */
import { keepPreviousData, type UseQueryResult, useQueries, useQuery, useQueryClient } from '@tanstack/react-query';
import type { BranchList, Fork, StepDiff } from '@/lib/api/forks';
import { runPaths, WINDOW_ROWS } from '@/lib/api/run-paths';
import type { RunDetail, RunList } from '@/lib/api/runs';
import type { AttemptPage, Step, StepDetail, StepWindow } from '@/lib/api/timeline';
import { changesThings } from '@/lib/domain/calls';
import { apiQuery, keyOf } from './query';

/** Steps that have left the screen are soon forgotten, so memory does not grow with the distance scrolled. */
const BRIEFLY = { gcTime: 10_000 };

export function useRunList(state: string | null, cursor: string | null): UseQueryResult<RunList> {
  return useQuery({ ...apiQuery<RunList>(runPaths.list({ state }, cursor)), placeholderData: keepPreviousData });
}

export function useRun(id: string): UseQueryResult<RunDetail> {
  return useQuery(apiQuery<RunDetail>(runPaths.run(id)));
}

export function useAttempts(id: string, around: number): UseQueryResult<AttemptPage> {
  return useQuery({ ...apiQuery<AttemptPage>(runPaths.attempts(id, around)), placeholderData: keepPreviousData });
}

/**
 * A final window is `static`, which exempts it from live refreshes. While another attempt's markers load, the same
 * rows stay on screen without any.
 */
export function useWindows(id: string, indexes: number[], attempt: number | null): UseQueryResult<StepWindow>[] {
  const queryClient = useQueryClient();
  function unmarked(index: number): StepWindow | undefined {
    const cached = queryClient.getQueriesData<Partial<StepWindow>>({ queryKey: keyOf(runPaths.steps(id)) });
    const steps = cached.findLast(([, window]) => window?.steps?.[0]?.row === index * WINDOW_ROWS)?.[1]?.steps;
    return steps && { steps: steps.map((step) => ({ ...step, marker: undefined })), final: false };
  }
  return useQueries({
    queries: indexes.map((index) => ({
      ...apiQuery<StepWindow>(runPaths.window(id, index, attempt)),
      placeholderData: () => unmarked(index),
      ...BRIEFLY,
      staleTime: ({ state }: { state: { data?: StepWindow } }) => (state.data?.final ? ('static' as const) : 1000),
    })),
  });
}

/** An open call may yet complete, and a write may yet be corrected. */
const isFinal = ({ outcome, call }: Step): boolean => outcome !== 'open' && !(call && changesThings(call));

/** While another step loads, the last one stays, marked as a placeholder. */
export function useStep(id: string, seq: number | null): UseQueryResult<StepDetail> {
  return useQuery({
    ...apiQuery<StepDetail>(runPaths.step(id, seq ?? 0)),
    ...BRIEFLY,
    enabled: seq !== null,
    placeholderData: keepPreviousData,
    staleTime: ({ state }) => (state.data && isFinal(state.data.step) ? 'static' : 0),
  });
}

export function useBranches(id: string, after: number | null): UseQueryResult<BranchList> {
  return useQuery(apiQuery<BranchList>(runPaths.branches(id, after)));
}

export function useFork(id: string, start: number, from: number): UseQueryResult<Fork> {
  return useQuery(apiQuery<Fork>(runPaths.fork(id, start, from)));
}

export function useStepDiff(id: string, left: number, right: number): UseQueryResult<StepDiff> {
  return useQuery(apiQuery<StepDiff>(runPaths.diff(id, left, id, right)));
}
