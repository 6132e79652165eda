/** Amounts as statements spell them. They are read and added as digits, and never pass through a float. */
import { decimalOf } from '@/lib/json/number';

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

/** As in `exactUnits`. */
const FINEST = 20;

const SPELLINGS: Record<DecimalMark, RegExp> = {
  point: /^(\d{0,18}|[1-9]\d{0,2}(?:[, ']\d{3}){1,5}|[1-9]\d?(?:,\d\d){1,6},\d{3})(?:\.(\d{1,20}))?$/,
  comma: /^(\d{0,18}|[1-9]\d{0,2}(?:[. ']\d{3}){1,5})(?:,(\d{1,20}))?$/,
};

function plain(whole: string, fraction = ''): string {
  const decimals = fraction.replace(/0+$/, '');
  return `${whole.replace(/^0+/, '') || '0'}${decimals && `.${decimals}`}`;
}

function valueWith(mark: DecimalMark, digits: string): string | undefined {
  const [, whole, fraction] = SPELLINGS[mark].exec(digits) ?? [];
  return whole || fraction ? plain((whole ?? '').replace(/\D/g, ''), fraction) : undefined;
}

const signs = new Map<string, string[]>();

/** What may stand beside an amount of this currency: `CAD`, `CA$` or `$`. */
function signsOf(currency: string): string[] {
  const shown = (currencyDisplay: 'symbol' | 'narrowSymbol'): string =>
    new Intl.NumberFormat('en-US', { style: 'currency', currency, currencyDisplay }).format(0).replace(/[\d.\s]/g, '');
  const known =
    signs.get(currency) ?? [currency, shown('symbol'), shown('narrowSymbol')].map((sign) => sign.toUpperCase());
  signs.set(currency, known);
  return known;
}

/** The magnitude under each decimal mark that fits: `1,250` has two, and what is no amount has none. */
export type AmountReadings = { negative: boolean } & Partial<Record<DecimalMark, string>>;

export function readAmount(text: string, currency: string): AmountReadings {
  const [, minus, whole, cents] = /^(-?)(\d{1,18})\.(\d\d)$/.exec(text) ?? [];
  if (whole) return { negative: minus === '-', point: plain(whole, cents) };

  const even = text.replace(/\s/g, ' ').replace(/[−–]/g, '-').replaceAll('’', "'");
  const [, before = '', digits = '', after = ''] = /^([^\d.,]*)([\d.,](?:.*\d)?)(\D*)$/.exec(even) ?? [];
  const around = before + after;
  const marks = around.replace(/[^-+()]/g, '');
  const sign = around.replace(/[-+() ]/g, '').toUpperCase();
  const negative = marks === '-' || marks === '()';
  if (!(negative || marks === '' || marks === '+') || (sign && !signsOf(currency).includes(sign))) return { negative };
  return { negative, point: valueWith('point', digits), comma: valueWith('comma', digits) };
}

const SHEET_DIGITS = 15;

/** A workbook stores 19.99 as `19.989999999999998`, and shows its first 15 digits. This gives those, with any minus sign. */
export function sheetNumber(stored: string): string | undefined {
  if (!/^-?\d{1,40}(\.\d{1,40})?(e[+-]?\d{1,2})?$/i.test(stored)) return undefined;
  const { negative, digits, exponent } = decimalOf(stored);
  const spare = Math.max(0, digits.length - SHEET_DIGITS);
  const kept = String(BigInt(digits.slice(0, SHEET_DIGITS) || '0') + ((digits[SHEET_DIGITS] ?? '0') >= '5' ? 1n : 0n));
  const power = Number(exponent) + spare;
  const padded = power >= 0 ? kept + '0'.repeat(power) : kept.padStart(1 - power, '0');
  const point = padded.length + Math.min(power, 0);
  return `${negative ? '-' : ''}${plain(padded.slice(0, point), padded.slice(point))}`;
}

/** `exactUnits` for a plain magnitude, at a fraction of its cost. */
export function unitsOf(amount: string): bigint {
  const [whole, fraction = ''] = amount.split('.');
  return BigInt(whole + fraction.padEnd(FINEST, '0'));
}

export function amountOfUnits(units: bigint): string {
  const digits = String(units < 0n ? -units : units).padStart(FINEST + 1, '0');
  return `${units < 0n ? '-' : ''}${plain(digits.slice(0, -FINEST), digits.slice(-FINEST))}`;
}
