/**
 * Refuses an import that goes against the arrows of `docs/architecture.md`, a cycle between files or between folders, and
 * a feature that reads stored payloads by itself. Imports of types count too. Tests and fixtures are exempt.
 */
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

const SHARED = ['lib/api', 'lib/domain', 'lib/json'];

/** What each room may import, besides itself. The first room whose path fits a file is its own. */
const ARROWS = {
  app: ['components', 'lib/client', 'lib/server', ...SHARED],
  components: ['lib/client', ...SHARED],
  examples: ['lib/sdk', ...SHARED],
  'lib/cli': ['examples', 'lib/server', 'lib/sdk', ...SHARED],
  'lib/client': SHARED,
  'lib/sdk': SHARED,
  'lib/server/features': ['lib/server/visibility', 'lib/server/ledger', 'lib/server/platform', ...SHARED],
  'lib/server/visibility': ['lib/server/ledger', 'lib/server/platform', ...SHARED],
  'lib/server/ledger': ['lib/server/platform', ...SHARED],
  'lib/server/platform': SHARED,
  'lib/server': SHARED,
  'lib/api': ['lib/domain', 'lib/json'],
  'lib/domain': ['lib/json'],
  'lib/json': [],
};

/** A feature that imports this module, or names one of these columns in a query, could show a person what is masked. */
const RAW_READERS = 'lib/server/ledger/read-log.ts';
const PAYLOAD_COLUMN =
  /\b(?:events\.envelope|runs\.head)\b|\b(?:select|returning)\b[^`';]*?(?<![(\w])(?:envelope|head)\b/;

/** These act on payloads as they were stored, and show them to nobody but the agent that recorded them. */
const MAY_READ_PAYLOADS = [
  'lib/server/features/driving/',
  'lib/server/features/erasure/',
  'lib/server/features/cases/decide-hold.ts',
  'lib/server/features/cases/fork-run.ts',
];

const isWithin = (path, room) => path === room || path.startsWith(`${room}/`);

/** @param {string} folder @returns {string[]} */
function sourcesIn(folder) {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    if (name.startsWith('.')) return [];
    if (statSync(path).isDirectory()) return sourcesIn(path);
    return /\.tsx?$/.test(name) && !/\.(test|fixture)\./.test(name) ? path : [];
  });
}

/** @param {string} file @param {string} text @returns {string[]} */
function importsOf(file, text) {
  return [...text.matchAll(/(?:from|import)\s*\(?'((?:@|\.\.?)\/[^']+)'/g)].flatMap(([, given]) => {
    const path = given.startsWith('@/') ? given.slice(2) : join(dirname(file), given);
    return [`${path}.ts`, `${path}.tsx`, `${path}/index.ts`].find(existsSync) ?? [];
  });
}

/** The two files or folders, side by side in one folder, that an import joins. @returns {[string, string]} */
function siblingsJoinedBy(from, to) {
  const [left, right] = [from.split('/'), to.split('/')];
  const depth = left.findIndex((part, at) => part !== right[at]) + 1;
  return [left.slice(0, depth).join('/'), right.slice(0, depth).join('/')];
}

/** Each cycle that a depth-first walk meets, as the imports that make it. @param {Map<string, Map<string, string>>} graph */
function cyclesIn(graph) {
  const [cycles, done] = [[], new Set()];
  function visit(node, path) {
    const at = path.indexOf(node);
    if (at >= 0) cycles.push(path.slice(at).map((from, nth, loop) => graph.get(from).get(loop[nth + 1] ?? node)));
    if (at >= 0 || done.has(node)) return;
    for (const next of graph.get(node)?.keys() ?? []) visit(next, [...path, node]);
    done.add(node);
  }
  for (const node of graph.keys()) visit(node, []);
  return cycles;
}

/** @param {Map<string, string>} sources Each file's text, by its path from the root. @returns {string[]} */
export function importProblems(sources) {
  const problems = [];
  const graph = new Map();
  for (const [file, text] of sources) {
    const imports = importsOf(file, text);
    const room = Object.keys(ARROWS).find((one) => isWithin(file, one));
    for (const imported of imports) {
      if (![room, ...ARROWS[room]].some((one) => isWithin(imported, one))) {
        problems.push(`${file} imports ${imported}, which goes against the arrows in docs/architecture.md.`);
        continue;
      }
      const [from, to] = siblingsJoinedBy(file, imported);
      graph.set(from, (graph.get(from) ?? new Map()).set(to, `${file} -> ${imported}`));
    }
    const guarded = room === 'lib/server/features' && !MAY_READ_PAYLOADS.some((path) => file.startsWith(path));
    if (guarded && (imports.includes(RAW_READERS) || PAYLOAD_COLUMN.test(text))) {
      problems.push(`${file} reads stored payloads by itself. Read them through lib/server/visibility.`);
    }
  }
  return [...problems, ...cyclesIn(graph).map((cycle) => `These imports make a cycle:\n  ${cycle.join('\n  ')}`)];
}

if (import.meta.filename === process.argv[1]) {
  const files = ['app', 'components', 'examples', 'lib'].flatMap(sourcesIn);
  const problems = importProblems(new Map(files.map((file) => [file, readFileSync(file, 'utf8')])));
  for (const problem of problems) console.error(problem);
  process.exitCode = problems.length > 0 ? 1 : 0;
}
