/**
 * Refuses an import that goes against the arrows of `docs/architecture.md`, a cycle between files or between folders, and
 * a feature that reads stored payloads by itself. Imports of types count too. Tests and fixtures are exempt.
 */
import { readdirSync, readFileSync } from 'node:fs';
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

/** A feature that calls one of these, or names one of these columns in a query, could show a person what is masked. */
const RAW_READER = /\b(?:readEvent|readResult|readPage|readLog|logPages|storedLogs)\(/;
const PAYLOAD_COLUMN =
  /\b(?:events\.envelope|runs\.head)\b|\b(?:select|returning)\b[^`';]*?(?<![(\w])(?:envelope|head)\b|select\(\)\s*\.from\((?:events|runs)\)/;

/** The features' files that need payloads as they were stored, and why. */
const MAY_READ_PAYLOADS = {
  'driving/': 'an agent replays what it recorded',
  'erasure/': 'it rewrites them, and finds a person in them for an admin',
  'providers/': 'it looks a write up by its true input, and shows an answer only through a mask',
  'cases/decide-hold.ts': 'it copies a result into the log',
  'cases/fork-run.ts': 'it copies a log',
  'cases/case-events.ts': 'an answer is checked against the stored intent, and a case masks each field that it shows',
  'search/indexer.ts': 'it masks them before it indexes them',
  'audit/verify-store.ts': 'it hashes them',
  'audit/export-bundle.ts': 'it ships the hashed bytes, masked unless a reveal is on record',
};

const isWithin = (path, room) => path === room || path.startsWith(`${room}/`);

/** @param {string} folder @returns {string[]} */
function sourcesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => /\.tsx?$/.test(path) && !/\/\.|\.(test|fixture)\./.test(path));
}

/** @param {string} file @param {Map<string, string>} sources @returns {string[]} */
function importsOf(file, sources) {
  return [...sources.get(file).matchAll(/(?:from|import)\s*\(?'((?:@|\.\.?)\/[^']+)'/g)].flatMap(([, given]) => {
    const path = given.startsWith('@/') ? given.slice(2) : join(dirname(file), given);
    return [`${path}.ts`, `${path}.tsx`, `${path}/index.ts`].find((one) => sources.has(one)) ?? [];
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
    const room = Object.keys(ARROWS).find((one) => isWithin(file, one));
    for (const imported of importsOf(file, sources)) {
      // The arrows have no cycle, so only an import within a room can make one.
      if (isWithin(imported, room)) {
        const [from, to] = siblingsJoinedBy(file, imported);
        graph.set(from, (graph.get(from) ?? new Map()).set(to, `${file} -> ${imported}`));
      } else if (!ARROWS[room].some((one) => isWithin(imported, one))) {
        problems.push(`${file} imports ${imported}, which goes against the arrows in docs/architecture.md.`);
      }
    }
    if (text.includes("from '../")) problems.push(`${file} imports from ../. Import from another folder as @/.`);
    // Hashing is pure, and Web Crypto has no synchronous form.
    if (SHARED.includes(room) && /from 'node:(?!crypto')/.test(text)) {
      problems.push(`${file} imports from Node, but it also runs in the browser.`);
    }
    const guarded =
      room === 'lib/server/features' &&
      !Object.keys(MAY_READ_PAYLOADS).some((path) => file.startsWith(`${room}/${path}`));
    if (guarded && (RAW_READER.test(text) || PAYLOAD_COLUMN.test(text))) {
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
