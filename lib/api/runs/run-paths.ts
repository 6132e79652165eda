/** The `/api` addresses that runs are read from. They are apart from their contracts so that a page loads no zod. */
import { withQuery } from '@/lib/api/base-path';
import type { FilterText } from './runs';

/** The timeline is read in windows of this many rows. */
export const WINDOW_ROWS = 50;
export const ATTEMPTS_PER_PAGE = 20;
export const PAIRS_PER_PAGE = 50;
export const STORY_ROWS = 100;

export const STEP_FILTERS = ['writes', 'failures', 'reads', 'model', 'branches', 'people'] as const;
export type StepFilter = (typeof STEP_FILTERS)[number];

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
  compare: (id: string, left: string, right: string, from: number): string =>
    withQuery(`${RUNS}/${id}/compare`, { left, right, from }),
  diff: (id: string, left: number, other: string, right: number): string =>
    withQuery(`${RUNS}/${id}/diff`, { left, other, right }),
  lanes: (id: string, seq: number): string => `${RUNS}/${id}/lanes/${seq}`,
  pending: (id: string): string => `${RUNS}/${id}/pending-branches`,
  outline: (id: string): string => `${RUNS}/${id}/outline`,
  state: (id: string, seq: number): string => `${RUNS}/${id}/state/${seq}`,
  find: (id: string, what: Record<string, Optional<string | number>>): string => withQuery(`${RUNS}/${id}/find`, what),
  grid: (id: string, from: number, attempt: number): string => withQuery(`${RUNS}/${id}/grid`, { from, attempt }),
  story: (id: string, from: Optional<number>, seq: Optional<number>): string =>
    withQuery(`${RUNS}/${id}/story`, from == null ? { seq } : { from }),
  /** Not below the list, because it is too costly to follow every change. */
  stats: (filter: FilterText): string => withQuery('/api/run-stats', filter),
  download: (id: string, seq: number, field?: string): string =>
    withQuery(`${RUNS}/${id}/events/${seq}/download`, { field }),
};

const BATCHES = '/api/batches';

export const batchPaths = {
  list: (): string => BATCHES,
  preview: (filter: FilterText): string => withQuery(BATCHES, filter),
  batch: (id: string): string => `${BATCHES}/${id}`,
  runs: (id: string, outcome: string, from: number): string => withQuery(`${BATCHES}/${id}/runs`, { outcome, from }),
  act: (id: string, action: 'confirm' | 'retry'): string => `${BATCHES}/${id}/${action}`,
};
