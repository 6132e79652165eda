/** Tool declarations from the operator's TOML files. A file that is wrong in any way stops the server from starting. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { printJson, verbatim } from '@/lib/json/print';
import { type Tool, toolFrom } from './tool';

/** TOML tells `1` from `1.0`, and so does the protocol. */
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

/** A TOML file as JSON text. */
export function readToml(path: string): string {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  return printJson(keepNumbers(parse(text, { integersAsBigInt: true })));
}

function naming<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new Error(`cannot load tools from ${path}: ${(error as Error).message}`);
  }
}

function filesIn(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => /^[^.].*\.toml$/i.test(name));
  if (names.length === 0) throw new Error('the folder holds no .toml file');
  return names.sort().map((name) => join(path, name));
}

/** Of two declarations with one name, the later wins. */
export function readDeclarations(paths: readonly string[]): Tool[] {
  const files = paths.flatMap((path) => naming(path, () => filesIn(path)));
  return files.map((file) => naming(file, () => toolFrom(readToml(file))));
}
