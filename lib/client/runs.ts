/** The queries of the run pages. */
import { keepPreviousData, type UseQueryResult, useQueries, useQuery } from '@tanstack/react-query';
import type { BranchList, Fork, StepDiff } from '@/lib/api/forks';
import { runPaths } from '@/lib/api/run-paths';
import type { RunDetail, RunList } from '@/lib/api/runs';
import type { AttemptPage, StepDetail, StepWindow } from '@/lib/api/timeline';
import { apiQuery } from './query';

/** Steps that have left the screen are soon forgotten, so memory does not grow with the distance scrolled. */
const BRIEFLY = { gcTime: 10_000 };

export function useRunList(state: string | null, cursor: string | null): UseQueryResult<RunList> {
  return useQuery({ ...apiQuery<RunList>(runPaths.list(state, cursor)), placeholderData: keepPreviousData });
}

export function useRun(id: string): UseQueryResult<RunDetail> {
  return useQuery(apiQuery<RunDetail>(runPaths.run(id)));
}

export function useAttempts(id: string, around: number): UseQueryResult<AttemptPage> {
  return useQuery({ ...apiQuery<AttemptPage>(runPaths.attempts(id, around)), placeholderData: keepPreviousData });
}

/** A final window is `static`, which exempts it from live refreshes. */
export function useWindows(id: string, indexes: number[], attempt: number | null): UseQueryResult<StepWindow>[] {
  return useQueries({
    queries: indexes.map((index) => ({
      ...apiQuery<StepWindow>(runPaths.window(id, index, attempt)),
      ...BRIEFLY,
      staleTime: ({ state }: { state: { data?: StepWindow } }) => (state.data?.final ? ('static' as const) : 1000),
    })),
  });
}

/** While another step loads, the last one stays, marked as a placeholder. */
export function useStep(id: string, seq: number | null): UseQueryResult<StepDetail> {
  return useQuery({
    ...apiQuery<StepDetail>(runPaths.step(id, seq ?? 0)),
    ...BRIEFLY,
    enabled: seq !== null,
    placeholderData: keepPreviousData,
    staleTime: ({ state }) => (state.data && state.data.step.outcome !== 'open' ? 'static' : 0),
  });
}

export function useBranches(id: string, after: number | null): UseQueryResult<BranchList> {
  return useQuery(apiQuery<BranchList>(runPaths.branches(id, after)));
}

export function useFork(id: string, start: number, from: number): UseQueryResult<Fork> {
  return useQuery(apiQuery<Fork>(runPaths.fork(id, start, from)));
}

export function useStepDiff(id: string, left: number, right: number): UseQueryResult<StepDiff> {
  return useQuery(apiQuery<StepDiff>(runPaths.diff(id, left, right)));
}
