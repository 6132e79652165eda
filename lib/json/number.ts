/** Arithmetic-free facts about a JSON number's text. Nothing here rounds. */

/** The value `digits` × 10^`exponent`. `digits` has no leading or trailing zeros, and is empty for zero. */
export interface Decimal {
  negative: boolean;
  digits: string;
  exponent: bigint;
}

export function decimalOf(text: string): Decimal {
  const [, sign, whole = '', fraction = '', power = '0'] =
    /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/.exec(text) ?? [];
  const all = (whole + fraction).replace(/^0+/, '');
  let end = all.length;
  while (all[end - 1] === '0') end--;
  if (end === 0) return { negative: false, digits: '', exponent: 0n };
  const exponent = BigInt(power) + BigInt(all.length - end - fraction.length);
  return { negative: sign === '-', digits: all.slice(0, end), exponent };
}

/** One spelling per value: `10`, `10.0` and `1e1` give the same text. */
export function exactValue(text: string): string {
  const { negative, digits, exponent } = decimalOf(text);
  return `${negative ? '-' : ''}${digits || '0'}e${exponent}`;
}

/** Negative, zero or positive as `left` is below, equal to or above `right`. */
export function compareNumbers(left: string, right: string): number {
  const [a, b] = [decimalOf(left), decimalOf(right)];
  const signOf = ({ negative, digits }: Decimal): number => (negative ? -1 : Math.sign(digits.length));
  const sign = signOf(a);
  if (sign !== signOf(b)) return sign - signOf(b);
  const magnitude = a.exponent + BigInt(a.digits.length) - b.exponent - BigInt(b.digits.length);
  if (magnitude !== 0n) return magnitude > 0n ? sign : -sign;
  if (a.digits === b.digits) return 0;
  return a.digits > b.digits ? sign : -sign;
}

/** Written without a fraction or an exponent. `1.0` is not, and `-0` is a float. */
export function isIntegerLiteral(text: string): boolean {
  return text !== '-0' && !/[.eE]/.test(text);
}

/** Whether `text` is a whole multiple of the positive number `step`. */
export function isMultiple(text: string, step: string): boolean {
  const [value, unit] = [decimalOf(text), decimalOf(step)];
  const shift = value.exponent - unit.exponent;
  if (!value.digits || shift < 0n) return !value.digits;
  const modulus = BigInt(unit.digits);
  let rest = 0n;
  for (const digit of value.digits) rest = (rest * 10n + BigInt(digit)) % modulus;
  // Beyond four zeros per digit of the step, more zeros add no factor of 2 or 5 that it could need.
  const enough = BigInt(unit.digits.length * 4);
  return (rest * 10n ** (shift < enough ? shift : enough)) % modulus === 0n;
}
