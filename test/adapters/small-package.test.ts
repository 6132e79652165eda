/** Each example, from the packed SDK alone: killed in the middle of its refund, confirmed, and continued. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test, vi } from 'vitest';
import { caseOf } from '@/test/payments';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const server = useServer('postgres', { leaseTtl: 2 });
const cwd = scratchDir();
const run = async (command, args, at = cwd) => (await promisify(execFile)(command, args, { cwd: at })).stdout;
const { peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
let installedKilobytes: number;

beforeAll(async () => {
  const tarball = (await run('node', ['scripts/pack-sdk.mjs', '--pack-destination', cwd], '.')).trim();
  cpSync('examples/adapters', cwd, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{"type":"module"}');
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', `drydock@file:${tarball}`]);
  installedKilobytes = Number.parseInt(await run('du', ['-sk', 'node_modules']), 10);
  // The frameworks are the application's own.
  for (const name of Object.keys(peerDependencies)) {
    mkdirSync(dirname(join(cwd, 'node_modules', name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(cwd, 'node_modules', name));
  }
}, 180_000);

test('it installs under 15 MB, with no server', () => {
  expect(installedKilobytes * 1024).toBeLessThan(15_000_000);
  expect(['next', '@electric-sql'].filter((name) => existsSync(join(cwd, 'node_modules', name)))).toEqual([]);
});

test('every entry point loads and has its types, and a script finds its sandbox', async () => {
  const entries = ['', '/agent', '/workflow', '/langchain', '/ai', '/openai-agents'];
  const imports = entries.map(
    (entry, at) => `import * as e${at} from 'drydock${entry}';\n// @ts-expect-error\ne${at}.absent;\n`,
  );
  const client = `new e0.Client(${JSON.stringify({ url: server.url, token: server.token })})`;
  const script = `console.log(JSON.stringify(await e2.createApp({ client: ${client} }).runScript('await tools.output({ result: 6 * 7 })')));`;
  writeFileSync(join(cwd, 'entries.ts'), imports.join('') + script);
  await run(resolve('node_modules/.bin/tsc'), ['entries.ts', '--strict', '--skipLibCheck', '--module', 'nodenext']);
  expect(JSON.parse(await run('node', ['entries.js']))).toMatchObject({ status: 'completed', output: 42 });
});

test.concurrent.each([
  ['guard', 'ORD-1'],
  ['langchain', 'ORD-2'],
  ['ai', 'ORD-3'],
  ['openai-agents', 'ORD-4'],
])('the %s example pays once', async (example, order) => {
  const env = { ...process.env, DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token };
  const start = (args, more) =>
    spawn('node', [`${example}.mjs`, ...args], { cwd, env: { ...env, ...more }, stdio: [0, 'pipe', 2] });
  const payments = () =>
    readFileSync(join(cwd, 'ledger.jsonl'), 'utf8')
      .split('\n')
      .filter((line) => line.includes(order));

  expect(await once(start([], { CRASH: '1' }), 'exit')).toEqual([null, 'SIGKILL']);
  const { runId, seq } = await vi.waitUntil(async () => {
    const { groups } = (await server.request('GET', '/api/inbox')).json;
    return groups.find(({ group }) => group === 'parked')?.items.find(({ summary }) => summary.includes(order));
  }, 20_000);
  expect((await caseOf(server, runId, seq).confirm({ refund_id: 're_confirmed' })).status).toBe(200);

  const again = start(['worker']);
  const [printed] = await once(again.stdout, 'data').finally(() => again.kill());
  expect([String(printed), payments().length]).toEqual([expect.stringContaining('re_confirmed'), 1]);
});
