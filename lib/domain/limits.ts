import { MOST_VALUES } from '@/lib/json/value';

/** Every stated limit on what comes in. Past one, the request is refused and nothing is written. */
export const LIMITS = {
  bodyBytes: 8 * 1024 * 1024,
  /** All that a stranger may send. A body within it never waits for room. */
  smallBodyBytes: 64 * 1024,
  /** Of all larger bodies together. */
  bufferedBytes: 64 * 1024 * 1024,
  /** For a larger body to arrive, once there is room for it. */
  bodySeconds: 60,
  /** For one token or person, unless `--rate-limit` says otherwise. */
  requestsPerSecond: 50_000,
  /** For one network address. */
  signInRequestsPerSecond: 100,
  /** From one network address. */
  wrongPasswords: { perEmail: 10, perAddress: 100, minutes: 15 },
  passwordsWaiting: 32,
  /** At once, for one token or person. */
  open: { feeds: 500, downloads: 16 },
  shortestPassword: 10,
  /** Levels of nesting in a request body, its own braces included. */
  jsonDepth: 120,
  jsonValues: MOST_VALUES,
  /** More than a body's, since an event holds more than the body that made it. */
  importedEvent: { bytes: 16 * 1024 * 1024, values: MOST_VALUES + 1000 },
  /** A bundle's line holds an event as an escaped string. */
  lineBytes: 40 * 1024 * 1024,
  /** A run takes four values. */
  anchor: { bytes: 32 * 1024 * 1024, values: 1_000_000 },
  /** A provider's statement. `sheetTextBytes` is a workbook's table of texts, which is held in memory. */
  statement: {
    bytes: 1024 * 1024 * 1024,
    rows: 5_000_000,
    rowBytes: 256 * 1024,
    idLength: 1200,
    titleRows: 50,
    sheetTextBytes: 128 * 1024 * 1024,
    exceptions: 100_000,
    atOnce: 2,
  },
  /** Of what an invoke was given. More is not kept, and the invoke goes on without that. */
  keptInvokeBytes: 4 * 1024 * 1024,
  stepsPerRequest: 2000,
  eventsPerBatch: 1024,
  labels: 16,
  labelKeyBytes: 64,
  labelValueBytes: 256,
  tokensPerCall: 4_294_967_295,
  /** Characters in a reason, a note or an account of evidence. */
  noteLength: 4000,
} as const;
