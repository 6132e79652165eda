/** CSV for a spreadsheet: UTF-8 with its mark, text quoted and never able to run as a formula, and amounts as numbers. */
import { stringify } from 'csv-stringify/sync';
import { plainAmount } from '@/lib/domain/tools/money';

/** An amount is kept as its digits, and so never passes through a float. */
type Cell = string | number | { amount: string } | undefined;
export type Columns<Item> = Record<string, (item: Item) => Cell>;

const cast = {
  object: ({ amount }: Record<string, unknown>) => ({ value: plainAmount(amount as string), escape_formulas: false }),
};

export async function* csv<Item>(columns: Columns<Item>, pages: AsyncIterable<Item[]>): AsyncGenerator<string> {
  const options = { escape_formulas: true, quoted_string: true, record_delimiter: 'windows', cast } as const;
  yield stringify([Object.keys(columns)], { ...options, bom: true });
  for await (const items of pages) {
    yield stringify(
      items.map((item) => Object.values(columns).map((cell) => cell(item))),
      options,
    );
  }
}

/** The headers of a download. */
export const attachment = (type: string, name: string): Record<string, string> => ({
  'content-type': `${type}; charset=utf-8`,
  'content-disposition': `attachment; filename="${name}"`,
  'cache-control': 'no-store',
});
