/** One GET to the address that an operator declared. Whatever goes wrong, the answer is "cannot tell". */

import { type Asked, addressOf, CannotTell, type ProviderRecord, recordsIn } from '@/lib/domain/providers/read-reply';
import { ENVIRONMENT_NAME, type LookupTable } from '@/lib/domain/tools/lookup';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { retryAfterMs } from '@/lib/server/platform/http/retry-after';

export const LOOKUP_TIMEOUT_MS = 10_000;
const LARGEST_ANSWER = 1_000_000;

/** `used` collects what came from the environment. */
function headersOf({ headers }: LookupTable, used: string[]): Record<string, string> {
  function fromEnvironment(_: string, name: string): string {
    const value = process.env[name]?.trim();
    if (!value) throw new CannotTell(`${name} is not set in the server’s environment.`);
    used.push(value);
    return value;
  }
  const own = Object.entries(headers).map(([name, text]) => [
    name.toLowerCase(),
    text.replace(ENVIRONMENT_NAME, fromEnvironment),
  ]);
  return { accept: 'application/json', 'user-agent': 'Drydock', ...Object.fromEntries(own) };
}

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > LARGEST_ANSWER) throw new CannotTell('The provider’s answer is larger than 1 MB.');
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

export async function askOverHttp(
  table: LookupTable & { url: string },
  asked: Asked,
  stopping: AbortSignal,
): Promise<ProviderRecord[]> {
  const giveUp = new AbortController();
  const abort = (): void => giveUp.abort();
  const timer = setTimeout(abort, LOOKUP_TIMEOUT_MS);
  stopping.addEventListener('abort', abort);
  try {
    const secrets: string[] = [];
    const response = await fetch(addressOf(table.url, asked), {
      headers: headersOf(table, secrets),
      redirect: 'manual',
      signal: giveUp.signal,
    });
    const { status } = response;
    if (status === 404 && table.absent_on_404) return [];
    if (status !== 200) {
      const note = status >= 300 && status < 400 ? ', a redirect, which is not followed' : '';
      throw new CannotTell(`The provider answered HTTP ${status}${note}.`, retryAfterMs(response));
    }
    if (/rel="?next\b/i.test(response.headers.get('link') ?? ''))
      throw new CannotTell('The answer has a further page, which was not read.');
    // Some servers repeat the request in their answer.
    const answer = tryParseJson(
      secrets.reduce(
        (text, secret) => (secret.length < 8 ? text : text.replaceAll(secret, '[secret]')),
        await textOf(response),
      ),
    );
    if (answer instanceof JsonError) throw new CannotTell('The provider’s answer is not JSON.');
    return recordsIn(answer, table, asked);
  } catch (error) {
    if (error instanceof CannotTell) throw error;
    // Only the code, because the message of a bad header quotes it.
    const { code = 'the request could not be made' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
    throw new CannotTell(
      giveUp.signal.aborted ? 'The provider did not answer in time.' : `The provider could not be reached: ${code}.`,
    );
  } finally {
    clearTimeout(timer);
    stopping.removeEventListener('abort', abort);
    abort();
  }
}
