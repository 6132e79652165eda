/** A reconciliation in words, the same in the console and in a terminal. */
import { REMARK_WORDS } from '@/lib/domain/statements/results';
import type { Netted } from '@/lib/domain/statements/tally';
import { exactUnits, formatUnits } from '@/lib/domain/tools/money';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import type { ExceptionView, StatementRow, StatementView } from './statements';

const many = (count: number, one: string): string => `${count.toLocaleString('en-US')} ${one}${count === 1 ? '' : 's'}`;

export const moneyWords = ({ amount, currency }: { amount?: string; currency?: string }): string =>
  amount === undefined || currency === undefined ? 'no amount' : formatUnits(exactUnits(amount), currency);

/** A write is also `declined` when a person said that it did not happen, so that word would put it in the provider's mouth. */
export const outcomeWords = (outcome: WriteOutcome): string =>
  outcome === 'declined' ? 'recorded as not made' : outcome;

export const nettedWords = ({ more, less }: Netted, currency: string): string =>
  `This nets separate differences: ${moneyWords({ amount: more, currency })} more on the statement than is recorded as done, and ${moneyWords({ amount: less, currency })} less.`;

export const exceptionCount = ({ counts: { matched, ...others } }: Pick<StatementView, 'counts'>): number =>
  Object.values(others).reduce((sum, count) => sum + count, 0);

export function verdictWords(view: StatementView): string {
  const [matched, exceptions] = [`${many(view.counts.matched, 'payment')} matched`, exceptionCount(view)];
  if (exceptions === 0) return `All agrees: ${matched}`;
  const left =
    view.open === exceptions
      ? ''
      : view.open === 0
        ? ', all dealt with'
        : `, ${view.open.toLocaleString('en-US')} still open`;
  return `${matched}, and ${many(exceptions, 'exception')}${left}`;
}

export const periodWords = ({ period: { from, to, zone } }: StatementView): string =>
  `${from === to ? from : `${from} to ${to}`} (${zone})`;

/** Whatever is in the file or the period, and not in the totals. */
export function footnotes({ period, passedOver, unlisted, currencies }: StatementView): string[] {
  const sums = (part: 'outside' | 'unconfirmed'): string =>
    currencies
      .flatMap(({ currency, [part]: sum }) => (sum.count > 0 ? moneyWords({ ...sum, currency }) : []))
      .join(' and ');
  const outside = currencies.reduce((count, one) => count + one.outside.count, 0);
  return [
    passedOver.reversals > 0 &&
      `Not compared, so check by hand: ${many(passedOver.reversals, 'row')} that took a refund back.`,
    period.inferred &&
      'Where no day was given, the period starts with the first payment’s day and ends with the last’s.',
    outside > 0 &&
      `Recorded as done includes ${many(outside, 'write')} (${sums('outside')}) sent outside the period, which the statement lists.`,
    unlisted.unconfirmed > 0 &&
      `Still unknown, and not named on the statement: ${many(unlisted.unconfirmed, 'write')}${sums('unconfirmed') && ` (${sums('unconfirmed')})`}. That does not show that they failed.`,
    unlisted.unpaid > 0 &&
      `Rightly not on the statement: ${many(unlisted.unpaid, 'write')} recorded as not made, or as repeating another.`,
    passedOver.others > 0 &&
      `Passed over: ${many(passedOver.others, 'row')} of another kind, such as charges and fees.`,
    passedOver.totals > 0 && `Passed over: ${many(passedOver.totals, 'row')} of totals or notes.`,
  ].filter((line) => line !== false);
}

export function remarkWords({ remark, suggested }: ExceptionView): string[] {
  const other = suggested?.row === undefined ? 'A write' : `Row ${suggested.row}`;
  return [
    ...(remark ? [REMARK_WORDS[remark]] : []),
    ...(suggested ? [`${other} has the same amount at about that time, which is only a suggestion.`] : []),
  ];
}

export function statementRowWords({ result, suggestion, payment }: StatementRow): string {
  if (!payment) return 'The provider’s statement for its period does not list this write.';
  const paid = `${moneyWords(payment)}${payment.id ? ` as ${payment.id}` : ''} (row ${payment.row})`;
  if (suggestion)
    return `The provider’s statement lists a payment of ${paid} that no write accounts for. Only its amount and time point to this write.`;
  if (result === 'duplicate') return `The provider’s statement lists a second payment for this write: ${paid}.`;
  return `The provider’s statement lists this write as paid${result === 'amount_differs' ? ', with another amount' : ''}: ${paid}.`;
}
