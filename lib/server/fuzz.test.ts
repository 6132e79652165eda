/** Whatever is sent gets a result or a refusal with a reason, and whatever was accepted can be read back. */
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cases, damage, oddValue } from '@/lib/json/damage.fixture';
import { withStore } from '@/test/inspect-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { ROUTES } from './routes.fixture';

const server = useServer('postgres', { tools: PAYMENT_TOOLS });
const input = { order: 'ORD-1', cents: 4200 };
const usage = { input_tokens: 9, output_tokens: 1 };
const time = '2027-01-01T00:00:00Z';

function expectClear({ status, json }, what) {
  // Node answers 431 itself, with no body.
  const clear = status < 300 || status === 431 || (status < 500 && json?.error.message.length > 0);
  expect.soft(clear, `${status} for ${`${what}`.slice(0, 500)}`).toBe(true);
}

async function expectListsOpen() {
  for (const path of [
    '/api/runs',
    '/api/inbox',
    '/api/run-stats',
    '/api/audit/register',
    '/api/audit/actions',
    '/v1/runs',
  ]) {
    expect((await server.request('GET', path)).status, path).toBe(200);
  }
}

const event = (run, kind, payload, seq = 1) => ({
  events: [{ run_id: run.id, seq, schema_version: 1, recorded_at: time, event: { kind, payload } }],
});
const appending = (kind, payload) => (run, send) => send('events', event(run, kind, payload));
const settling = (route, more) => async (run, send) => {
  await run.begin('pay_large', input);
  await run.release();
  const { headHash } = await caseOf(server, run.id, 1).view();
  const body = { requestId: randomUUID(), expectedHead: headHash, evidence: 'the bank', reason: 'why', ...more };
  await send(route.replace('ID', run.id), body);
};

/** Each takes a run to where it can send one sound body. */
const SCENES = [
  appending('Suspended', { reason: 'why', input_schema: { type: 'object', required: ['a'] } }),
  appending('SleepStarted', { wake_at: time }),
  appending('RandomObserved', { value: 1 }),
  appending('BudgetExceeded', { budget: { kind: 'steps', limit: 1 }, observed: 2 }),
  appending('NodeEntered', { node: 'one', drydock: { title: 'One' } }),
  appending('RunCompleted', { output: 'done' }),
  appending('RunFailed', { error: 'failed' }),
  (_run, send) => send('client-model-intent', { seq: 1, request_hash: 'a', request_body: { messages: ['hello'] } }),
  (_run, send) => send('client-tool-intent', { seq: 1, tool: 'pay_once', input, drydock: { call_id: 'a' } }),
  (_run, send) =>
    send('client-tool-intent', { seq: 1, tool: 'own', input, drydock: { key: 'a', declaration: { effect: 'write' } } }),
  async (run, send) => {
    await run.intent('model', { request_hash: 'a' });
    await send('client-model-completion', { seq: 1, response: { type: 'ai', data: { content: 'Hi' } }, usage });
  },
  ...[{ output: paid(input) }, { error: { message: 'declined', kind: 'handler' } }].map(
    (result) => async (run, send) => {
      await run.begin('pay', input);
      await send('client-tool-completion', { seq: 1, ...result });
    },
  ),
  (run, send) => {
    const id = randomUUID();
    const head = { agent_def_hash: 'a', input: { thread_id: 'name' }, labels: { team: 'a' } };
    const [first] = event({ id }, 'RunStarted', head, 0).events;
    run.id = id;
    return send(`/api/runs/${id}/lease`, { token: `dt_${'0'.repeat(32)}`, leaseMs: 100, head: first }, 'head');
  },
  (run, send) => send(`/api/runs/${run.id}/release`, { answered: true, mismatch: { seq: 1, message: 'differs' } }),
  (run, send) => send(`/api/runs/${run.id}/replayed`, { before: 1 }),
  (_run, send) => send('/api/due-runs', { programs: ['one'], busy: [randomUUID()] }),
  (run, send) => send(`/v1/runs/${run.id}/abandon`, { reason: 'why' }),
  settling('/api/runs/ID/cases/1/resolve', { output: JSON.stringify(paid(input)) }),
  settling('/api/runs/ID/cases/1/notes', { text: 'a note' }),
  settling('/api/runs/ID/cases/1/owner', { from: null, to: 'someone' }),
  settling('/api/runs/ID/abandon', {}),
];

test('damaged bodies', async () => {
  for (const [scene, change] of cases(fc.tuple(fc.noBias(fc.constantFrom(...SCENES)), damage), 80)) {
    let token: string;
    // The SDK's routes need the drive token, which `drive` keeps to itself.
    const request = (method, path, call) => {
      token ??= call?.headers?.['x-drive-token'];
      return server.request(method, path, call);
    };
    const run = await drive({ token: server.token, request }, { thread: false });
    await scene(run, async (route, sound, inner) => {
      // A payload inside an `/api` body is text, and the damage goes into that.
      const body = inner
        ? JSON.stringify({ ...sound, [inner]: `${change(JSON.stringify(sound[inner]))}` })
        : change(JSON.stringify(sound));
      const what = `${route} ${body}`;
      const headers = { 'x-drive-token': token };
      expectClear(
        await (route.startsWith('/') ? server.request('POST', route, { body, headers }) : run.post(route, body)),
        what,
      );
      const reads = ['', '/steps', '/steps/1', '/cases/1', '/outline', '/story'].map(
        (part) => `/api/runs/${run.id}${part}`,
      );
      for (const path of [...reads, `/api/graphs/${run.id}`, `/v1/runs/${run.id}`]) {
        expectClear(await server.request('GET', path), `${path} after ${what}`);
      }
    });
  }
  await expectListsOpen();
});

test('a driver that dies before its first event breaks no list', async () => {
  const id = randomUUID();
  await server.request('POST', `/api/runs/${id}/lease`, { body: { token: `dt_${'0'.repeat(32)}`, leaseMs: 50 } });
  const state = () => withStore(server, ({ query }) => query('select state from runs where id = $1', [id]));
  await expect.poll(state, { timeout: 30_000 }).not.toEqual([['in_flight']]);
  await expectListsOpen();
});

const PARAMETERS =
  `cursor limit q state tool agent label from to idle attempt after before left right other field only seq
  run group given outcome zone population exception seed size above offset scope days from_seq secret`.split(/\s+/);

test('odd addresses and cursors', async () => {
  const [{ id }] = [await park(server), await park(server)];
  const { next_cursor } = (await server.request('GET', '/v1/runs?limit=1')).json;
  const text = fc.oneof(
    oddValue.map((odd) => encodeURIComponent(odd.startsWith('"') ? JSON.parse(odd).toWellFormed() : odd)),
    fc.constantFrom(
      '%00',
      'a%00=%00',
      '%ff',
      '%',
      '999999999',
      '3',
      '0000-01-01',
      '9999-12-31',
      '9999d',
      'branch-0',
      id,
    ),
  );
  const cursor = fc
    .tuple(fc.nat(next_cursor.length), fc.nat(2), fc.constantFrom('', '9', '_', '.', '-', '9'.repeat(14), '%00'))
    .map(([at, cut, added]) => `cursor=${next_cursor.slice(0, at)}${added}${next_cursor.slice(at + cut)}`);
  const get = async (path) => expectClear(await server.request('GET', path), path);

  for (const [path, query] of cases(
    fc.tuple(fc.constantFrom('/v1/runs?', '/api/runs?', '/api/runs?q=ORD&'), cursor),
    100,
  )) {
    await get(path + query);
  }
  // A route ignores the parameters that it does not know, so each request can carry several.
  const query = fc.array(fc.tuple(fc.noBias(fc.constantFrom(...PARAMETERS)), text), { maxLength: 6, size: 'max' });
  const paths = ROUTES.flatMap((route) => /^GET (?!.*(?:live|sso|bundle|csv))(.*)/.exec(route)?.[1] ?? []);
  const place = fc.constantFrom('0', '1', '3', '4', '999999999', '99999999999', '-1');
  for (const [path, seq, pairs] of cases(fc.tuple(fc.noBias(fc.constantFrom(...paths)), place, query), 600)) {
    await get(`${path.replace(':id', id).replace(/:\w+/g, seq)}?${pairs.map((pair) => pair.join('=')).join('&')}`);
  }
  for (const name of PARAMETERS) {
    for (const path of ['/api/runs', '/api/run-stats', '/api/run-id', '/api/audit/actions', `/api/runs/${id}/find`]) {
      await get(`${path}?${name}=a%00=b`);
    }
  }
});
