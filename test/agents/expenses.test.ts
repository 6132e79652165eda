/** The expense example, killed for real at every point where it could be, with its Python server's ledger as the witness. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { preparePython } from '@/examples/expenses/python';
import { clerk, serveModel } from '@/examples/expenses/scripted-model';
import { resumeAgent } from '@/lib/sdk/agent';
import { Client } from '@/lib/sdk/client';
import { caseOf } from '@/test/payments';
import { freePort } from '@/test/postgres';
import { startProxy } from '@/test/proxy';
import { CLI, endProcess, runCli } from '@/test/server';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const server = useServer('postgres', { leaseTtl: 0.1 });
const [AGENT, INPUT] = ['examples/expenses/agent.toml', '@examples/expenses/input.json'];
const ledger = join(scratchDir(), 'ledger.jsonl');
const lines = () => (existsSync(ledger) ? readFileSync(ledger, 'utf8').trimEnd().split('\n') : []);
const overHttp = join(scratchDir(), 'agent.toml');
let python, model, toDrydock, toTools;
let asked = [];

beforeAll(async () => {
  const port = await freePort();
  python = spawn(preparePython(), ['examples/expenses/server.py', `${port}`], {
    env: { EXPENSES_LEDGER: ledger },
    stdio: 'ignore',
  });
  model = await serveModel(0, (messages) => asked.push(messages.length) && clerk(messages));
  vi.stubEnv('EXPENSES_MODEL_URL', model.url);
  [toDrydock, toTools] = await Promise.all([startProxy(server.url), startProxy(`http://127.0.0.1:${port}`)]);
  writeFileSync(
    overHttp,
    readFileSync(AGENT, 'utf8').replace(/^command = .*\nargs = .*/m, `url = "${toTools.url}/mcp"`),
  );
  await vi.waitFor(() => fetch(`http://127.0.0.1:${port}`), { timeout: 30_000 });
});
afterAll(async () => {
  for (const part of [model, toDrydock, toTools]) part.close();
  await endProcess(python, 'SIGKILL');
});

const environment = () => ({
  DRYDOCK_URL: server.url,
  DRYDOCK_TOKEN: server.token,
  EXPENSES_MODEL_URL: model.url,
  EXPENSES_LEDGER: ledger,
});
/** Taking the lease appends the head. */
const isAppend = (path) => /\/lease$|events|intent|completion/.test(path);
const isWrite = (_path, body) => body.includes('"name":"add_expense"');

/** Runs the agent, and kills it at the nth request that `counts`. Gives the run's id once its lease has lapsed. */
async function killAt(proxy, moment, counts, nth, agent = overHttp) {
  rmSync(ledger, { force: true });
  asked = [];
  const child = spawn(process.execPath, [CLI, 'run', '--agent', agent, '--input', INPUT], {
    env: { ...environment(), DRYDOCK_URL: toDrydock.url },
    stdio: 'ignore',
  });
  let seen = 0;
  proxy.hooks[moment] = (path, body) => counts(path, body) && ++seen === nth && child.kill('SIGKILL');
  const [, signal] = await once(child, 'exit');
  delete proxy.hooks[moment];
  if (signal !== 'SIGKILL') return undefined;
  const newest = async () => (await server.request('GET', '/api/runs')).json.runs[0];
  await expect.poll(async () => (await newest()).state, { interval: 20, timeout: 10_000 }).not.toBe('in_flight');
  return (await newest()).id;
}

/** Resumes to the end, as an honest operator would. Says whether it had to be resolved. */
async function finish(id) {
  const resume = () =>
    resumeAgent(id, { agent: overHttp, client: new Client({ url: server.url, token: server.token }) });
  let verdict;
  const { event } = await resume().catch(async ({ code, facts }) => {
    expect(code).toBe('open_intent');
    verdict = lines().at(-1)?.includes(JSON.parse(facts.input).note) ? 'went_through' : 'try_again';
    await caseOf(server, id, facts.seq).confirm({ content: [{ type: 'text', text: 'Recorded.' }] }, { verdict });
    return resume();
  });
  expect([lines().length, new Set(lines()).size]).toEqual([6, 6]);
  expect(event.payload.output.text).toContain('Food $109.85, Lodging $286.00, Other $8.75, Travel $52.40');
  expect(asked).toEqual([1, 3, 5, 7, 9, 11, 13, 15]);
  return verdict;
}

test('killed after each append in turn, it ends with six lines and repeats no model call', {
  timeout: 300_000,
}, async () => {
  const verdicts = [];
  for (let id; (id = await killAt(toDrydock, 'after', isAppend, verdicts.length + 1)); )
    verdicts.push(await finish(id));
  expect([verdicts.length, verdicts.filter(Boolean)]).toEqual([40, Array(6).fill('try_again')]);
});

test('killed inside each write, it is resolved and never writes twice', { timeout: 120_000 }, async () => {
  for (let write = 1; write <= 6; write++)
    expect(await finish(await killAt(toTools, 'after', isWrite, write))).toBe('went_through');
});

test('over stdio, `resume` shows the open write and exits 1, until `resolve` has settled it', async () => {
  const id = await killAt(toDrydock, 'before', (path) => path.endsWith('tool-completion'), 3, AGENT);
  const drydock = (...args) => runCli(args, environment());
  expect(await drydock('resume', id, '--agent', AGENT)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/needs reconciliation and cannot be resumed automatically.*add_expense.*Taxi/s),
  });
  expect((await drydock('resolve', id, '--output', '{"content":[{"type":"text","text":"Recorded."}]}')).code).toBe(0);
  expect(await drydock('resume', id.slice(0, 8), '--agent', AGENT)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('I added 6 expenses'),
  });
  expect(lines()).toHaveLength(6);
});
