/** Reading the answer to long work, in a browser or a terminal. */
import { splitLines } from '@/lib/json/lines';
import type { Progress } from './vocabulary';

export async function followProgress<Result>(
  answer: AsyncIterable<string>,
  onProgress: (progress: Progress) => void,
): Promise<Result> {
  for await (const lines of splitLines(answer)) {
    for (const text of lines) {
      const line: ProgressLine<Result> = JSON.parse(text);
      if ('result' in line) return line.result;
      if ('error' in line) throw new Error(line.error.message);
      onProgress(line.progress);
    }
  }
  throw new Error('The connection ended before the work did.');
}

/** Long work answers with one of these on each line, the last being `result` or `error`. */
export type ProgressLine<Result> =
  { progress: Progress } | { result: Result } | { error: { code: string; message: string } };
