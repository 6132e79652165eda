/**
 * Canonical text: no white space, keys sorted by code point, one spelling per string. It is Salvor's form wherever
 * that is lossless, so keys agree with Salvor's, yet two different values never share a text.
 */
import { decimalOf, exactValue, isIntegerLiteral } from './number';
import type { Json } from './value';

/** UTF-16 order, corrected so that surrogate pairs sort above U+E000..U+FFFF. */
function byCodePoint(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

/** A float as Rust's serde_json prints it, but from the digits as written, so none is lost to a double. */
function canonicalNumber(text: string): string {
  if (isIntegerLiteral(text)) return text;
  const { digits, exponent } = decimalOf(text);
  const sign = text.startsWith('-') ? '-' : '';
  if (!digits) return `${sign}0.0`;
  const power = exponent + BigInt(digits.length - 1);
  if (power < -5n || power > 15n) {
    return `${sign}${digits[0]}${digits.length > 1 ? `.${digits.slice(1)}` : ''}e${power < 0n ? '' : '+'}${power}`;
  }
  const whole = Number(power) + 1;
  if (whole <= 0) return `${sign}0.${'0'.repeat(-whole)}${digits}`;
  return `${sign}${digits.slice(0, whole).padEnd(whole, '0')}.${digits.slice(whole) || '0'}`;
}

function print(value: Json, spell: (number: string) => string): string {
  switch (value.type) {
    case 'object': {
      const members = [...value.members].sort(([a], [b]) => byCodePoint(a, b));
      return `{${members.map(([key, item]) => `${JSON.stringify(key)}:${print(item, spell)}`).join(',')}}`;
    }
    case 'array':
      return `[${value.items.map((item) => print(item, spell)).join(',')}]`;
    case 'string':
      return JSON.stringify(value.value);
    case 'number':
      return spell(value.text);
    default:
      return value.text;
  }
}

export function canonicalJson(value: Json): string {
  return print(value, canonicalNumber);
}

/** Like `canonicalJson`, but `10` and `10.0` give the same text. */
export function valueForm(value: Json): string {
  return print(value, exactValue);
}

const unsignedZero = (text: string): string => canonicalNumber(text).replace(/^-0\.0$/, '0.0');

/** The protocol's equality: key order is ignored, and `1` is not `1.0`. */
export function sameJson(a: Json, b: Json): boolean {
  return a.text === b.text || print(a, unsignedZero) === print(b, unsignedZero);
}

/** Equality with numbers compared by exact decimal value. */
export function sameValue(a: Json, b: Json): boolean {
  return a.text === b.text || valueForm(a) === valueForm(b);
}
