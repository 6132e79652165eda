/**
 * The sums that an accountant ties out. In each currency, the results' `statement` sides add up to the statement, and their
 * `recorded` sides to the writes that are recorded as done.
 */
import { amountOfUnits, unitsOf } from './amounts';
import { type Booked, isWithin, type Line, type Payment, RESULTS, type Result, type Span } from './results';

export interface Sum {
  count: number;
  amount: string;
}

export interface Sides {
  statement: Sum;
  recorded: Sum;
  /** The statement less what is recorded. */
  difference: string;
}

/** Differences in both directions, which a line's own difference hides: the statement has `more` for some writes, and `less` for others. */
export interface Netted {
  more: string;
  less: string;
}

export interface CurrencyTotals extends Sides {
  currency: string;
  results: (Sides & { result: Result; nets?: Netted })[];
  /** The part of `recorded` that was sent outside the period, and is here because the statement lists it. */
  outside: Sum;
  /** Writes of the period that are not on the statement, and whose outcome is unknown. */
  unconfirmed: Sum;
}

export interface Totals {
  counts: Record<Result, number>;
  currencies: CurrencyTotals[];
  /** Writes of the period that are in no result: those still unknown, and those that moved no money of their own. */
  unlisted: { unconfirmed: number; unpaid: number };
}

export class Tally {
  private readonly counts = Object.fromEntries(RESULTS.map((result) => [result, 0])) as Record<Result, number>;
  private readonly unlisted = { unconfirmed: 0, unpaid: 0 };
  private readonly sums = new Map<string, Map<string, { count: number; units: bigint }>>();

  constructor(private readonly period: Span) {}

  private count(name: string, { amount, currency }: { amount?: string; currency?: string }): void {
    if (amount === undefined || currency === undefined) return;
    const sums = this.sums.get(currency) ?? new Map();
    const sum = sums.get(name) ?? { count: 0, units: 0n };
    sum.count++;
    sum.units += unitsOf(amount);
    if (sum.count === 1) this.sums.set(currency, sums.set(name, sum));
  }

  private countDifference({ payment, write }: Line): void {
    const recorded = write?.outcome === 'done' ? write : undefined;
    for (const currency of new Set([payment?.currency, recorded?.currency])) {
      const units = (side?: Payment | Booked): bigint => unitsOf((side?.currency === currency && side?.amount) || '0');
      const gap = units(payment) - units(recorded);
      if (gap !== 0n)
        this.count(gap > 0n ? 'more' : 'less', { amount: amountOfUnits(gap > 0n ? gap : -gap), currency });
    }
  }

  add(line: Line): void {
    const { result, payment, write } = line;
    if (result === 'amount_differs') this.countDifference(line);
    this.counts[result]++;
    if (payment) this.count(result, payment);
    if (write?.outcome !== 'done') return;
    this.count(`recorded ${result}`, write);
    if (!isWithin(this.period, write.at)) this.count('outside', write);
  }

  addUnlisted(write: Booked): void {
    if (!isWithin(this.period, write.at)) return;
    this.unlisted[write.outcome === 'unknown' ? 'unconfirmed' : 'unpaid']++;
    if (write.outcome === 'unknown') this.count('unconfirmed', write);
  }

  totals(): Totals {
    const currencies = [...this.sums.keys()].sort().map((currency): CurrencyTotals => {
      const found = (names: string[]) => names.flatMap((name) => this.sums.get(currency)?.get(name) ?? []);
      const units = (names: string[]): bigint => found(names).reduce((sum, one) => sum + one.units, 0n);
      const sum = (names: string[]): Sum => ({
        count: found(names).reduce((count, one) => count + one.count, 0),
        amount: amountOfUnits(units(names)),
      });
      function sides(results: Result[]): Sides {
        const recorded = results.map((result) => `recorded ${result}`);
        return {
          statement: sum(results),
          recorded: sum(recorded),
          difference: amountOfUnits(units(results) - units(recorded)),
        };
      }
      const [more, less] = [sum(['more']), sum(['less'])];
      const netted = more.count > 0 && less.count > 0 && { nets: { more: more.amount, less: less.amount } };
      const results = RESULTS.map((result) => ({
        result,
        ...sides([result]),
        ...(result === 'amount_differs' && netted),
      }));
      return {
        currency,
        ...sides(RESULTS),
        results: results.filter(({ statement, recorded }) => statement.count + recorded.count > 0),
        outside: sum(['outside']),
        unconfirmed: sum(['unconfirmed']),
      };
    });
    return { counts: this.counts, currencies, unlisted: this.unlisted };
  }
}
