/** A text file as a table, once for each separator that it might use. */
import { createReadStream } from 'node:fs';
import { CsvError, parse } from 'csv-parse';
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import type { Row } from '@/lib/domain/statements/row-reader';

export interface Table {
  /** A sheet's. */
  name?: string;
  /** Each page comes with the share of the table that has been read, from 0 to 1. */
  pages(): AsyncGenerator<{ rows: Row[]; share: number }>;
}

const CHUNK_BYTES = 16 * 1024;

function refusalOf(error: CsvError): Refusal {
  const problem =
    error.code === 'CSV_MAX_RECORD_SIZE'
      ? `the row is over the limit of ${LIMITS.statement.rowBytes} bytes, or a quote is never closed`
      : 'a quote is never closed, or stands where none can';
  return new Refusal('bad_request', `Row ${Number(error.records) + 1}, column ${Number(error.index) + 1}: ${problem}.`);
}

async function* pagesOf(path: string, size: number, delimiter: string): ReturnType<Table['pages']> {
  let [rows, number, read]: [Row[], number, number] = [[], 0, 0];
  const parser = parse({
    delimiter,
    bom: true,
    ltrim: delimiter !== '\t',
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: LIMITS.statement.rowBytes,
  });
  parser.on('data', (cells: string[]) => rows.push({ number: ++number, cells }));
  const ended = new Promise<Error | undefined>((resolve) => parser.on('end', resolve).on('error', resolve));
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
      if (await new Promise((resolve) => parser.write(chunk, resolve))) break;
      read += chunk.length;
      const page = rows;
      rows = [];
      yield { rows: page, share: read / size };
    }
    if (!parser.destroyed) parser.end();
    const error = await ended;
    yield { rows, share: 1 };
    if (error) throw error instanceof CsvError ? refusalOf(error) : error;
  } finally {
    parser.destroy();
  }
}

export const csvTables = (path: string, size: number): Table[] =>
  [',', ';', '\t', '|'].map((delimiter) => ({ pages: () => pagesOf(path, size, delimiter) }));
