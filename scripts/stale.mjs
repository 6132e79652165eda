/** Brings a checkout up to date: dependencies, the server bundle and the pages, each only if its inputs changed. */
import { execFileSync, execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { quickSpreads } from './quick-spreads.mjs';

const ROOT = join(import.meta.dirname, '..');

/** The examples that `npm run example` can run. */
export const EXAMPLES = readdirSync(join(ROOT, 'examples')).filter((name) =>
  existsSync(join(ROOT, 'examples', name, 'main.ts')),
);

/** Leaves out tests, and what running an example leaves behind. @param {string} path @returns {string[]} */
function sourcesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => !/^\.|\.(test|fixture)\.|\.jsonl$|^__pycache__$/.test(name));
  return names.sort().flatMap((name) => sourcesIn(join(path, name)));
}

/** @param {string[]} inputs @returns {string} */
function fingerprint(inputs) {
  const hash = createHash('sha256');
  for (const input of inputs.map((name) => join(ROOT, name)).filter(existsSync)) {
    for (const path of sourcesIn(input)) hash.update(path).update(readFileSync(path));
  }
  return hash.digest('hex');
}

/** @param {string} output @param {string[]} inputs @param {() => unknown} make @returns {Promise<void>} */
async function refresh(output, inputs, make) {
  const stamp = join(ROOT, output, '.inputs');
  const current = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === current) return;
  rmSync(stamp, { force: true });
  mkdirSync(join(ROOT, output), { recursive: true });
  await make();
  writeFileSync(stamp, current);
}

/**
 * Output goes to standard error unless told, because a command's own output may be piped. On Windows npm is a batch
 * file, which only a shell can run.
 * @param {string[]} args @param {import('node:child_process').ExecSyncOptions} [options] @returns {void}
 */
export function npm(args, options) {
  const all = { cwd: ROOT, stdio: ['ignore', 2, 2], env: { ...process.env, NEXT_TELEMETRY_DISABLED: '1' }, ...options };
  if (process.platform === 'win32') execSync(`npm ${args.map((arg) => `"${arg}"`).join(' ')}`, all);
  else execFileSync('npm', args, all);
}

/** Without scripts, since `prepare` would come back here. @returns {Promise<void>} */
export function install() {
  return refresh('node_modules', ['package-lock.json'], () =>
    npm(['install', '--include=dev', '--no-save', '--ignore-scripts', '--no-audit', '--no-fund']),
  );
}

const SDK_ENTRIES = {
  index: 'lib/sdk/index.ts',
  langchain: 'lib/sdk/langchain/index.ts',
  ai: 'lib/sdk/ai/index.ts',
  'openai-agents': 'lib/sdk/openai-agents/index.ts',
  agent: 'lib/sdk/agent/index.ts',
  workflow: 'lib/sdk/workflow/index.ts',
  'sandbox-worker': 'lib/sdk/workflow/sandbox-worker.ts',
};

/** The SDK shares the application's zod, and QuickJS finds its own files. Its other libraries are bundled, and so are small. */
export const SDK_DEPENDENCIES = ['zod', 'quickjs-emscripten-core', '@jitl/quickjs-wasmfile-release-sync'];

/** Of the packages that these bundled files come from. @param {string[]} files @returns {string} */
function licencesOf(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const licences = [...folders].sort().flatMap((folder) =>
    readdirSync(join(ROOT, folder))
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${folder.replace(/^.*node_modules\//, '')}\n\n${readFileSync(join(ROOT, folder, name), 'utf8')}`),
  );
  return licences.join('\n\n');
}

/** @returns {Promise<void>} */
export async function buildServer() {
  await install();
  await refresh(
    'dist/empty-cluster',
    ['scripts/empty-cluster.mjs', 'node_modules/@electric-sql/pglite/package.json'],
    () =>
      execFileSync(process.execPath, ['scripts/empty-cluster.mjs', 'dist/empty-cluster/cluster.tar.gz'], { cwd: ROOT }),
  );
  await refresh('dist', ['lib', 'examples', 'scripts', 'package-lock.json'], async () => {
    const { build } = await import('esbuild');
    for (const name of readdirSync(join(ROOT, 'dist'))) if (name.endsWith('.js')) rmSync(join(ROOT, 'dist', name));
    const shared = {
      absWorkingDir: ROOT,
      bundle: true,
      splitting: true,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      plugins: [quickSpreads],
      banner: {
        js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
      },
    };
    await build({
      ...shared,
      entryPoints: {
        cli: 'lib/cli/main.ts',
        'embedded-worker': 'lib/server/platform/db/embedded/worker.ts',
        ...Object.fromEntries(EXAMPLES.map((name) => [`example-${name}`, `examples/${name}/main.ts`])),
      },
      outdir: 'dist',
      mainFields: ['module', 'main'],
      // These find their own files at run time. The rest is bundled, since one file loads faster than thousands.
      external: ['next', '@electric-sql/pglite', 'fs-native-extensions', 'node-sqlite3-wasm', 'pino'],
    });
    rmSync(join(ROOT, 'dist', 'sdk'), { recursive: true, force: true });
    const { peerDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    const external = [...SDK_DEPENDENCIES, ...Object.keys(peerDependencies)];
    const { metafile } = await build({
      ...shared,
      entryPoints: SDK_ENTRIES,
      outdir: 'dist/sdk',
      external,
      metafile: true,
    });
    writeFileSync(join(ROOT, 'dist', 'sdk', 'LICENSES.txt'), licencesOf(Object.keys(metafile.inputs)));
  });
}

const PAGE_INPUTS = [
  'app',
  'scripts/stale.mjs',
  'components',
  'public',
  'next.config.mjs',
  'postcss.config.mjs',
  'package-lock.json',
];
const PAGE_LIBRARIES = ['lib/client', 'lib/api', 'lib/domain', 'lib/json', 'lib/server/platform/http/in-process.ts'];

/** @returns {Promise<void>} */
export async function buildPages() {
  await install();
  await refresh('.next', [...PAGE_INPUTS, ...PAGE_LIBRARIES], () => {
    npm(['exec', '--', 'next', 'build']);
    for (const path of sourcesIn(join(ROOT, '.next', 'static')).filter((name) => /\.(js|css)$/.test(name))) {
      writeFileSync(`${path}.br`, brotliCompressSync(readFileSync(path)));
      writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 9 }));
    }
  });
}
