/** One currency's totals. Each column adds up to the last row, and each row's sides differ by its last cell. */
import type { ReactNode } from 'react';
import { classes } from '@/components/ui/classes';
import { moneyWords, nettedWords } from '@/lib/api/statements/statement-words';
import { countOf } from '@/lib/client/format';
import { RESULT_WORDS } from '@/lib/domain/statements/results';
import type { CurrencyTotals, Sides, Sum } from '@/lib/domain/statements/tally';

/** On a phone a row's name takes a line of its own, above its three figures. */
const ROW = 'grid grid-cols-3 gap-x-3 px-4 py-2 md:grid-cols-[minmax(0,4fr)_repeat(3,minmax(0,3fr))]';
const NAME = 'text-left max-md:col-span-full';

export function TieOut({ totals: { currency, results, ...total } }: { totals: CurrencyTotals }): ReactNode {
  const money = (amount: string): string => moneyWords({ amount, currency });
  const side = ({ count, amount }: Sum, what: string): ReactNode => (
    <td className="flex flex-row-reverse flex-wrap content-start items-baseline gap-x-3 max-md:flex-col max-md:content-end max-md:items-end">
      <span className={classes('md:min-w-24', count === 0 && 'text-muted')}>{count === 0 ? '–' : money(amount)}</span>
      {count > 0 && <span className="text-xs font-normal text-muted">{countOf(count, what)}</span>}
    </td>
  );
  const cells = ({ statement, recorded, difference }: Sides): ReactNode => (
    <>
      {side(statement, 'row')}
      {side(recorded, 'write')}
      <td className={difference === '0' ? 'text-muted' : undefined}>{money(difference)}</td>
    </>
  );
  return (
    <table
      aria-label={`Totals in ${currency}`}
      className="card block overflow-hidden text-right tabular-nums wrap-anywhere max-md:text-sm"
    >
      <thead className="block border-b text-sm text-muted">
        <tr className={classes(ROW, '*:font-medium')}>
          <th className={classes(NAME, 'text-ink')}>{currency}</th>
          <th>On the statement</th>
          <th>Recorded as done</th>
          <th>Difference</th>
        </tr>
      </thead>
      <tbody className="block divide-y">
        {results.map((one) => (
          <tr key={one.result} className={ROW}>
            <th scope="row" className={classes(NAME, 'font-normal max-md:font-medium')}>
              {RESULT_WORDS[one.result]}
            </th>
            {cells(one)}
            {one.nets && (
              <td className="col-span-full text-left text-sm text-muted">{nettedWords(one.nets, currency)}</td>
            )}
          </tr>
        ))}
        <tr className={classes(ROW, 'bg-sunken font-semibold')}>
          <th scope="row" className={classes(NAME, 'font-semibold')}>
            Total
          </th>
          {cells(total)}
        </tr>
      </tbody>
    </table>
  );
}
