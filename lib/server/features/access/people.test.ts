import { describe, expect, test } from 'vitest';
import { ROLES } from '@/lib/domain/access/roles';
import { readActions } from '@/test/inspect-store';
import { PASSWORD, startServer } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('people and tokens on %s', (engine) => {
  const server = useServer(engine);
  const change = (user, body, as = {}) => server.request('PATCH', `/api/people/${user.id}`, { ...as, body });
  const issue = async (as, role) =>
    (await server.request('POST', '/api/tokens', { ...as, body: { name: role, role } })).json;
  const status = async (as) => (await server.request('GET', '/api/me', as)).status;

  test('two admins removing each other at once leave one, who cannot be removed', async () => {
    const [a, b] = [await server.createUser('admin'), await server.createUser('admin')];
    const answers = await Promise.all([change(a, { disabled: true }, b), change(b, { disabled: true }, a)]);
    expect(answers.filter((answer) => answer.status === 204)).toHaveLength(1);
    const last = answers[0].status === 204 ? b : a;
    for (const body of [{ disabled: true }, { role: 'operator' }]) {
      expect((await change(last, body)).json.error.message).toContain('last admin');
    }
    expect((await server.request('GET', '/api/me', last)).json.role).toBe('admin');
  });

  test('disabling ends sessions, tokens, the tokens those made, and invitations', async () => {
    const user = await server.createUser('admin');
    const token = await issue(user, 'admin');
    const grandchild = await issue(token, 'operator');
    await server.request('POST', '/api/invitations', { ...user, body: { email: 'friend@example.com', role: 'admin' } });
    expect((await server.request('GET', '/api/me', grandchild)).json.person).toBe(user.id);

    await change(user, { disabled: true });
    expect(await Promise.all([user, token, grandchild].map(status))).toEqual([401, 401, 401]);
    expect((await server.request('GET', '/api/people')).json.invitations).toEqual([]);
    const signIn = () => server.request('POST', '/api/sign-in', { body: { email: user.email, password: PASSWORD } });
    expect((await signIn()).status).toBe(401);

    await change(user, { disabled: false });
    expect([await status(user), await status(token), (await signIn()).status]).toEqual([401, 401, 204]);
  });

  test('a demoted admin loses the role at once, and keeps only their agents and tokens of the new role', async () => {
    const user = await server.createUser('admin');
    for (const role of ROLES) await issue(user, role);
    await change(user, { role: 'support' });
    expect((await server.request('GET', '/api/people', user)).status).toBe(403);
    const live = (await server.request('GET', '/api/tokens')).json.filter((token) => !token.revokedAt);
    expect(live.map(({ role }) => role).sort()).toEqual(['agent', 'support']);
  });

  test('a revoked token stops at once, is never shown again, and leaves a trail', async () => {
    const issued = await issue({}, 'auditor');
    expect(issued.token).toMatch(/^dd_[\w-]{43}$/);
    expect(await status(issued)).toBe(200);
    await server.request('DELETE', `/api/tokens/${issued.id}`);
    expect(await status(issued)).toBe(401);

    const list = await server.request('GET', '/api/tokens');
    expect(list.json.find(({ id }) => id === issued.id).lastUsedAt).toBeGreaterThan(0);
    const actions = await readActions(server);
    expect(actions.filter(({ detail }) => detail.token === issued.id).map(({ action }) => action)).toEqual([
      'token.create',
      'token.revoke',
    ]);
    expect(list.text + JSON.stringify(actions) + server.output).not.toContain(issued.token);
  });

  test.each(ROLES.filter((role) => role !== 'admin'))('a token of role %s cannot administer', async (role) => {
    const token = await server.createToken(role);
    for (const route of [
      'GET people',
      'PATCH people/x',
      'POST invitations',
      'DELETE invitations/x',
      'POST reset-links',
      'GET tokens',
      'POST tokens',
      'DELETE tokens/x',
    ]) {
      const [method, path] = route.split(' ');
      expect([route, (await server.request(method, `/api/${path}`, { token })).status]).toEqual([route, 403]);
      expect([route, (await server.request(method, `/api/${path}`, { token: null })).status]).toEqual([route, 401]);
    }
  });

  test.each([
    ['/api/tokens', { name: ' ', role: 'agent' }, '$.name must not be empty'],
    ['/api/tokens', { name: 'x', role: 'root' }, '$.role must be one of'],
    ['/api/invitations', { email: 'a@example.com', role: 'agent' }, '$.role must be one of'],
    ['/api/invitations', { email: 'not an email', role: 'admin' }, '$.email must be an email address'],
    ['/api/reset-links', { email: 'nobody@example.com' }, 'That email has no account'],
    ['/api/tokens', '{"name":', 'not JSON'],
    ['/api/tokens', new Uint8Array([0x22, 0xff, 0x22]), 'not valid UTF-8'],
  ])('%s refuses bad input: %#', async (path, body, message) => {
    const answer = await server.request('POST', path, { body });
    expect(answer.status).toBe(400);
    expect(answer.json.error.message).toContain(message);
  });
});

describe('two servers on one Postgres', () => {
  const first = useServer('postgres');

  test('share sessions and revocations', async ({ onTestFinished }) => {
    const second = await startServer('postgres', { store: first.store });
    onTestFinished(second.kill);
    expect((await second.request('GET', '/api/me', await first.createUser('support'))).status).toBe(200);

    const issued = (await first.request('POST', '/api/tokens', { body: { name: 'x', role: 'auditor' } })).json;
    const status = async () => (await second.request('GET', '/api/me', issued)).status;
    expect(await status()).toBe(200);
    await first.request('DELETE', `/api/tokens/${issued.id}`);
    await expect.poll(status, { timeout: 10_000 }).toBe(401);
  });
});
