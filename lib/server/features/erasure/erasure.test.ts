/** What an erasure takes with it, and what it leaves. The zoo's canary test looks for leftovers in every kind of run. */
import { describe, expect, test } from 'vitest';
import { readActions, tablesHolding, withStore } from '@/test/inspect-store';
import { SOON, verification } from '@/test/lived-in-store';
import { drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { runCli } from '@/test/server';
import { useServer } from '@/test/use-server';

const MAIL = 'name = "mail"\neffect = "read"\ninput_schema = {}\noutput_schema = {}\nconsole.mask = ["email"]';

describe('erasure', () => {
  const server = useServer('postgres', { tools: { ...PAYMENT_TOOLS, 'mail.toml': MAIL } });
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const get = (path) => server.request('GET', path);
  const post = (path, body?) => server.request('POST', path, { body });
  const erase = (id, reason = 'Asked') => post(`/api/runs/${id}/erase`, { reason });
  const isErased = async (id) => (await get(`/api/runs/${id}/standing`)).json.erasedAt > 0;

  async function thread(name, answer, email?) {
    const run = await drive(server, { name });
    if (email) await run.call('mail', { email }, {});
    await run.model('first', answer);
    await run.release();
    return run.id;
  }

  test('a run that holds a copy of a result is erased with the original, and must be closed first', async () => {
    const [original, copy] = [await drive(server, { thread: false }), await drive(server, { thread: false })];
    const input = { order: 'ORD-6000', cents: 100 };
    for (const run of [original, copy]) {
      const { json } = await run.intent('tool', { tool: 'pay', input, drydock: { key: 'once' } });
      if (!json.settled) await run.complete({ ...paid(input), id: 'to-persimmon' });
    }
    await original.append('RunCompleted', { output: 'Paid.' });
    expect((await get(`/api/runs/${original.id}/erasure`)).json).toMatchObject({
      family: 1,
      copies: 1,
      open: [{ id: copy.id }],
    });
    expect((await erase(original.id)).json.error.message).toContain(`run ${copy.id}, which holds a copy`);
    await copy.append('RunCompleted', { output: 'Paid.' });
    expect((await erase(original.id)).status).toBe(204);
    expect(await tablesHolding(server, 'persimmon')).toEqual([]);
  });

  test('a batch’s reason and an export’s search go with the run that they are about, and the rest stay', async () => {
    const [hers, other] = [await thread('ticket-a', 'Hello, Oriel Vance.'), await thread('ticket-b', 'Hello.')];
    await expect.poll(async () => (await get('/api/runs?q=hello')).json.runs.length, SOON).toBe(2);
    for (const filter of ['q=hello', 'state=idle']) await post(`/api/batches?${filter}`);
    const { id } = (await post('/api/batches?q=hello')).json;
    await post(`/api/batches/${id}/confirm`, { reason: 'Ms Vance rang', count: 2 });
    await expect.poll(async () => (await get(`/api/batches/${id}`)).json.status, SOON).toBe('done');
    for (const q of ['oriel+vance', 'quarterly']) await get(`/api/audit/actions.csv?q=${q}`);
    await erase(hers);
    expect(await tablesHolding(server, 'vance')).toEqual([]);
    expect([await tablesHolding(server, 'quarterly'), await isErased(other)]).toEqual([['actions'], false]);
    await erase(other);
    const logged = (await readActions(server)).filter(({ action }) => action === 'words.erase');
    expect(logged.map(({ detail }) => detail.batches)).toEqual([2]);
    expect((await verification(server)).verdict).toBe('intact');
  });

  test('a value stays hidden in other runs after its own run is erased, and out of the reason for that', async () => {
    const email = 'tansy@example.com';
    const [mention, source] = [await thread('ticket-c', `Is it ${email}?`), await thread('ticket-d', 'Sent.', email)];
    await expect.poll(async () => (await get(`/api/runs/${mention}/standing`)).json.masked, SOON).toBe(true);
    await post(`/v1/runs/${source}/abandon`);
    await erase(source, `${email} asked`);
    await server.restart();
    expect((await get(`/api/runs/${mention}/steps`)).text).toContain('Is it [masked]?');
    expect((await readActions(server)).findLast(({ action }) => action === 'run.erase').detail.why).toBe(
      '[masked] asked',
    );
  });

  test('a person’s runs are found by whole words, logged, and erased but for those that are kept or need someone', async () => {
    const [hers, longer] = [await thread('e', 'To ann@example.com'), await thread('f', 'To jo.ann@example.com')];
    await thread('g', 'To joann@example.com');
    const parked = await park(server, { order: 'ann%40example.com', cents: 1 });
    const listed = await drydock('erase', '--person', 'Ann@example.com');
    expect(listed.stdout.match(/\S+$/gm)).toEqual(['ann@example.com', 'jo.ann@example.com', 'ann@example.com']);
    expect(listed.stdout).toMatch(new RegExp(`${parked.id}  default  parked.*stays`));
    expect(listed.stderr).toContain('would erase 2 runs for good');
    expect((await readActions(server)).at(-1)).toMatchObject({
      action: 'person.find',
      detail: { text: 'Ann@example.com' },
    });

    const asked = ['erase', '--person', 'ann@example.com', '--keep', longer, '--yes', '--reason'];
    expect((await drydock(...asked, 'For ann@example.com')).stderr).toContain('must not name the person');
    expect(await drydock(...asked, 'Asked')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(`Not erased.*${parked.id}`),
    });
    expect(await Promise.all([hers, longer, parked.id].map(isErased))).toEqual([true, false, false]);
  });

  test('a reason that is removed without an erasure is noticed', async () => {
    await withStore(server, async ({ query }) => {
      const removal = `update actions set words = null where words like '%quarterly%'`;
      await expect(query(removal)).rejects.toThrow('append-only');
      await query('alter table actions disable trigger user');
      await query(removal);
    });
    expect((await drydock('verify')).stdout).toContain('removed, with no erasure on record');
  });
});
