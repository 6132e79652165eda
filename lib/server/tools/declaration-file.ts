/** Tool declarations from the operator's TOML files. A file that is wrong in any way stops the server from starting. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { tomlToJson } from '@/lib/json/toml';
import { type Tool, toolFrom } from './tool';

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
  return files.map((file) => naming(file, () => toolFrom(tomlToJson(readFileSync(file)))));
}
