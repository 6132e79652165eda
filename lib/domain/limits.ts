/** Every stated limit on what comes in. Past one, the request is refused and nothing is written. */
export const LIMITS = {
  bodyBytes: 8 * 1024 * 1024,
  /** For one token or person, unless `--rate-limit` says otherwise. */
  requestsPerSecond: 50_000,
  shortestPassword: 10,
  /** Levels of nesting in a request body, its own braces included. */
  jsonDepth: 120,
  eventsPerBatch: 1024,
  labels: 16,
  labelKeyBytes: 64,
  labelValueBytes: 256,
  tokensPerCall: 4_294_967_295,
  /** Characters in a reason, a note or an account of evidence. */
  noteLength: 4000,
} as const;
