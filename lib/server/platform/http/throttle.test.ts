import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS } from '@/lib/domain/limits';
import { Client, Recorder } from '@/lib/sdk';
import { withStore } from '@/test/inspect-store';
import { drive, PAYMENT_TOOLS, paid } from '@/test/payments';
import { PASSWORD } from '@/test/server';
import { useServer } from '@/test/use-server';
import { createAllowances } from './throttle';

test('an allowance refills at its rate, and does not pile up', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const take = createAllowances();
  const taken = (key) => Array.from({ length: 1000 }).filter(() => take(key, 100)).length;
  expect([taken('a'), taken('a'), taken('b')]).toEqual([100, 0, 100]);
  vi.advanceTimersByTime(250);
  expect(taken('a')).toBe(25);
  vi.advanceTimersByTime(60_000);
  expect(taken('a')).toBe(100);
});

describe('with --rate-limit', () => {
  const server = useServer('postgres', { tools: PAYMENT_TOOLS, args: ['--rate-limit', '10'] });

  test('one token is refused and told when to retry, yet its heartbeats and completions are taken', async () => {
    const token = await server.createToken('agent');
    const run = await drive(server, { token });
    const input = { order: 'ORD-1', cents: 1 };
    await run.begin('pay', input);
    const many = (send) => Promise.all(Array.from({ length: 100 }, send));

    const reads = await many(() => server.request('GET', '/v1/capabilities', { token }));
    const refused = reads.find(({ status }) => status === 429);
    expect([refused.json.error.code, refused.headers.get('retry-after')]).toEqual(['too_many_requests', '1']);
    expect((await server.request('GET', '/v1/capabilities')).status).toBe(200);
    const statuses = async (send) => new Set((await many(send)).map(({ status }) => status));
    expect(await statuses(() => run.post('heartbeat'))).toEqual(new Set([200]));
    // Only the first has a call to close.
    expect(await statuses(() => run.complete(paid(input)))).toEqual(new Set([200, 409]));

    const client = new Client({ url: server.url, token, retryMs: 50_000 });
    const own = await Recorder.open(client, 'throttled', { head: {} });
    const flood = async () => ({
      value: (await many(() => server.request('GET', '/v1/capabilities', { token }))).length,
    });
    for (const input of [1, 2]) await own.tool({ name: 'notify', input }, flood);
    await own.release();
    expect((await server.request('GET', `/api/runs/${own.id}`)).json.length).toBe(5);
    const answers = await Promise.all(Array.from({ length: 20 }, () => client.send('/v1/capabilities')));
    expect(answers).toEqual(Array(20).fill(expect.stringContaining('capabilities')));
  });
});

describe('wrong passwords behind a proxy', () => {
  const publicUrl = ['--public-url', 'http://console.example'];
  const server = useServer('postgres', { args: [...publicUrl, '--trust-proxy', '127.0.0.0/8'] });
  const signIn = (email, password, from) =>
    server.request('POST', '/api/sign-in', { body: { email, password }, headers: { 'x-forwarded-for': from } });

  test('bar the visitor’s own address, whatever they write in the header', async () => {
    const { email } = await server.createUser('operator');
    for (let count = 0; count < LIMITS.wrongPasswords.perEmail; count++) {
      await signIn(email, 'wrong', `192.0.2.${count}, 2001:db8::${count}`);
    }
    const barred = await signIn(email, PASSWORD, '2001:db8::ff');
    expect(barred.status).toBe(429);
    expect(Number(barred.headers.get('retry-after'))).toBeGreaterThan(600);
    expect((await signIn(email, PASSWORD, '198.51.100.7')).status).toBe(204);
  });

  test('at many emails bar the address, unless it may be the proxy’s', async () => {
    const { email } = await server.createUser('operator');
    await withStore(server, ({ query }) =>
      query(
        `insert into password_tries select n || '@example.com', address, 1, $1
         from generate_series(2, ${LIMITS.wrongPasswords.perAddress}) as n, unnest(array['192.0.2.1', '127.0.0.1']) as address`,
        [Date.now() + 600_000],
      ),
    );
    const statuses = async () => [
      (await signIn('last@example.com', 'wrong', '192.0.2.1')).status,
      (await signIn(email, PASSWORD, '192.0.2.1')).status,
    ];
    expect(await statuses()).toEqual([401, 429]);
    await server.restart({ args: publicUrl });
    expect(await statuses()).toEqual([401, 204]);
  });
});
