import { describe, expect, test } from 'vitest';
import { readActions, withStore } from '@/test/inspect-store';
import { PASSWORD, sessionOf } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('signing in on %s', (engine) => {
  const server = useServer(engine);
  const post = (path, body, headers = {}) => server.request('POST', path, { body, token: null, headers });
  const signIn = (email, password = PASSWORD) => post('/api/sign-in', { email, password });
  const me = (session) => server.request('GET', '/api/me', session);
  const secretOf = (url) => url.split('/').pop();

  test('the printed link creates one admin, however many use it at once', async () => {
    const secret = secretOf(/\S+\/join\/\S+/.exec(server.output)[0]);
    const answers = await Promise.all(
      ['a', 'b', 'c'].map((name) =>
        post('/api/sign-in/link', { secret, name, email: `${name}@example.com`, password: PASSWORD }),
      ),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([204, 404, 404]);
    const winner = answers.find(({ status }) => status === 204);
    expect(winner.headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=Lax/);

    await server.restart();
    expect((await me(sessionOf(winner))).json).toMatchObject({ kind: 'user', role: 'admin' });
    expect(server.output.match(/\/join\//g)).toHaveLength(1);
  });

  test('an invitation fixes the email and role, and survives a bad form', async () => {
    const { url } = (
      await server.request('POST', '/api/invitations', { body: { email: ' Sup@Example.com', role: 'support' } })
    ).json;
    const form = {
      secret: secretOf(url),
      name: '<b>Zoë</b>',
      password: PASSWORD,
      email: 'x@example.com',
      role: 'admin',
    };
    const refused = await post('/api/sign-in/link', { ...form, password: 'short', name: 'a\u0000' });
    expect(refused.json.error.details.problems.map(({ path }) => path)).toEqual(['$.name', '$.password']);

    expect((await post('/api/sign-in/link', form)).status).toBe(204);
    expect((await post('/api/sign-in/link', form)).status).toBe(404);
    expect((await me(sessionOf(await signIn('SUP@example.com')))).json).toMatchObject({
      name: '<b>Zoë</b>',
      role: 'support',
    });
  });

  test('a wrong password and an unknown email get the same answer', async () => {
    const { email } = await server.createUser('operator');
    const [wrong, unknown] = [await signIn(email, 'wrong'), await signIn('nobody@example.com')];
    expect([wrong.status, wrong.text, wrong.headers.getSetCookie()]).toEqual([401, unknown.text, []]);
  });

  test('ten wrong passwords bar the right one, until a reset link is used', async () => {
    const user = await server.createUser('operator');
    const tries = await Promise.all(Array.from({ length: 12 }, () => signIn(user.email, 'wrong')));
    expect(tries.filter(({ status }) => status === 401)).toHaveLength(10);
    expect((await signIn(user.email)).json.error.code).toBe('too_many_requests');

    const reset = () => server.request('POST', '/api/reset-links', { body: { email: user.email } });
    const [older, newer] = [(await reset()).json.url, (await reset()).json.url];
    expect((await post('/api/sign-in/link', { secret: secretOf(older), password: 'a new password' })).status).toBe(404);
    expect((await post('/api/sign-in/link', { secret: secretOf(newer), password: 'a new password' })).status).toBe(204);
    expect((await me(user)).status).toBe(401);
    expect((await signIn(user.email)).status).toBe(401);
    expect((await signIn(user.email, 'a new password')).status).toBe(204);
  });

  test('changing a password needs the current one, and ends the other sessions', async () => {
    const user = await server.createUser('auditor');
    const change = (current) => post('/api/me/password', { current, password: 'a new password' }, user.headers);
    expect((await change('wrong')).json.error.details.problems[0].path).toBe('$.current');
    const changed = sessionOf(await change(PASSWORD));
    expect([(await me(user)).status, (await me(changed)).status]).toEqual([401, 200]);
  });

  test('another site cannot use a session, or start one', async () => {
    const user = await server.createUser('operator');
    for (const from of [{ origin: 'http://other.example' }, { origin: 'null' }, { 'sec-fetch-site': 'same-site' }]) {
      expect((await post('/api/sign-out', {}, { ...user.headers, ...from })).status).toBe(403);
      expect((await post('/api/sign-in', { email: user.email, password: PASSWORD }, from)).status).toBe(403);
    }
    expect((await post('/api/sign-out', {}, { ...user.headers, origin: server.url })).status).toBe(204);
    expect((await me(user)).status).toBe(401);
    const trail = (await readActions(server)).filter(({ actor }) => actor.id === user.id);
    expect(trail.map(({ action }) => action)).toEqual(['user.join', 'session.sign_in', 'session.sign_out']);
  });

  test('a cookie is Secure when the browser signs in over TLS', async () => {
    const { email } = await server.createUser('operator');
    const cookieFor = async (origin) =>
      (await post('/api/sign-in', { email, password: PASSWORD }, { origin })).headers.get('set-cookie');
    expect(await cookieFor(server.url.replace('http', 'https'))).toMatch(/; Secure$/);
    expect(await cookieFor(server.url)).not.toContain('Secure');
  });

  test('a page sends a stranger to sign in, remembering where they were going', async () => {
    const { status, headers } = await server.request('GET', '/runs/7?seq=3', { token: null });
    expect([status, headers.get('location')]).toEqual([302, '/sign-in?next=%2Fruns%2F7%3Fseq%3D3']);
    expect((await server.request('GET', '/runs', { token: 'wrong' })).status).toBe(401);
    expect((await server.request('GET', '/runs', { token: await server.createToken('agent') })).status).toBe(403);
  });

  test('one-click sign-in is refused outside the demo', async () => {
    expect((await post('/api/sign-in/demo', { role: 'admin' })).status).toBe(403);
  });

  test('sessions and links expire', async () => {
    const user = await server.createUser('operator');
    const { url } = (await server.request('POST', '/api/reset-links', { body: { email: user.email } })).json;
    await withStore(server, async ({ query }) => {
      await query("update sessions set expires_at = expires_at - interval '14 days'");
      await query('update links set expires_at = expires_at - 86400000');
    });
    expect((await me(user)).status).toBe(401);
    expect((await post('/api/sign-in/link', { secret: secretOf(url), password: PASSWORD })).status).toBe(404);
  });

  test('there is no session without its audit row, and the failure leaks nothing', async () => {
    const { email, id } = await server.createUser('operator');
    await withStore(server, ({ query }) =>
      query("alter table actions add check (action <> 'session.sign_in') not valid"),
    );
    const failed = await signIn(email);
    expect([failed.status, failed.headers.getSetCookie()]).toEqual([500, []]);
    await expect.poll(() => server.output).toContain('23514');
    expect(failed.text + server.output).not.toContain(id);
    const rows = await withStore(server, ({ query }) => query('select 1 from sessions where user_id = $1', [id]));
    expect(rows).toHaveLength(1);
  });
});
