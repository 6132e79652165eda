/** The timeline is read in windows of this many rows. */
export const WINDOW_ROWS = 50;
export const ATTEMPTS_PER_PAGE = 20;
export const PAIRS_PER_PAGE = 50;
export const STORY_ROWS = 100;

export const STEP_FILTERS = ['writes', 'failures', 'reads', 'model', 'branches', 'people'] as const;
export type StepFilter = (typeof STEP_FILTERS)[number];
