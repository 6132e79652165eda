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

/** Postgres quotes the value in a data exception (class 22), and `JSON.parse` quotes the text that it could not read. */
function safeMessage(error: Error, code: string | undefined): string {
  if (/^22\w{3}$/.test(code ?? '')) return 'the database refused a value';
  if (error instanceof SyntaxError && error.message.endsWith('is not valid JSON')) return 'some text is not valid JSON';
  return error.message || (code ?? error.name);
}

/** Drizzle's message lists the parameters, and any error's other fields may hold a row. */
export function summariseError(thrown: unknown): ErrorSummary {
  const error = thrown instanceof DrizzleQueryError ? thrown.cause : thrown;
  if (!(error instanceof Error)) return { type: typeof error, message: 'a value that is not an error was thrown' };
  const { code } = error as { code?: string };
  return {
    type: error.name,
    message: safeMessage(error, code),
    code,
    frames: error.stack?.replace(error.message, '').match(/(?<=^ {4}at ).*/gm) ?? undefined,
  };
}

/** Hono and Next print an error whole when an answer fails part of the way, and so does Node when nothing catches one. */
function takeOverErrors(log: Log): void {
  const print = console.error;
  console.error = (...printed: unknown[]): void => {
    const error = printed.find((each) => each instanceof Error);
    if (error) log.error({ error }, 'an answer failed part of the way');
    else print(...printed);
  };
  process.on('uncaughtException', (error) => {
    log.fatal({ error }, 'the server stopped on an error that nothing handled');
    process.exit(1);
  });
}

/** One for a process. Log a failure as `log.error({ error }, 'what failed')`. */
export function createLog(level: string): Log {
  const log = pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { error: summariseError, err: summariseError },
    },
    process.stderr,
  );
  takeOverErrors(log);
  return log;
}
