/** Workflows and loops, killed for real, with their effects counted outside the log. */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Client } from '@/lib/sdk/client';
import { startWorker } from '@/lib/sdk/workflow';
import { caseOf, inboxOf } from '@/test/payments';
import { startProxy } from '@/test/proxy';
import { endProcess, runCli } from '@/test/server';
import { scratchDir, THOROUGH } from '@/test/store';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { crashingApp } from './crashing-app';

const server = useServer('postgres', { leaseTtl: 0.1 });
const { get, log, children } = harness(server);
/** Inside the package, where the sandbox's own file can be found. */
const BUNDLE = 'dist/test/crashing-app.js';
const journal = join(scratchDir(), 'journal');
const effects = () => readFileSync(journal, 'utf8').split('\n').filter(Boolean);
const patiently = { interval: 20, timeout: 15_000 };
let proxy, app;

beforeAll(async () => {
  await build({
    entryPoints: ['test/agents/crashing-app.ts'],
    outfile: BUNDLE,
    bundle: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
  });
  proxy = await startProxy(server.url);
  app = crashingApp(journal, new Client({ url: server.url, token: server.token }));
});
afterAll(() => proxy.close());

function start(name, hangs?) {
  writeFileSync(journal, '');
  const id = randomUUID();
  const env = {
    DRYDOCK_URL: proxy.url,
    DRYDOCK_TOKEN: server.token,
    CRASHING_APP: JSON.stringify({ journal, name, id, hangs }),
  };
  return { id, child: spawn(process.execPath, [BUNDLE], { env, stdio: 'inherit' }) };
}

const family = async (id) => Promise.all([id, ...(await children(id))].map((one) => get(`/api/runs/${one}`)));
const lapsed = (id) =>
  expect.poll(async () => (await family(id)).map(({ state }) => state), patiently).not.toContain('in_flight');

test.each(['agent_loop', ...(THOROUGH ? ['research', 'research_auto', 'dice', 'loop_with_goto', 'self_refine'] : [])])(
  '%s, killed after each append in turn, ends as if it had not been',
  { timeout: 120_000 },
  async (name) => {
    const { run: _id, ...whole } = await app.run(app.registry.workflows.get(name), { topic: 'x' });
    for (let nth = 1; ; nth++) {
      const { id, child } = start(name);
      let seen = 0;
      proxy.hooks.after = (path) =>
        /lease|events|intent|completion/.test(path) && ++seen >= nth && child.kill('SIGKILL');
      if ((await once(child, 'exit'))[1] !== 'SIGKILL') {
        expect(nth).toBeGreaterThan(10);
        return;
      }
      await lapsed(id);
      const logs = await Promise.all([id, ...(await children(id))].map((one) => log(one).catch(() => [])));
      const completed = logs.flatMap((events) =>
        events.flatMap((event, at) =>
          event.tool && events[at + 1]
            ? `search ${event.input.query}`
            : event.kind === 'ModelCallCompleted'
              ? 'author'
              : [],
        ),
      );
      const outcome = await app.resume(id);
      expect(outcome).toMatchObject(name === 'dice' ? { status: 'completed' } : JSON.parse(JSON.stringify(whole)));
      for (const effect of completed) expect(effects().filter((one) => one === effect)).toHaveLength(1);
    }
  },
);

async function killOnce(name, hangs, count) {
  proxy.hooks.after = undefined;
  const { id, child } = start(name, hangs);
  await expect.poll(() => effects().length, patiently).toBe(count);
  await endProcess(child, 'SIGKILL');
  await lapsed(id);
  return id;
}

const ended = async (id) => {
  await expect.poll(async () => (await get(`/api/runs/${id}`)).status, patiently).toBe('completed');
  return (await log(id)).at(-1);
};
const sends = (count) => Array.from({ length: count }, (_, at) => `send ${at + 1}`);

test('of six writes, two done, three pending and one unstarted: once all are resolved a worker makes only the last', async () => {
  const id = await killOnce('six', [3, 4, 5], 5);
  const worker = await startWorker(app);
  await expect
    .poll(async () => (await family(id)).map(({ state }) => state), patiently)
    .toEqual(['waiting', 'closed', 'closed', 'parked', 'parked', 'parked']);
  expect(await inboxOf(server, id)).toEqual([]);
  for (const child of (await children(id)).slice(2)) {
    expect(effects()).toHaveLength(5);
    await caseOf(server, child, 1).confirm({ receipt: `by hand ${(await log(child))[1].input.n}` });
  }
  expect((await ended(id)).output.map(({ receipt }) => receipt)).toEqual([
    'r1',
    'r2',
    'by hand 3',
    'by hand 4',
    'by hand 5',
    'r6',
  ]);
  expect(effects().sort()).toEqual(sends(6));
  await worker.stop();
});

test('a loop killed in cycle 3 goes on in cycle 3; a fork lists each write that it repeats, and a worker continues it', async () => {
  const id = await killOnce('five', [3], 3);
  const worker = await startWorker(app);
  await caseOf(server, id, 10).confirm({ receipt: 'r3' });
  expect([(await ended(id)).drydock.state.cycles, effects()]).toEqual([{ pay: 5 }, sends(5)]);

  const fork = (...args) =>
    runCli(['fork', id, '--seq', '14', ...args], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  expect(await fork('--acknowledge', '14')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/--acknowledge 14 .*\n--acknowledge 18 /),
  });
  expect((await caseOf(server, id, 14).act('fork', { result: '{"receipt":"other"}' })).json.error.code).toBe(
    'write_replay_hazard',
  );
  expect((await fork('--result', '{"receipt":4}', '--acknowledge', '18')).stderr).toMatch('$.receipt');
  const { run } = JSON.parse((await fork('--result', '{"receipt":"other"}', '--acknowledge', '18', '--json')).stdout);
  await ended(run);
  expect([effects(), (await log(run))[15].output]).toEqual([[...sends(5), 'send 5'], { receipt: 'other' }]);
  await worker.stop();
});

test('a fork can replace one branch’s result, and lists the writes in branches', async () => {
  writeFileSync(journal, '');
  const { run: id } = await app.run(app.registry.workflows.get('six'));
  const joined = (await log(id)).findLastIndex(({ kind }) => kind === 'MapIterationJoined');
  expect((await get(`/api/runs/${id}/cases/1/fork`)).writes).toHaveLength(6);
  const { run } = (await caseOf(server, id, joined).act('fork', { result: '"replaced"' })).json;
  expect([(await app.resume(run)).output.filter((one) => one === 'replaced').length, effects().length]).toEqual([1, 6]);
});
