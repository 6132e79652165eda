const LONGEST_MS = 3_600_000;

/** How long an answer asks to be left alone, which it gives in seconds or as a date. 0 if it does not say. */
export function retryAfterMs({ headers }: Response): number {
  const asked = headers.get('retry-after') ?? '';
  const ms = /^\d+$/.test(asked) ? 1000 * Number(asked) : Date.parse(asked) - Date.now();
  return Math.min(Math.max(ms || 0, 0), LONGEST_MS);
}
