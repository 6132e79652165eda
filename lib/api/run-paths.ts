/** The `/api` addresses that runs are read from. They are apart from their contracts so that a page loads no zod. */
import { withQuery } from './paths';
import type { FilterText } from './runs';

/** The timeline is read in windows of this many rows. */
export const WINDOW_ROWS = 50;
export const ATTEMPTS_PER_PAGE = 20;
export const PAIRS_PER_PAGE = 50;

type Optional<Value> = Value | null | undefined;

const RUNS = '/api/runs';

export const runPaths = {
  list: (filter: FilterText = {}, cursor?: Optional<string>): string => withQuery(RUNS, { ...filter, cursor }),
  run: (id: string): string => `${RUNS}/${id}`,
  steps: (id: string): string => `${RUNS}/${id}/steps`,
  window: (id: string, index: number, attempt: Optional<number>): string =>
    withQuery(runPaths.steps(id), { from: index * WINDOW_ROWS, attempt }),
  step: (id: string, seq: number): string => `${RUNS}/${id}/steps/${seq}`,
  /** The page that holds this attempt. */
  attempts: (id: string, number: number): string =>
    withQuery(`${RUNS}/${id}/attempts`, { from: number - ((number - 1) % ATTEMPTS_PER_PAGE) }),
  branches: (id: string, after?: Optional<number>): string => withQuery(`${RUNS}/${id}/branches`, { after }),
  fork: (id: string, start: number, from: number): string => withQuery(`${RUNS}/${id}/branches/${start}`, { from }),
  diff: (id: string, left: number, right: number): string => withQuery(`${RUNS}/${id}/diff`, { left, right }),
  download: (id: string, seq: number, field?: string): string =>
    withQuery(`${RUNS}/${id}/events/${seq}/download`, { field }),
};
