/** A run's state for people: the fold, the lease and the last attempt taken together. */
export const RUN_STATES = ['parked', 'blocked', 'stalled', 'in_flight', 'waiting', 'idle', 'closed'] as const;
export type RunState = (typeof RUN_STATES)[number];
