import { Webhook } from 'standardwebhooks';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { startServer } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const eventually = (read, expected) => vi.waitFor(async () => expect(await read()).toEqual(expected), 15_000);
const routingKey = 'a'.repeat(32);

describe.each(FEATURE_ENGINES)('alerts on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS, leaseTtl: 1, args: ['--overdue-after', '4'] });
  let hook, pager;
  beforeAll(async () => {
    hook = await addReceiver(server);
    pager = await addReceiver(server, { format: 'pagerduty', routingKey });
    await addReceiver(server, { format: 'slack' });
  });

  test.concurrent('a write is announced, signed, when it parks and when it is resolved', async () => {
    const run = await park(server);
    await run.resolve(paid(run.input));
    await eventually(() => hook.typesAbout(run.id), ['run.parked', 'run.resolved']);
    const [parked, resolved] = hook.about(run.id);
    const verifier = new Webhook(hook.secret);
    expect(verifier.verify(resolved.body, resolved.headers)).toMatchObject({
      data: {
        thread_id: 'orders-4400',
        seq: 3,
        verdict: 'went_through',
        url: `${server.url}/runs/${run.id}/resolve/3`,
      },
    });
    expect(() => verifier.verify(parked.body, resolved.headers)).toThrow();
  });

  test.concurrent('a lapsed lease pages once however it flaps, and the agent’s own result closes the incident', async () => {
    const input = { order: 'ORD-1', cents: 100 };
    const run = await drive(server);
    await run.begin('pay_cash', input);
    await eventually(() => pager.typesAbout(run.id), ['trigger']);
    await run.post('heartbeat');
    await eventually(run.state, 'parked');
    await run.complete(paid(input));
    await eventually(
      () => hook.typesAbout(run.id).filter((type) => type !== 'run.overdue'),
      ['run.parked', 'run.continued'],
    );
    await eventually(() => pager.typesAbout(run.id).at(-1), 'resolve');
  });

  test.concurrent('a stalled write is only ever overdue, and one that was picked up is never heard of', async () => {
    const [pickedUp, left] = [await drive(server), await drive(server)];
    for (const run of [pickedUp, left]) await run.begin('notify', {});
    await eventually(pickedUp.state, 'stalled');
    await pickedUp.complete({});
    await eventually(() => hook.typesAbout(left.id), ['run.overdue']);
    expect(hook.all.filter(({ body }) => body.includes(pickedUp.id))).toEqual([]);
  });

  test.concurrent('escalating, proposing and abandoning are each announced', async () => {
    const run = await park(server, { order: 'ORD-9', cents: 900_000 });
    await caseOf(server, run.id, 3).act('notes', { kind: 'cannot_tell', text: 'The bank is down' });
    await run.resolve(paid(run.input));
    await server.request('POST', `/v1/runs/${run.id}/abandon`, { body: {} });
    await eventually(
      () => hook.typesAbout(run.id),
      ['run.parked', 'run.escalated', 'run.approval_needed', 'run.abandoned'],
    );
  });

  test('a failing receiver gets everything later, in order and across a restart, and holds up no other', async () => {
    const [failing, silent] = [await addReceiver(server), await addReceiver(server)];
    failing.status = 307;
    silent.status = 0;
    const run = await park(server);
    await run.resolve(paid(run.input));
    await eventually(() => hook.typesAbout(run.id), ['run.parked', 'run.resolved']);
    expect(await failing.test()).toEqual({ delivered: false, result: 'HTTP 307, a redirect, which is not followed' });
    await silent.remove();

    await server.stop();
    failing.status = 200;
    await server.restart();
    await eventually(() => failing.typesAbout(run.id), ['run.parked', 'run.resolved']);
    const tries = failing.all.filter(({ json }) => json.type === 'run.parked');
    expect(tries.length).toBeGreaterThan(1);
    expect(new Set(tries.map(({ headers, path }) => headers['webhook-id'] + path)).size).toBe(1);
  });

  test('only an admin sees endpoints, and nobody sees their secrets again', async () => {
    const { text, json } = await server.request('GET', '/api/alerts');
    expect(json.endpoints.map(({ format }) => format)).toEqual(
      expect.arrayContaining(['webhook', 'slack', 'pagerduty']),
    );
    for (const secret of [hook.secret, routingKey, '/hook']) expect(text).not.toContain(secret);
    expect((await server.request('GET', '/api/alerts', { token: await server.createToken('operator') })).status).toBe(
      403,
    );
    const body = { name: 'Pager', format: 'pagerduty', url: server.url };
    expect((await server.request('POST', '/api/alerts/endpoints', { body })).text).toContain('routingKey must be');
  });

  test.runIf(engine === 'postgres')('two servers send each alert once', async () => {
    const other = await startServer(engine, { store: server.store, tools: PAYMENT_TOOLS });
    const runs = await Promise.all(Array.from({ length: 30 }, (_, at) => park(at % 2 ? other : server)));
    await Promise.all(runs.map((run) => run.resolve(paid(run.input))));
    await eventually(
      () =>
        runs.map(({ id }) =>
          hook
            .typesAbout(id)
            .filter((type) => type !== 'run.overdue')
            .join(),
        ),
      runs.map(() => 'run.parked,run.resolved'),
    );
    await other.kill();
  });
});
