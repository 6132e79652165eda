/** Verification, export and import share one event loop with agents, and so take small pages while agents write. */

/** How long a commit counts as a sign that more will follow. */
const RECENT_MS = 100;

let committedAt = Number.NEGATIVE_INFINITY;

export function noteCommit(): void {
  committedAt = performance.now();
}

/** How long it is since an agent last wrote. */
export const quietMs = (): number => performance.now() - committedAt;

/** How much of its usual page bulk work should take next. */
export function bulkPageSize(usual: number, busyShare = 0.05): number {
  return quietMs() < RECENT_MS ? Math.ceil(usual * busyShare) : usual;
}
