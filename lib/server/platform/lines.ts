/** Reading a UTF-8 file of any size. A byte order mark is dropped. */
import { createReadStream } from 'node:fs';
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { splitLines } from '@/lib/json/lines';

export async function* readChunks(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const decode = (bytes?: Buffer): string => {
    const text = unlessThrown(() => decoder.decode(bytes, { stream: bytes !== undefined }));
    if (text === undefined) throw new Refusal('bad_request', 'The file is not UTF-8 text.');
    return text;
  };
  for await (const bytes of createReadStream(path)) yield decode(bytes);
  yield decode();
}

/** Some lines at a time, without their endings. */
export async function* readLines(path: string): AsyncGenerator<string[]> {
  const rest = yield* splitLines(readChunks(path), (length) => {
    if (length <= LIMITS.lineBytes) return;
    throw new Refusal('payload_too_large', `A line of the file is over the limit of ${LIMITS.lineBytes} bytes.`);
  });
  if (rest) yield [rest];
}
