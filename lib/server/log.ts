/** Structured logs on standard error. They never hold a payload, a token or a query's parameters. */
import { DrizzleQueryError } from 'drizzle-orm';
import { type Logger, pino } from 'pino';

export type Log = Logger;

interface ErrorSummary {
  type: string;
  message: string;
  code?: string;
  frames?: string[];
}

/** Drizzle's message lists the parameters, and Postgres quotes the value in a data exception (class 22). */
export function summariseError(thrown: unknown): ErrorSummary {
  const error = thrown instanceof DrizzleQueryError ? thrown.cause : thrown;
  if (!(error instanceof Error)) return { type: typeof error, message: 'a value that is not an error was thrown' };
  const { code } = error as { code?: string };
  return {
    type: error.name,
    message: /^22\w{3}$/.test(code ?? '') ? 'the database refused a value' : error.message || (code ?? error.name),
    code,
    frames: error.stack?.match(/(?<=^ {4}at ).*/gm) ?? undefined,
  };
}

/** Log a failure as `log.error({ error }, 'what failed')`. */
export function createLog(level: string): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { error: summariseError, err: summariseError },
    },
    process.stderr,
  );
}
