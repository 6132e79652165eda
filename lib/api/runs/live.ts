import { withQuery } from '@/lib/api/base-path';

/** The feed speaks at least this often, which keeps proxies from closing it and shows the page a failed database. */
export const LIVE_PULSE_MS = 10_000;

/** Server-sent events: a message on connecting, and after any change to this run, or with none, to any run. */
export function livePath(run?: string): string {
  return withQuery('/api/live', { run });
}
