/** Reading what was typed. Whatever is wrong with it is a `Mistyped`, which means that nothing was sent. */
import { readFileSync } from 'node:fs';
import { JsonError, tryParseJson } from '@/lib/json/parse';

export class Mistyped extends Error {
  override readonly name = 'Mistyped';
}

export function readTextFile(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new Mistyped(`cannot read ${path}: ${(error as Error).message}`);
  }
}

/** JSON text, given as it is or as `@file`. Its numbers and escapes stay as written. */
export function jsonArgument(flag: string, given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const value = tryParseJson(given.startsWith('@') ? readTextFile(given.slice(1)) : given);
  if (value instanceof JsonError) throw new Mistyped(`${flag} is not JSON: ${value.message}`);
  return value.text;
}
