import { once } from 'node:events';
import { unicodeEscaped } from '@/lib/domain/text';

/** Recorded text on one line, with nothing in it that a terminal would obey or reorder. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, unicodeEscaped);
}

/** Waits for a slow reader, so that a long log is never held in memory. */
export async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

/** Rows with every column but the last padded to its widest cell. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(printable));
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const widths = cells[0]?.map((_, column) => widthOf(column)) ?? [];
  return cells
    .map(
      (row) =>
        `${row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd()}\n`,
    )
    .join('');
}

/** `2027-01-02 08:52:13Z`. */
export function utcSeconds(time: string | number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')}Z`;
}

/** A command's result: `facts` with `--json`, and otherwise `text`. */
export function writeResult(json: boolean | undefined, facts: object, text: string): Promise<void> {
  return write(json ? `${JSON.stringify(facts, null, 2)}\n` : text);
}
