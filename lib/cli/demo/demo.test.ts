import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { ask } from '@/lib/cli/remote';
import { endProcess, launch, runCli } from '@/test/server';
import { scratchDir } from '@/test/store';
import { Person } from './staff';

// The demo is one process with much to do, so a busy machine slows it most.
vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

let demo, remote, temporary;
let output = '';
const startedOn = new Date().getDate();

beforeAll(async () => {
  temporary = scratchDir();
  const env = { TMPDIR: temporary, DATABASE_URL: `${process.env.TEST_POSTGRES_URL}/absent` };
  demo = await launch(['demo', '--port', '0'], env, (text) => {
    output += text;
  });
  remote = { url: demo.url, token: /DRYDOCK_TOKEN=(\S+)/.exec(output)[1] };
});
afterAll(() => endProcess(demo.child, 'SIGKILL'));

const read = async (path) => JSON.parse(await ask(remote, path));
const runs = async () => Object.fromEntries((await read('/api/runs')).runs.map((run) => [run.name, run]));
const patiently = { timeout: 150_000, interval: 200 };

test('has a replay, a next turn, a divergence, a crash, a copied write, a held one and a parked refund', async () => {
  await expect.poll(() => output, patiently).toContain('lamp-flickers went on, replaying 3 of its 5 steps');
  await expect.poll(() => output, patiently).toContain('The expense agent has run');
  await expect.poll(runs, patiently).toMatchObject({
    'chipped-pour-over': { state: 'idle', rows: 6, branches: 0 },
    'jacket-too-small': { branches: 1, divergences: 0 },
    'warped-skillet': { divergences: 1 },
    'blanket-asked-twice': { copies: 1 },
    'kettle-by-email': { state: 'idle', headline: { text: '$33.00 refund for ORD-5150', outcome: 'done' } },
    'kettle-by-chat': { state: 'parked', headline: { text: '$33.00 refund for ORD-5150', outcome: 'held' } },
    'satchel-never-came': { state: 'stalled' },
    'Expense clerk': { state: 'closed', status: 'completed' },
    research: { status: 'completed', lastWords: expect.stringMatching(/^Research brief: heat pumps Overview A heat/) },
    research_auto: { status: 'completed' },
    'sheets-status': { state: 'closed' },
    'cracked-table': { state: 'parked', headline: { text: '$2,400.00 refund for ORD-4400' } },
  });
  expect((await read(`/api/runs/${(await runs())['chipped-pour-over'].id}`)).attempts).toBe(2);
});

test('a month of runs fills the plots, and search finds them', async () => {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const stats = () => read(`/api/run-stats?zone=${encodeURIComponent(zone)}`);
  const agents = async () => (await stats()).agents.map(([name]) => name);
  await expect.poll(agents, patiently).toEqual(expect.arrayContaining(['desk', 'billing', 'supplier_payment']));
  const { total, periods, resolving } = await stats();
  expect(total).toBeGreaterThan(250);
  // If midnight has passed since the demo began, the month no longer fits in a column a day.
  const busy = periods.filter(({ states }) => Object.keys(states).length > 0);
  expect(busy.length).toBeGreaterThanOrEqual(new Date().getDate() === startedOn ? 30 : 5);
  expect(resolving.spread.filter(([, count]) => count === 0)).toEqual([]);

  const refused = { headline: { outcome: 'unsent' } };
  await expect.poll(() => read('/api/runs?q=emailed'), patiently).toMatchObject({ runs: [refused, refused] });
});

test('the auditor finds writes that were settled in each way, in a store that verifies', async () => {
  const auditor = await Person.signIn(remote.url, 'auditor');
  const { items } = JSON.parse(await auditor.ask('/api/audit/register'));
  const ways = items.map(({ outcome, by, approver, exceptions }) =>
    [outcome, by.name, approver?.name ?? [], exceptions].flat().join(', '),
  );
  expect(new Set(ways)).toEqual(
    new Set([
      'went_through, Demo operator',
      'went_through, Demo operator, corrected',
      'went_through, Demo operator, Demo admin',
      'went_through, The provider’s lookup, by_provider',
      'did_not_happen, Demo operator',
    ]),
  );
  const verified = await runCli(['verify'], { DRYDOCK_URL: remote.url, DRYDOCK_TOKEN: remote.token });
  expect(verified).toMatchObject({ code: 0, stdout: expect.stringMatching(/intact/i) });
  expect(output).not.toContain('"level":');
});

test('the outage is cleared after two reviews, and its workflow goes on', async () => {
  const offers = async () => (await read('/api/inbox')).offers.map(({ kind, count }) => `${count} ${kind}`);
  await expect.poll(offers, patiently).toEqual(['30 found', '30 not_found']);
  for (const kind of ['found', 'not_found']) {
    const { items } = await read(`/api/decisions?kind=${kind}`);
    await ask(remote, '/api/decisions', JSON.stringify({ decisions: items.map(({ decision }) => decision) }));
  }
  const recalls = async () => (await read('/api/runs')).runs.filter(({ name }) => name === 'refund_recall');
  await expect.poll(recalls, patiently).toMatchObject([{ status: 'completed' }, { status: 'completed' }]);
});

test('its statement then has only one exception of each of four kinds', async () => {
  const command = /drydock (reconcile .*)/.exec(output)[1].split(' ');
  const { code, stdout } = await runCli([...command, '--json'], {
    DRYDOCK_URL: remote.url,
    DRYDOCK_TOKEN: remote.token,
  });
  const results = JSON.parse(stdout).exceptions.map(({ result }) => result);
  expect([code, ...results.sort()]).toEqual([
    1,
    'amount_differs',
    'duplicate',
    'missing_at_provider',
    'unknown_to_drydock',
  ]);
});

test('`list` shows its runs, by state', async () => {
  const list = (...args) => runCli(['list', ...args], { DRYDOCK_URL: remote.url, DRYDOCK_TOKEN: remote.token });
  const [, ...rows] = (await list('--state', 'parked')).stdout.trimEnd().split('\n');
  expect(rows).toHaveLength(2);
  expect(rows).toContainEqual(
    expect.stringMatching(/ parked .* cracked-table +\$2,400\.00 refund for ORD-4400 \(open\)$/),
  );
  expect(rows).toContainEqual(
    expect.stringMatching(/ parked .* kettle-by-chat +\$33\.00 refund for ORD-5150 \(held\)$/),
  );
  expect(JSON.parse((await list('--state', 'parked', '--json')).stdout).runs).toHaveLength(2);
  expect(await list('--state', 'waiting')).toEqual({ code: 0, stdout: '', stderr: 'No run is waiting.\n' });
  expect(await list('--state', 'lost')).toMatchObject({ code: 2, stderr: expect.stringContaining('parked') });
});

test('the refund goes on by itself once it is resolved as the on-call guide says', async () => {
  const [, result] = /--output '(.*)'/.exec(readFileSync('docs/guides/on-call.md', 'utf8'));
  const id = JSON.parse(result).refund_id;
  expect(output).toContain(`The provider has it as ${id}.`);
  const env = { DRYDOCK_URL: remote.url, DRYDOCK_TOKEN: remote.token };
  expect(await runCli(['resolve', 'cracked-table', '--output', result], env)).toMatchObject({ code: 0 });
  await expect.poll(() => output, patiently).toMatch(/cracked-table went on, replaying 4 of its 5 steps.*\$2,400\.00/);
});

test('the refund that was asked for twice is held, and its chat goes on once a person has decided', async () => {
  const { items } = (await read('/api/inbox')).groups.find(({ group }) => group === 'held');
  expect(items).toMatchObject([{ runName: 'kettle-by-chat', holdReason: 'repeat' }]);
  const held = `/api/runs/${items[0].runId}/cases/${items[0].seq}`;
  const { headHash, hold } = await read(held);
  expect(hold.resembles.runName).toBe('kettle-by-email');

  const decision = { verdict: 'send', evidence: 'Two kettles.', requestId: randomUUID(), expectedHead: headHash };
  await ask(remote, `${held}/resolve`, JSON.stringify(decision));
  await expect.poll(() => output, patiently).toMatch(/kettle-by-chat went on, .*Refunded \$33\.00 on ORD-5150/);
});

test('one-click sign-in answers only under a loopback name', async () => {
  const statusAs = (host) =>
    new Promise((resolve) =>
      request(`${demo.url}/api/sign-in/demo`, { method: 'POST', headers: { host } }, (answer) =>
        resolve(answer.resume().statusCode),
      ).end('{"role":"admin"}'),
    );
  expect([await statusAs('localhost'), await statusAs('other.example')]).toEqual([204, 403]);
});

test('leaves nothing behind', async () => {
  expect(readdirSync(temporary)).toHaveLength(1);
  await endProcess(demo.child, 'SIGINT');
  expect([demo.child.exitCode, readdirSync(temporary)]).toEqual([0, []]);
});
