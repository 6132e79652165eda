/** A workbook's visible sheets as tables, streamed from its archive. A number stays the text that the file holds. */
import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { SaxesParser } from 'saxes';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { LIMITS } from '@/lib/domain/limits';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import type { Cell, Row } from '@/lib/domain/statements/row-reader';
import type { Table } from './csv-tables';

type Attributes = Record<string, string | undefined>;

interface Visitor {
  open?(tag: string, attributes: Attributes): void;
  /** `text` is what the element holds after its last child. */
  close?(tag: string, text: string): void;
}

const MOST_ENTRIES = 10_000;
const MOST_COLUMNS = 16_384;
const DEEPEST = 64;
const SMALL_PART = 4 * 1024 * 1024;

const unreadable = (why: string): Refusal => new Refusal('bad_request', `The workbook cannot be read: ${why}.`);
const asRefusal = (error: unknown): Refusal => (isRefusal(error) ? error : unreadable('it is damaged or cut short'));
const local = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Yields the share that has been read, after each piece. */
async function* walk(
  zip: ZipFile,
  entry: Entry | undefined,
  mostBytes: number,
  visitor: Visitor,
): AsyncGenerator<number> {
  if (!entry) throw unreadable('it is an archive, but not an .xlsx file');
  if (entry.uncompressedSize > mostBytes)
    throw new Refusal(
      'payload_too_large',
      `Unpacked, a part of the workbook is over the limit of ${mostBytes} bytes. Save it as CSV.`,
    );
  const parser = new SaxesParser();
  let [text, read, lastTagAt, depth] = ['', 0, 0, 0];
  parser.on('opentag', ({ name, attributes }) => {
    if (++depth > DEEPEST) throw unreadable('it is nested too deeply');
    [text, lastTagAt] = ['', read];
    visitor.open?.(local(name), attributes as Attributes);
  });
  for (const event of ['text', 'cdata'] as const) parser.on(event, (more: string) => (text += more));
  parser.on('closetag', ({ name }) => {
    depth--;
    visitor.close?.(local(name), text);
  });
  try {
    const decoder = new TextDecoder();
    for await (const chunk of (await promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry)) as Readable) {
      read += chunk.length;
      if (read - lastTagAt > LIMITS.statement.rowBytes) throw unreadable('one of its cells is too long');
      parser.write(decoder.decode(chunk, { stream: true }));
      yield read / entry.uncompressedSize;
    }
    parser.close();
  } catch (error) {
    throw asRefusal(error);
  }
}

async function walkAll(...what: Parameters<typeof walk>): Promise<void> {
  for await (const _ of walk(...what));
}

/** Collects the runs of one string, without the reading aids that Japanese text carries. */
function stringRuns(): Required<Visitor> & { take(): string } {
  let [runs, isAid] = ['', false];
  return {
    open(tag) {
      isAid ||= tag === 'rPh';
    },
    close(tag, text) {
      if (tag === 'rPh') isAid = false;
      if (tag === 't' && !isAid && runs.length < LIMITS.statement.rowBytes) runs += text;
    },
    take() {
      const whole = runs.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
      runs = '';
      return whole;
    },
  };
}

function columnOf(address: string | undefined): number | undefined {
  const [letters] = /^[A-Z]+/.exec(address ?? '') ?? [];
  return letters ? [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1 : undefined;
}

async function* pagesOf(
  zip: ZipFile,
  entry: Entry | undefined,
  strings: string[],
  from1904: boolean,
): ReturnType<Table['pages']> {
  const rows: Row[] = [];
  const inline = stringRuns();
  let row: Row = { number: 0, cells: [] };
  let cell = { column: -1, type: 'n', value: '' };
  function contentOf({ type, value }: typeof cell): Cell {
    if (type === 'inlineStr') return inline.take();
    if (value === '') return '';
    if (type === 'n') return { number: value, from1904 };
    const text = type === 's' ? strings[Number(value)] : value;
    if (text === undefined) throw unreadable(`row ${row.number} names a text that it does not hold`);
    return text;
  }
  const visitor: Visitor = {
    open(tag, attributes) {
      const { r, t = 'n' } = attributes;
      if (tag === 'row')
        [row, cell.column] = [{ number: /^\d{1,8}$/.test(r ?? '') ? Number(r) : row.number + 1, cells: [] }, -1];
      if (tag === 'c') cell = { column: columnOf(r) ?? cell.column + 1, type: t, value: '' };
      inline.open(tag, attributes);
    },
    close(tag, text) {
      inline.close(tag, text);
      if (tag === 'v') cell.value = text;
      if (tag === 'row') rows.push(row);
      const content = tag === 'c' ? contentOf(cell) : '';
      if (content === '') return;
      if (cell.column >= MOST_COLUMNS) throw unreadable(`row ${row.number} has more columns than a sheet can`);
      while (row.cells.length < cell.column) row.cells.push('');
      row.cells[cell.column] = content;
    },
  };
  for await (const share of walk(zip, entry, LIMITS.statement.bytes, visitor)) yield { rows: rows.splice(0), share };
}

async function sheetsOf(zip: ZipFile): Promise<Table[]> {
  if (zip.entryCount > MOST_ENTRIES) throw unreadable('it has too many parts');
  const entries = new Map<string, Entry>();
  await new Promise((resolve, reject) =>
    zip
      .on('entry', (entry: Entry) => entries.set(entry.fileName, entry) && zip.readEntry())
      .on('end', resolve)
      .on('error', reject)
      .readEntry(),
  );
  const sheets: { name?: string; id?: string }[] = [];
  let from1904 = false;
  await walkAll(zip, entries.get('xl/workbook.xml'), SMALL_PART, {
    open(tag, attributes) {
      const { name, state = 'visible', date1904 } = attributes;
      if (tag === 'workbookPr') from1904 ||= date1904 === '1' || date1904 === 'true';
      if (tag === 'sheet' && state === 'visible')
        sheets.push({ name, id: Object.entries(attributes).find(([key]) => local(key) === 'id')?.[1] });
    },
  });
  const parts = new Map<string | undefined, Entry | undefined>();
  await walkAll(zip, entries.get('xl/_rels/workbook.xml.rels'), SMALL_PART, {
    open(_, { Id, Type = '', Target = '' }) {
      parts.set(Type.endsWith('/sharedStrings') ? 'strings' : Id, entries.get(posix.resolve('/xl', Target).slice(1)));
    },
  });
  const [strings, runs] = [[] as string[], stringRuns()];
  if (parts.get('strings')) {
    await walkAll(zip, parts.get('strings'), LIMITS.statement.sheetTextBytes, {
      open: runs.open,
      close: (tag, text) => (tag === 'si' ? strings.push(runs.take()) : runs.close(tag, text)),
    });
  }
  return sheets.map(({ name, id }) => ({ name, pages: () => pagesOf(zip, parts.get(id), strings, from1904) }));
}

/** The tables can be read until `use` ends. */
export async function withWorkbook<Result>(path: string, use: (tables: Table[]) => Promise<Result>): Promise<Result> {
  const refuse = (error: unknown): never => {
    throw asRefusal(error);
  };
  const open = promisify<string, yauzl.Options, ZipFile>(yauzl.open);
  const zip = await open(path, { lazyEntries: true, autoClose: false }).catch(refuse);
  try {
    return await use(await sheetsOf(zip).catch(refuse));
  } finally {
    zip.close();
  }
}
