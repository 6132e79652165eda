/** TOML as JSON text. TOML tells `1` from `1.0`, and so does the protocol. */
import { parse } from 'smol-toml';
import { printJson, verbatim } from './print';

function keepNumbers(value: unknown): unknown {
  if (typeof value === 'bigint') return verbatim(String(value));
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) throw new Error('inf and nan have no JSON form');
    return verbatim(String(value).replace(/^-?\d+$/, '$&.0'));
  }
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(keepNumbers);
  if (typeof value !== 'object' || value === null) return value;
  return new Map(Object.entries(value).map(([key, item]) => [key, keepNumbers(item)]));
}

export function tomlToJson(bytes: Uint8Array): string {
  return printJson(
    keepNumbers(parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes), { integersAsBigInt: true })),
  );
}
