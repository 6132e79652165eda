/** Masking and erasure: a value is looked for in every answer, and then in every table. */
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { readActions, withStore } from '@/test/inspect-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { runCli } from '@/test/server';
import { FEATURE_ENGINES, scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const EMAIL = 'quillon@example.com';
const MAIL = `name = "mail"
effect = "write"
require_equal = ["email"]
input_schema = { type = "object", required = ["email"] }
output_schema = { type = "object", required = ["email"] }
console = { summary = "Letter to {email}", link = "https://post.example/{email}", mask = ["email"] }`;

describe.each(FEATURE_ENGINES)('masking and erasure on %s', (engine) => {
  const server = useServer(engine, { tools: { ...PAYMENT_TOOLS, 'mail.toml': MAIL } });
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const get = (path, as = {}) => server.request('GET', path, as);
  let run, hook, operator;

  async function answers(as) {
    const base = `/api/runs/${run.id}`;
    const paths = [
      ...[
        '',
        '/steps?from=0',
        '/steps/1',
        '/steps/5',
        '/story',
        '/find?q=write',
        '/diff?left=1&right=3',
        '/cases/5',
        `/compare?left=branch-1&right=${run.id}`,
        '/events/2/download',
        '/history.json',
        '/report',
      ].map((path) => base + path),
      ...[
        'runs',
        'runs?q=quillon',
        'runs?q=letter',
        'runs?q=letters-q',
        'inbox',
        'audit/register',
        'audit/register.csv',
        'audit/actions',
        'audit/actions.csv',
        'audit/bundle',
      ].map((path) => `/api/${path}`),
      ...['runs', `runs/${run.id}`, `runs/${run.id}/replay`, `runs/${run.id}/events`, `client-runs/${run.id}/log`].map(
        (path) => `/v1/${path}`,
      ),
    ];
    const all = await Promise.all(paths.map((path) => get(path, as)));
    expect(paths.filter((_, at) => all[at].status !== 200)).toEqual([]);
    return paths.filter((_, at) => /quillon@|quillon%/i.test(all[at].text));
  }

  beforeAll(async () => {
    hook = await addReceiver(server);
    operator = await server.createUser('operator');
    run = await drive(server, { name: `letters-${EMAIL}`, labels: { to: EMAIL } });
    await run.model('first', `I will write to ${EMAIL.toUpperCase()}.`);
    await run.model('second');
  });

  test('a value is absent from every answer and alert, also where it was shown before it was known', async () => {
    expect((await get(`/api/runs/${run.id}/steps?from=0`)).text).toContain(EMAIL.toUpperCase());
    await run.begin('mail', { email: EMAIL });
    await run.complete({ email: EMAIL, said: `sent to ${EMAIL}` });
    await run.release();
    await caseOf(server, run.id, 5).act('notes', { text: `Asked ${EMAIL}` });
    expect(await answers(operator)).toEqual([]);
    expect(await answers({})).toEqual([]);
    await expect.poll(() => hook.about(run.id)[0]?.json.data.summary, { timeout: 10_000 }).toBe('Letter to [masked]');
    expect(JSON.stringify([hook.about(run.id)[0].json, (await get('/api/alerts')).json])).not.toContain(EMAIL);
    expect((await get('/api/runs?q=letters-qui')).json.runs).toEqual([]);
    await expect.poll(async () => (await get('/api/run-stats?tool=mail')).json.total, { timeout: 10_000 }).toBe(1);
    expect((await get('/api/run-stats')).text).not.toContain(EMAIL);
  });

  test('an operator confirms a locked field without seeing it, and the agent replays the true value', async () => {
    const { view, confirm } = caseOf(server, run.id, 5, operator);
    expect((await view()).form.locked).toEqual([['email', '"[masked]"']]);
    expect((await confirm({ email: '[masked]', said: 'sent to [masked]' })).status).toBe(400);
    expect((await confirm({ email: '[masked]' }, { evidence: `the outbox of ${EMAIL}` })).status).toBe(200);
    expect(await answers(operator)).toEqual([]);
    const token = await server.createToken('agent');
    expect((await get(`/v1/client-runs/${run.id}/log`, { token })).json.log[6].event.payload.output).toEqual({
      email: EMAIL,
    });
  });

  test('a reveal needs the role, is for that person alone, and is logged', async () => {
    const auditor = await server.createUser('auditor');
    const reveal = (as) =>
      server.request('POST', `/api/runs/${run.id}/reveal`, { ...as, body: { reason: 'Calling them' } });
    expect([(await reveal(auditor)).status, (await get('/api/audit/bundle?reveal=true', auditor)).status]).toEqual([
      403, 403,
    ]);
    await reveal(operator);
    expect(await answers(operator)).toContain(`/api/runs/${run.id}/steps?from=0`);
    expect(await answers(auditor)).toEqual([]);
    expect((await readActions(server)).filter(({ action }) => action === 'run.reveal')).toMatchObject([
      { actor: { id: operator.id }, detail: { reason: 'Calling them' } },
    ]);
  });

  test('a masked bundle is intact and says what that rests on, and a revealed one is intact', async () => {
    const verified = async (...flags) => {
      const path = join(scratchDir(), 'bundle');
      await drydock('export', '--out', path, ...flags);
      return runCli(['verify', path]);
    };
    expect(await Promise.all([verified(), verified('--reveal')])).toMatchObject([
      { code: 0, stdout: expect.stringContaining('the proof is the server’s signature') },
      { code: 0 },
    ]);
  });

  test('erasing needs an admin, a closed run and a yes', async () => {
    expect((await drydock('erase', run.id, '--reason', 'Asked', '--yes')).stderr).toContain('Only a closed run');
    await drydock('abandon', run.id, '--reason', `${EMAIL} left`);
    expect(
      (await server.request('POST', `/api/runs/${run.id}/erase`, { ...operator, body: { reason: 'Asked' } })).status,
    ).toBe(403);
    expect((await drydock('erase', run.id, '--reason', 'Asked')).code).toBe(2);
  });

  test('an erased run is in no table and no answer, keeps its hashes, and verifies as erased', async () => {
    const kept = await park(server);
    await kept.resolve(paid(kept.input));
    await drydock('checkpoint');
    const { headHash } = (await get(`/api/runs/${run.id}`)).json;
    expect((await drydock('erase', '--older-than', '1', '--reason', 'Old', '--yes')).stdout).toBe('Runs erased: 0.\n');
    expect((await drydock('erase', '--older-than', '0', '--reason', 'Old', '--yes')).stdout).toBe('Runs erased: 1.\n');
    await run.complete({ email: EMAIL });
    expect(await answers(operator)).toEqual([]);
    expect((await get(`/api/runs/${run.id}`)).json).toMatchObject({
      headHash,
      status: 'abandoned',
      name: run.id.slice(0, 8),
    });

    await withStore(server, async ({ query }) => {
      for (const [table] of await query(`select tablename from pg_tables where schemaname = 'public'`)) {
        expect(
          await query(`select held::text from "${table}" as held where held::text ~* 'quillon@|letters'`),
          table,
        ).toEqual([]);
      }
      await expect(query(`update events set envelope = '' where run_id = $1`, [run.id])).rejects.toThrow('append-only');
    });
    const bundle = join(scratchDir(), 'bundle');
    await drydock('export', '--out', bundle);
    for (const { stdout } of await Promise.all([drydock('verify', '--json'), drydock('verify', bundle, '--json')])) {
      expect(JSON.parse(stdout)).toMatchObject({ verdict: 'intact', erased: 1, runs: 2 });
    }
  });

  test('what an erasure left cannot be changed unnoticed', async () => {
    await withStore(server, async ({ query }) => {
      await query('alter table events disable trigger user');
      await query(`update events set envelope = replace(envelope, '"mail"', '"post"') where run_id = $1`, [run.id]);
    });
    expect((await drydock('verify')).stdout).toContain('no erasure on record left it so');
  });
});
