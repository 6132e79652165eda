import { afterAll, beforeAll, expect, test } from 'vitest';
import { startServer } from '@/test/server';
import { useServer } from '@/test/use-server';

const server = useServer('postgres');
let other: typeof server;
beforeAll(async () => {
  other = await startServer('postgres', { store: server.store });
});
afterAll(() => other?.kill());

/** A feed on the other server. Left alone, it would outlast the test. */
async function openFeed(headers) {
  const response = await fetch(`${other.url}/api/live`, { headers });
  expect(response.status).toBe(200);
  const feed = { open: true };
  response.body.pipeTo(new WritableStream()).catch(() => Object.assign(feed, { open: false }));
  return feed;
}

test('whatever is revoked on one server ends its feed on another, and nobody else’s', async () => {
  const token = (await server.request('POST', '/api/tokens', { body: { role: 'auditor', name: 'Wallboard' } })).json;
  const revocations = {
    session: (user) => server.request('POST', '/api/sign-out', user),
    sessions: ({ id }) => server.request('DELETE', `/api/people/${id}/sessions`),
    person: ({ id }) => server.request('PATCH', `/api/people/${id}`, { body: { disabled: true } }),
    role: ({ id }) => server.request('PATCH', `/api/people/${id}`, { body: { role: 'auditor' } }),
    token: () => server.request('DELETE', `/api/tokens/${token.id}`),
  };
  const bystander = await openFeed((await server.createUser('operator')).headers);
  await Promise.all(
    Object.entries(revocations).map(async ([what, revoke]) => {
      const holder =
        what === 'token'
          ? { headers: { authorization: `Bearer ${token.token}` } }
          : await server.createUser('operator');
      const feed = await openFeed(holder.headers);
      expect((await revoke(holder)).status).toBe(204);
      await expect.poll(() => feed.open, { timeout: 30_000, message: what }).toBe(false);
    }),
  );
  expect(bystander.open).toBe(true);
});
