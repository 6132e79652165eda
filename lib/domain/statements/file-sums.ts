/**
 * What a file's own rows add up to, so that a row which looks like a total can be checked. A total may be of one currency or
 * all, of one kind of row or all, and of one sign or both. The decimal mark may not be known yet, so both are followed.
 */
import { type AmountReadings, DECIMAL_MARKS, type DecimalMark, unitsOf } from './amounts';

type Units = Record<DecimalMark, bigint>;

interface Part {
  currency: string;
  kind: string;
  negative: boolean;
  units: Units;
}

interface Sum {
  units: bigint;
  /** What it stood at beside each earlier total, which is where a subtotal may start. */
  starts: Set<bigint>;
}

const ANY = '*';
/** Any more are added up as one kind. */
const MOST_KINDS = 100;

function unitsUnder(mark: DecimalMark, readings: AmountReadings): bigint {
  const units = unitsOf(readings[mark] ?? readings.point ?? readings.comma ?? '0');
  return readings.negative ? -units : units;
}

export class FileSums {
  readonly currencies = new Set<string>();
  private readonly kinds = new Set<string>();
  /** The rows since the last total. */
  private readonly section = new Map<string, Part>();
  /** By currency, and then by the rows that are taken and the decimal mark. */
  private readonly sums = new Map<string, Map<string, Sum>>();

  add(readings: AmountReadings, currency: string, ownKind: string): void {
    if (this.kinds.size < MOST_KINDS) this.kinds.add(ownKind);
    this.currencies.add(currency);
    const [kind, { negative }] = [this.kinds.has(ownKind) ? ownKind : '', readings];
    const key = `${currency} ${negative} ${kind}`;
    const part = this.section.get(key) ?? { currency, kind, negative, units: { point: 0n, comma: 0n } };
    for (const mark of DECIMAL_MARKS) part.units[mark] += unitsUnder(mark, readings);
    this.section.set(key, part);
  }

  /** Whether the rows so far add up to it, or with `orSubtotal` those since an earlier total. Its own sign does not matter. */
  addUpTo(readings: AmountReadings, currency: string | undefined, orSubtotal: boolean): boolean {
    this.endSection();
    const amounts = DECIMAL_MARKS.flatMap((mark) => readings[mark] ?? []).map(unitsOf);
    const sums = (currency ? [currency] : [...this.sums.keys()]).flatMap((one) => [
      ...(this.sums.get(one)?.values() ?? []),
    ]);
    const reaches = ({ units, starts }: Sum, amount: bigint): boolean =>
      [units - amount, units + amount].some((start) => start === 0n || (orSubtotal && starts.has(start)));
    return amounts.some((amount) => amount === 0n || sums.some((sum) => reaches(sum, amount)));
  }

  private endSection(): void {
    const started = new Set<Sum>();
    for (const { currency, kind, negative, units } of this.section.values())
      for (const of of [currency, ANY])
        for (const rows of [ANY, `${ANY} ${negative}`, kind, `${kind} ${negative}`])
          for (const mark of DECIMAL_MARKS) {
            const sum = this.sumOf(of, `${rows} ${mark}`);
            if (!started.has(sum)) sum.starts.add(sum.units);
            started.add(sum);
            sum.units += units[mark];
          }
    this.section.clear();
  }

  private sumOf(currency: string, name: string): Sum {
    const sums = this.sums.get(currency) ?? new Map<string, Sum>();
    const sum = sums.get(name) ?? { units: 0n, starts: new Set<bigint>() };
    this.sums.set(currency, sums.set(name, sum));
    return sum;
  }
}
