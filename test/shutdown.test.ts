/** Stopping a server, and what `/readyz` says. */
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { drive, PAYMENT_TOOLS } from './payments';
import { stopDatabase } from './postgres';
import { startServer } from './server';
import { FEATURE_ENGINES } from './store';
import { useServer } from './use-server';

const readiness = async (server) => {
  const { status, json } = await server.request('GET', '/readyz', { token: null });
  return [status, json.status];
};

/** A POST that the server has begun to read, and whose body is still to come. */
async function begin(server, path) {
  const headers = { authorization: `Bearer ${server.token}`, expect: '100-continue' };
  const sent = request(server.url + path, { method: 'POST', headers });
  await once(sent, 'continue');
  return async (body) => {
    const [answer] = await once(sent.end(JSON.stringify(body)), 'response');
    return { status: answer.statusCode, json: JSON.parse(await text(answer)) };
  };
}

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  test('SIGTERM ends feeds and long polls at once, lets a request in flight finish, and saves replay markers', async () => {
    expect(await readiness(server)).toEqual([200, 'ready']);
    const first = await drive(server);
    await first.model('question');
    await first.release();
    const again = await drive(server, { id: first.id });

    const feed = await fetch(`${server.url}/api/live`, { headers: { authorization: `Bearer ${server.token}` } });
    const poll = (await begin(server, '/api/due-runs'))({ programs: [], waitMs: 20_000 });
    const finish = await begin(server, '/v1/client-runs');
    await again.model('question');
    const stopped = server.stop();

    // Both end whole, while the open request is still holding the server up.
    expect(await feed.text()).toMatch(/^(data: changed\n\n)+$/);
    expect(await poll).toEqual({ status: 200, json: [] });
    const { status, json } = await finish({});
    await stopped;
    expect([status, server.process.exitCode, server.output.includes('were cut')]).toEqual([201, 0, false]);

    await server.restart();
    expect((await server.request('GET', `/v1/client-runs/${json.run}/log`)).status).toBe(200);
    const { steps } = (await server.request('GET', `/api/runs/${first.id}/steps?from=0&attempt=2`)).json;
    expect(steps[1].marker.how).toBe('replayed');
  });
});

test('a server is not ready while it hands over to another, nor without its database', async () => {
  const first = await startServer('postgres', { expectErrors: true });
  const second = await startServer('postgres', { store: first.store, expectErrors: true });
  try {
    const stopped = first.stop();
    await expect.poll(() => readiness(first), { interval: 10 }).toEqual([503, 'draining']);
    expect(await readiness(second)).toEqual([200, 'ready']);
    await stopped;
    await stopDatabase(second.store.databaseUrl);
    expect(await readiness(second)).toEqual([503, 'no_database']);
    await second.stop();
    expect([first.process.exitCode, second.process.exitCode]).toEqual([0, 0]);
  } finally {
    await Promise.all([first.kill(), second.kill()]);
  }
});
