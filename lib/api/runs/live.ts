/** The feed speaks at least this often, which keeps proxies from closing it and shows the page a failed database. */
export const LIVE_PULSE_MS = 10_000;
