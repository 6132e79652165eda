/** Finds a statement's table and header, and how it was read the last time that a file had that header. */
import type { ColumnChoice } from '@/lib/api/statements/statements';
import type { Actor } from '@/lib/domain/access/roles';
import { LIMITS } from '@/lib/domain/limits';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { FIELDS, type Layout, layoutOf, plainName, type Reading } from '@/lib/domain/statements/layouts';
import { type Row, textOf } from '@/lib/domain/statements/row-reader';
import { clip } from '@/lib/json/clip';
import { fingerprint } from '@/lib/json/hash';
import type { Database } from '@/lib/server/platform/db/database';
import type { Table } from './csv-tables';

export interface Header {
  table: Table;
  row: number;
  digest: string;
  layout: Layout;
  reading: Reading;
}

const FEWEST_COLUMNS = 3;
const MOST_OFFERED = 300;

/** An unreadable start may only mean that the separator is another, so its refusal is kept for when nothing fits. */
async function firstRows(table: Table, refusals: Refusal[]): Promise<Row[]> {
  let rows: Row[] = [];
  try {
    for await (const page of table.pages()) {
      rows = rows.concat(page.rows);
      if (rows.length > LIMITS.statement.titleRows + 1) break;
    }
  } catch (error) {
    if (!isRefusal(error) || table.name !== undefined) throw error;
    refusals.push(error);
  }
  return rows.slice(0, LIMITS.statement.titleRows + 2);
}

/** Which rows are payments depends on the tool, so that is remembered only for the same one. */
async function rememberedFor(
  { query }: Database,
  actor: Actor,
  tool: string,
  digests: string[],
): Promise<Map<string, Reading>> {
  const rows = await query<[string, string, boolean]>(
    `select distinct on (header) header, reading, tool = $2 from statements
     where header = any ($1::text[]) and action is not null and ($3::text[] is null or projects <@ $3::text[])
     order by header, tool = $2 desc, action desc`,
    [digests, tool, actor.projects ?? null],
  );
  return new Map(
    rows.map(([header, text, isSameTool]) => {
      const reading: Reading = JSON.parse(text);
      return [header, isSameTool ? reading : { ...reading, kind: undefined, payments: undefined }];
    }),
  );
}

const stated = <Given extends object>(given: Given): Given =>
  Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) as Given;

export async function findHeader(
  database: Database,
  actor: Actor,
  tables: Table[],
  { tool, sheet, choose, reading: given }: { tool: string; sheet?: string; choose: boolean; reading: Reading },
): Promise<Header> {
  const refusals: Refusal[] = [];
  const rows: { table: Table; row: number; names: string[]; digest: string; below?: Row }[] = [];
  for (const table of tables.filter(({ name }) => name === undefined || name === (sheet ?? name))) {
    const first = await firstRows(table, refusals);
    for (const [nth, { number, cells }] of first.entries()) {
      const names = cells.map(textOf);
      const digest = fingerprint(JSON.stringify(names.filter(Boolean).map(plainName)));
      if (names.filter(Boolean).length >= FEWEST_COLUMNS)
        rows.push({ table, row: number, names, digest, below: first[nth + 1] });
    }
  }
  const remembered = await rememberedFor(
    database,
    actor,
    tool,
    rows.map(({ digest }) => digest),
  );
  const isMapped = Object.values(given.columns).some(Boolean);
  const headers = rows.map((row) => {
    // A new choice of columns replaces the old one whole, so that a mistake can be undone.
    const earlier = isMapped ? undefined : remembered.get(row.digest);
    const reading = { ...earlier, ...stated(given), columns: earlier?.columns ?? stated(given.columns) };
    return { ...row, reading, layout: layoutOf(row.names, reading) };
  });

  const usable = headers.filter(({ layout }) => !layout.problem);
  const sheets = [...new Set(usable.map(({ table }) => table.name))];
  if (sheets.length > 1)
    throw new Refusal(
      'bad_request',
      `Several sheets hold payments: ${sheets.join(', ')}. Say which to read (--sheet).`,
    );
  if (usable[0] && (isMapped || !choose)) return usable[0];

  const worth = ({ layout, names }: (typeof headers)[number]): number =>
    1000 * Object.values(layout.at).length + names.filter((name) => /\p{L}/u.test(name)).length;
  const [best] = headers.sort((a, b) => worth(b) - worth(a));
  if (!best || best.names.some((name) => name.includes('\0'))) {
    const where = `in the first ${LIMITS.statement.titleRows} rows${sheet ? ` of a sheet named “${sheet}”` : ''}`;
    throw (
      refusals[0] ??
      new Refusal(
        'bad_request',
        `No header was found ${where}. A statement is a CSV or XLSX table with an id, an amount, a currency and a time.`,
      )
    );
  }
  const { names, layout, below, row } = best;
  const choice: ColumnChoice = {
    columns: names
      .flatMap((name, at) => (name ? { name: clip(name, 300), example: clip(textOf(below?.cells[at]), 30) } : []))
      .slice(0, MOST_OFFERED),
    found: Object.fromEntries(
      FIELDS.flatMap((field) => (layout.at[field] === undefined ? [] : [[field, names[layout.at[field]]]])),
    ),
  };
  const listed = clip(choice.columns.map(({ name }) => name).join(', '), 400);
  throw new Refusal(
    'bad_request',
    `${layout.problem ?? 'These columns would be used.'} The header, in row ${row}, has: ${listed}.`,
    { ...choice },
  );
}
