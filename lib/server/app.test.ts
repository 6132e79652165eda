import { describe, expect, test } from 'vitest';
import { LIMITS } from '@/lib/domain/limits';
import { runCli } from '@/test/server';
import { createStore, FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('the server on %s', (engine) => {
  const server = useServer(engine);

  test('answers /healthz without a token, also after kill -9', async () => {
    await server.restart();
    expect(await server.request('GET', '/healthz', { token: null })).toMatchObject({
      status: 200,
      json: { status: 'ok' },
    });
  });

  test('answers an unknown route in the error shape', async () => {
    expect(await server.request('GET', '/api/nothing')).toMatchObject({
      status: 404,
      json: { error: { code: 'not_found' } },
    });
  });

  test('takes a token as the Basic password on /v1 only', async () => {
    const headers = { authorization: `Basic ${btoa(`agent:${await server.createToken('operator')}`)}` };
    const status = async (path) => (await server.request('GET', path, { token: null, headers })).status;
    expect([await status('/v1/client-tools'), await status('/api/me')]).toEqual([200, 401]);
  });

  test('reads a body of 8 MiB, and lets a client finish sending a larger one before refusing it', async () => {
    const open = (bytes) => server.request('POST', '/v1/client-runs', { body: '{}'.padEnd(bytes) });
    expect((await open(LIMITS.bodyBytes)).status).toBe(201);
    for (const bytes of [LIMITS.bodyBytes + 1, 4 * LIMITS.bodyBytes]) {
      expect((await open(bytes)).json.error.code).toBe('payload_too_large');
    }
  });

  test('names a port that is taken', async () => {
    const { dataDir } = await createStore('embedded');
    const second = await runCli(['serve', '--port', new URL(server.url).port, '--data', dataDir], {
      DATABASE_URL: server.store.databaseUrl,
    });
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('address already in use') });
  });

  test('exits with 0 when asked to stop', async () => {
    await server.stop();
    expect(server.process.exitCode).toBe(0);
  });
});
