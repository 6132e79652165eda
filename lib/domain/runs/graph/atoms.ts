/** Breaks payloads into the values that can be followed from step to step. What is hidden never matches anything. */
import { ERASED } from '@/lib/domain/log/event-content';
import { MASKED } from '@/lib/domain/visibility/masking';
import { hashJson } from '@/lib/json/hash';
import { decimalOf } from '@/lib/json/number';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { childPath } from '@/lib/json/path';
import type { Json } from '@/lib/json/value';

/** A stretch of an input or an output, and its path there. */
export type Part = [path: string, value: Json];

export const TRUNCATED = '__truncated__';
/** Characters of one payload that are searched. */
export const SEARCHED = 256 * 1024;

export const isHidden = (text: string): boolean =>
  text.includes(MASKED) || text.includes(ERASED) || text.includes(TRUNCATED);

export function digestOf(value: Json | undefined): string | undefined {
  return value && !isHidden(value.text) ? hashJson(value) : undefined;
}

/** The object or array that a string holds as JSON, or else the value itself. */
export function opened(value: Json): Json {
  if (value.type !== 'string' || value.value.length > SEARCHED || !/^\s*[[{]/.test(value.value)) return value;
  const inner = tryParseJson(value.value, 64);
  return inner instanceof JsonError ? value : inner;
}

/** Calls `visit` on `value` and on everything in it, except inside what `visit` answers false to. */
export function walk(path: string, given: Json, visit: (path: string, value: Json) => boolean): void {
  const value = opened(given);
  if (!visit(path, value)) return;
  if (value.type === 'object') for (const [key, item] of value.members) walk(childPath(path, key), item, visit);
  else if (value.type === 'array')
    for (const [at, item] of value.items.entries()) walk(childPath(path, at), item, visit);
}

/** `4217`, `4217.0` and `4.217e3` give one text, and no digit is rounded away. */
function shortestDecimal(text: string): string {
  if (!/[.eE]/.test(text)) return text;
  const { negative, digits, exponent } = decimalOf(text);
  const power = Number(exponent);
  if (Math.abs(power) > 400) return text;
  const padded = power >= 0 ? digits + '0'.repeat(power) : digits.padStart(1 - power, '0');
  return (negative ? '-' : '') + (power >= 0 ? padded || '0' : `${padded.slice(0, power)}.${padded.slice(power)}`);
}

/** A string or a number as it is compared, so that `4217` equals `"4217"`. */
export function leafText(value: Json): string | undefined {
  return value.type === 'number'
    ? shortestDecimal(value.text)
    : value.type === 'string'
      ? value.value.trim()
      : undefined;
}

/** Each string and number. Gives false if some of the payload was past the limit. */
export function eachLeaf(parts: readonly Part[], visit: (path: string, text: string) => void): boolean {
  let left = SEARCHED;
  for (const [root, part] of parts) {
    walk(root, part, (path, value) => {
      if (left < 0) return false;
      const text = leafText(value);
      // A value that the limit cuts must not match as a shorter one.
      if (text)
        visit(path, text.length > left ? `${text.slice(0, text.lastIndexOf(' ', left) + 1)}${TRUNCATED}` : text);
      left -= (text?.length ?? 0) + 1;
      return true;
    });
  }
  return left >= 0;
}

const TOKEN = /[\p{L}\p{N}](?:[\p{L}\p{N}_@./:+-]*[\p{L}\p{N}])?/gu;

export function tokensOf(text: string): string[] {
  // What is left of a word beside a mask is not that word.
  const shown = text.includes(MASKED)
    ? text
        .split(/\s+/)
        .filter((word) => !word.includes(MASKED))
        .join(' ')
    : text;
  return shown.match(TOKEN) ?? [];
}

export type Strength = 'strong' | 'weak' | undefined;

function numberStrength(text: string): Strength {
  const digits = text.replace('.', '').replace(/^0+/, '');
  const isYear = /^(19\d\d|20\d\d|2100)$/.test(text);
  return digits.length >= 4 && digits.replaceAll('0', '').length >= 2 && !isYear ? 'weak' : undefined;
}

function tokenStrength(token: string): Strength {
  if (token.length < 4) return undefined;
  if (/^\d{4}-\d\d-\d\d(?:$|T\d\d:\d\d)/.test(token)) return token.length > 10 ? 'weak' : undefined;
  if (/^\d+(?:\.\d+)?$/.test(token)) return numberStrength(token);
  if (/^[^@]+@[^@.]+\.[^@]+$|^[a-z][a-z\d+.-]*:\/\/./i.test(token)) return 'strong';
  if (token.length < 5 || !/\d/.test(token) || !/\p{L}/u.test(token)) return undefined;
  return token.length >= 8 ? 'strong' : 'weak';
}

function phraseStrength(text: string): Strength {
  if (text.length < 12 || !/\s/.test(text) || isHidden(text)) return undefined;
  const distinct = new Set<string>();
  for (const character of text) if (distinct.add(character).size >= 8) return text.length >= 32 ? 'strong' : 'weak';
  return undefined;
}

/** The atoms of one leaf that are distinctive enough to follow. */
export function eachAtom(text: string, visit: (atom: string, strength: 'strong' | 'weak') => void): void {
  if (text.length < 4) return;
  for (const token of tokensOf(text)) {
    const strength = tokenStrength(token);
    if (strength) visit(token, strength);
  }
  const whole = phraseStrength(text);
  if (whole) visit(text, whole);
}
