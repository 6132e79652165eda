import { describe, expect, test } from 'vitest';
import { ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(ENGINES)('the server on %s', (engine) => {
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

  test('exits with 0 when asked to stop', async () => {
    await server.stop();
    expect(server.process.exitCode).toBe(0);
  });
});
