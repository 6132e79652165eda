/** Amounts go from digits to words and back without passing through a float. */
import { compareNumbers, decimalOf } from '@/lib/json/number';
import { type Json, member, stringOf } from '@/lib/json/value';
import type { MoneyTable } from './tool';

/** How to read a money field's digits: `scale` of them are after the decimal point. */
export interface Denomination {
  currency: string;
  scale: number;
}

export interface Money {
  currency: string;
  /** In major units, as exact decimal text such as `2400e0`. */
  amount: string;
  /** As people read it: `$2,400.00`. */
  text: string;
}

const formats = new Map<string, Intl.NumberFormat>();

function formatFor(currency: string): Intl.NumberFormat {
  // Up to 20 decimals, so that a fraction of a cent is shown instead of rounded away.
  const format =
    formats.get(currency) ?? new Intl.NumberFormat('en-US', { style: 'currency', currency, maximumFractionDigits: 20 });
  formats.set(currency, format);
  return format;
}

/** Currencies whose ISO 4217 minor unit is finer than the one in everyday use, which is what Intl knows. */
const ISO_HUNDREDTHS = 'AFN ALL COP HUF IDR IRR KPW LAK LBP MGA MMK PKR RSD SLL SOS SYP YER'.split(' ');

/** Intl is slow to ask, and every write asks. */
const digitsByCurrency = new Map([['IQD', 3], ...ISO_HUNDREDTHS.map((currency) => [currency, 2] as const)]);

function minorDigits(currency: string): number {
  const digits = digitsByCurrency.get(currency) ?? formatFor(currency).resolvedOptions().minimumFractionDigits ?? 2;
  digitsByCurrency.set(currency, digits);
  return digits;
}

/** The denomination of a call's money fields, or undefined if its input names no currency that can be read. */
export function denominationOf(table: MoneyTable | undefined, input: Json): Denomination | undefined {
  const named = table?.currency_field === undefined ? undefined : stringOf(member(input, table.currency_field));
  const currency = named?.toUpperCase() ?? table?.currency;
  if (!table || !currency || !/^[A-Z]{3}$/.test(currency)) return undefined;
  const exponent = typeof table.exponent === 'object' ? table.exponent[currency] : table.exponent;
  return { currency, scale: table.unit === 'minor' ? (exponent ?? minorDigits(currency)) : 0 };
}

/** The digits of a number, or of a string that holds one. */
export function amountText(value: Json | undefined): string | undefined {
  const text = value?.type === 'number' ? value.text : stringOf(value);
  return text !== undefined && /^-?\d+(\.\d+)?([eE][+-]?\d+)?$/.test(text) ? text : undefined;
}

export function moneyOf(value: Json | undefined, denomination: Denomination | undefined): Money | undefined {
  const text = amountText(value);
  if (text === undefined || !denomination) return undefined;
  const { negative, digits, exponent } = decimalOf(text);
  const power = exponent - BigInt(denomination.scale);
  if (power < -20n || power + BigInt(digits.length) > 40n) return undefined;
  const amount = `${negative ? '-' : ''}${digits || '0'}e${power}` as Intl.StringNumericLiteral;
  return { currency: denomination.currency, amount, text: formatFor(denomination.currency).format(amount) };
}

/** A threshold or a limit as people read it. Where each call names its currency, it is the same number in any. */
export function thresholdWords(table: MoneyTable | undefined, threshold: Json | undefined): string | undefined {
  if (!table || !threshold) return undefined;
  const money = table.currency_field ? undefined : moneyOf(threshold, denominationOf(table, threshold));
  return money?.text ?? `${threshold.text}${table.unit === 'minor' ? ' minor units' : ''} of any one currency`;
}

/** The first money field that a call's input holds. */
export function stakeOf(table: MoneyTable | undefined, input: Json): Json | undefined {
  return table?.fields.map((field) => member(input, field)).find(Boolean);
}

/** An amount that cannot be read counts as above any threshold. */
export function isAbove(money: MoneyTable | undefined, threshold: Json | undefined, input: Json): boolean {
  if (!threshold) return false;
  const amount = amountText(stakeOf(money, input));
  return amount === undefined || compareNumbers(amount.replace(/^-/, ''), threshold.text) > 0;
}

/**
 * What a person typed, such as `2,400.00`, as the number to record. Undefined if it could be misread: commas must group
 * thousands, and there may be no fraction of a minor unit, and no other currency's sign.
 */
export function parseAmount(typed: string, { currency, scale }: Denomination): string | undefined {
  const match = /^(-?)(\p{Sc}?)\s*(\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/u.exec(typed.trim());
  if (!match) return undefined;
  const [, sign, symbol = '', grouped = '', fraction = ''] = match;
  const digits = minorDigits(currency);
  const own = new Intl.NumberFormat('en-US', { style: 'currency', currency, currencyDisplay: 'narrowSymbol' }).format(
    0,
  );
  // Where a currency has three decimals, 1,250 may mean one and a quarter.
  const isAmbiguous = digits === 3 && fraction === '' && /^\d+,\d+$/.test(grouped);
  if (fraction.length > Math.min(digits, scale || digits) || isAmbiguous || !own.includes(symbol)) return undefined;
  const whole = grouped.replaceAll(',', '');
  if (scale === 0) return `${sign}${BigInt(whole)}${fraction && `.${fraction}`}`;
  return String(BigInt(`${sign}${whole}${fraction.padEnd(scale, '0')}`));
}

export function amountAdvice({ currency }: Denomination): string {
  const digits = minorDigits(currency);
  if (digits === 0) return `Enter a whole amount in ${currency}, such as 1250.`;
  return `Enter an amount in ${currency} with a point before its ${digits} decimals, such as 1250.${'0'.repeat(digits)}.`;
}

/** `moneyOf` gives no amount that is finer. */
const FINEST = 20;

/** An amount as a whole number, so that amounts can be added and compared exactly. */
export function exactUnits(amount: string): bigint {
  const { negative, digits, exponent } = decimalOf(amount);
  return BigInt(`${negative ? '-' : ''}${digits || '0'}`) * 10n ** (exponent + BigInt(FINEST));
}

export function formatUnits(units: bigint, currency: string): string {
  return formatFor(currency).format(`${units}e-${FINEST}` as Intl.StringNumericLiteral);
}

const ungrouped = new Intl.NumberFormat('en-US', { useGrouping: false, maximumFractionDigits: FINEST });

/** `2400.5`, for a spreadsheet. */
export function plainAmount(amount: string): string {
  return ungrouped.format(amount as Intl.StringNumericLiteral);
}

/** The sum in each currency, as people read it. Amounts are in major units. */
export function totalsOf(amounts: readonly Pick<Money, 'amount' | 'currency'>[]): string[] {
  const totals = new Map<string, bigint>();
  for (const { currency, amount } of amounts) totals.set(currency, (totals.get(currency) ?? 0n) + exactUnits(amount));
  return Array.from(totals, ([currency, units]) => formatUnits(units, currency));
}
