/** Secrets and payloads go through successes, refusals and database failures, and none may reach the server's output. */
import { randomUUID } from 'node:crypto';
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { SOON } from '@/test/lived-in-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { stopDatabase } from '@/test/postgres';
import { addReceiver } from '@/test/receiver';
import { ADMIN_TOKEN, PASSWORD, startServer } from '@/test/server';
import { createStore } from '@/test/store';

const MARK = 'hush9';
const order = { order: `ORD-${MARK}`, cents: 100 };

test('the output is JSON lines that name each failure, and hold no payload or credential', async () => {
  const store = await createStore('postgres');
  const sql = postgres(store.databaseUrl, { onnotice: false });
  const server = await startServer('postgres', {
    store: { ...store, databaseUrl: store.databaseUrl.replace('@', `:${MARK}@`) },
    tools: PAYMENT_TOOLS,
    env: { DRYDOCK_LOG_LEVEL: 'debug', DRYDOCK_SESSION_SECRET: MARK.repeat(8) },
    expectErrors: true,
  });
  onTestFinished(server.kill);
  const [user, agent, hook] = [
    await server.createUser('operator'),
    await server.createToken('agent'),
    await addReceiver(server),
  ];
  const invited = await server.request('POST', '/api/invitations', {
    body: { email: 'new@example.com', role: 'admin' },
  });
  const link = invited.json.url.split('/').pop();
  const driven = await drive(server, { token: agent, name: MARK, thread: false });
  await driven.call('pay', order);
  // Enough for several pages, so that a read can fail after its answer has begun.
  for (const _ of [1, 2, 3]) await driven.call('balance', { text: MARK.repeat(200_000) }, {});
  const parked = await park(server, order);

  async function tryEverything() {
    const answers = [];
    const send = async (method, path, call?) =>
      answers.push(await server.request(method, path, call).catch(() => ({ status: 'cut' })));
    answers.push(await driven.begin('pay', order), await driven.complete(paid(order)), await driven.begin(MARK, order));
    await send('POST', '/v1/client-runs', { body: `{"run_id":${MARK}`, token: agent });
    await send('GET', '/v1/runs', { token: `dd_${MARK}` });
    await send('POST', '/api/sign-in', { body: { email: user.email, password: MARK }, token: null });
    await send('POST', '/api/sign-in', { body: { email: user.email, password: PASSWORD }, token: null });
    await send('POST', '/api/alerts/endpoints', { body: { name: 'Other', url: `${server.url}/api/${MARK}` } });
    await send('POST', `/api/runs/${parked.id}/cases/3/notes`, {
      ...user,
      body: { requestId: randomUUID(), text: MARK },
    });
    await send('POST', `/v1/runs/${parked.id}/resolve`, { body: { output: paid(order, MARK) } });
    await send('POST', '/api/import?file=5', { body: MARK });
    const reads = [
      `sign-in/link?secret=${link}`,
      `runs?q=${MARK}`,
      `runs/${MARK}`,
      `runs/${parked.id}`,
      `runs/${parked.id}/cases/3`,
    ];
    for (const path of [...reads, `audit/actions.csv?q=${MARK}`, 'audit/bundle'])
      await send('GET', `/api/${path}`, user);
    return answers.map(({ status }) => status);
  }

  expect(await tryEverything()).toEqual(expect.arrayContaining([200, 201, 204, 400, 401]));
  await caseOf(server, parked.id, 3, user).act('notes', { text: MARK });

  // Postgres quotes the whole row that a constraint refuses, and the value that a cast does.
  const guarded = { events: 'envelope', notes: 'text', endpoints: 'url', sessions: 'token' };
  for (const check of ['is null', '::int > 0']) {
    for (const [table, column] of Object.entries(guarded)) {
      await sql.unsafe(
        `alter table ${table} drop constraint if exists fault, add constraint fault check (${column} ${check}) not valid`,
      );
    }
    expect(await tryEverything()).toContain(500);
  }

  // `JSON.parse` quotes the text around what it cannot read.
  await sql`update runs set head = ${MARK}`;
  expect(await tryEverything()).toContain(500);

  await sql`alter table runs rename column record to moved`;
  expect(await tryEverything()).toContain('cut');

  await sql.end();
  await stopDatabase(store.databaseUrl);
  expect(await tryEverything()).toContain(500);
  await expect.poll(() => server.output, SOON).toContain('a background job failed');
  await server.stop();

  const [, logged] = server.output.split(/\/join\/\S+\n/);
  const codes = logged
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).error?.code);
  expect(codes).toEqual(expect.arrayContaining(['23514', '22P02', '42703']));
  const cookie = user.headers.cookie.split('=')[1].slice(0, 16);
  for (const secret of [MARK, PASSWORD, ADMIN_TOKEN, agent, link, cookie, hook.secret]) {
    expect(server.output.split('\n').filter((line) => line.includes(secret))).toEqual([]);
  }
  expect(logged).not.toMatch(/dt_[0-9a-f]{32}/);
});
