/** Tool declarations from the operator's TOML files. A file that is wrong in any way stops the server from starting. */

import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { comparableName, type Tool, toolFrom } from '@/lib/domain/tools/compiled-tool';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { parseJson } from '@/lib/json/parse';
import { tomlToJson } from '@/lib/json/toml';
import { member } from '@/lib/json/value';
import { mistakesIn } from './declaration-checks';

/** No declaration is this long, so a longer file is not opened to see whether it is one. */
const LARGEST_STRAY_BYTES = 1_000_000;

function naming<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new Error(`cannot load tools from ${path}: ${(error as Error).message}`);
  }
}

/**
 * Every file in a folder and its subfolders. Links are followed and hidden names are skipped, so a Kubernetes mount,
 * whose files are links into `..data`, gives each file once.
 */
function filesUnder(folder: string, visited = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort()
    .map((name) => join(folder, name))
    .flatMap((path) => (statSync(path).isDirectory() ? filesUnder(path, visited) : path));
}

/** Whether a file that does not end in `.toml` was meant as a declaration, going by its name or its content. */
function isMisnamed(file: string): boolean {
  if (/\.toml/i.test(basename(file))) return true;
  const stats = statSync(file);
  if (!stats.isFile() || stats.size > LARGEST_STRAY_BYTES) return false;
  return (
    member(
      unlessThrown(() => parseJson(tomlToJson(readFileSync(file)))),
      'effect',
    ) !== undefined
  );
}

function declarationFilesIn(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const isToml = (file: string): boolean => /\.toml$/i.test(file);
  const files = filesUnder(path);
  const misnamed = files.find((file) => !isToml(file) && isMisnamed(file));
  if (misnamed) {
    throw new Error(
      `${misnamed} looks like a declaration, but its name does not end in .toml. Rename it or move it out`,
    );
  }
  if (!files.some(isToml)) throw new Error('the folder holds no .toml file');
  return files.filter(isToml);
}

function readDeclaration(file: string): Tool {
  const tool = toolFrom(tomlToJson(readFileSync(file)));
  const mistakes = mistakesIn(tool).map(({ path, message }) => `${path} ${message}`);
  if (mistakes.length > 0) throw new Error(mistakes.join('; '));
  return tool;
}

export function readDeclarations(paths: readonly string[]): Tool[] {
  const files = paths.flatMap((path) => naming(path, () => declarationFilesIn(path)));
  const declared = new Map<string, { tool: Tool; file: string }>();
  for (const file of files) {
    naming(file, () => {
      const tool = readDeclaration(file);
      const earlier = declared.get(comparableName(tool.name));
      // One file that is reached in two ways is still one declaration.
      if (earlier && realpathSync(earlier.file) !== realpathSync(file)) {
        throw new Error(`$.name is "${tool.name}", and ${earlier.file} declares "${earlier.tool.name}" too`);
      }
      declared.set(comparableName(tool.name), { tool, file });
    });
  }
  return Array.from(declared.values(), ({ tool }) => tool);
}
