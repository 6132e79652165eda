import { describe, expect, test } from 'vitest';
import { runCli } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('access commands on %s', (engine) => {
  const server = useServer(engine);
  const onMachine = (...args) =>
    runCli([...args, '--data', server.store.dataDir], { DATABASE_URL: server.store.databaseUrl });
  const create = ['token', 'create', '--role', 'auditor', 'quarterly check'];
  const holder = async ({ stdout }) => (await server.request('GET', '/api/me', { token: stdout.trim() })).json;

  test('token create asks a running server, and prints only the token', async () => {
    const result = await runCli(create, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
    expect(result).toEqual({ code: 0, stdout: expect.stringMatching(/^dd_\S+\n$/), stderr: '' });
    expect(await holder(result)).toMatchObject({ name: 'quarterly check', role: 'auditor' });

    const refused = await runCli(create, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: result.stdout.trim() });
    expect(refused).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('needs the admin role') });
  });

  test('on the server’s machine it needs no token, whether the server is running or not', async () => {
    const whileUp = await onMachine(...create);
    await server.kill();
    const whileDown = await onMachine(...create);
    await server.restart();
    const [first, second] = [await holder(whileUp), await holder(whileDown)];
    expect([first.role, second.role]).toEqual(['auditor', 'auditor']);
    expect(first.person).not.toBe(second.person);
  });

  test('a locked-out admin gets back in from the server’s machine', async () => {
    const { email } = await server.createUser('admin');
    const secret = (await onMachine('user', 'reset', email)).stdout.trim().split('/reset/')[1];
    const password = 'a recovered password';
    await server.request('POST', '/api/sign-in/link', { body: { secret, password } });
    expect((await server.request('POST', '/api/sign-in', { body: { email, password } })).status).toBe(204);
    expect((await onMachine('user', 'invite', '--role', 'admin', 'new@example.com')).stdout).toContain('/join/');
  });

  test('a bad role is named', async () => {
    const result = await onMachine('token', 'create', '--role', 'root', 'x');
    expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('the role must be one of') });
  });
});
