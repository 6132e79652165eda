import type { Readable } from 'node:stream';
import { followProgress } from '@/lib/api/progress';
import { formatCount } from '@/lib/domain/counts';
import { printable } from './terminal';

/** The result of long work. Progress is shown only on a terminal. */
export async function withProgressLine<Result>(label: string, response: Readable): Promise<Result> {
  const show = (text: string): void => void (process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`));
  try {
    return await followProgress<Result>(response.setEncoding('utf8'), ({ done, total }) =>
      show(`${label} ${formatCount(done)} of ${formatCount(total)}`),
    );
  } finally {
    show('');
  }
}

export const asLines = (lines: (string | false | undefined)[]): string =>
  lines.flatMap((line) => (line ? `${printable(line)}\n` : [])).join('');
