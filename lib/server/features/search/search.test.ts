import { describe, expect, test } from 'vitest';
import { withQuery } from '@/lib/api/base-path';
import { runList } from '@/lib/api/runs/runs';
import { copyRun } from '@/test/copy-runs';
import { withStore } from '@/test/inspect-store';
import { askDesk, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { runCli, startServer } from '@/test/server';
import { createStore, FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { forgetAllRuns, forgetRun, indexRuns } from './index-store';

const SOON = { timeout: 15_000 };

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: SCENE_TOOLS });
  const list = async (filter) => runList.parse((await server.request('GET', withQuery('/api/runs', filter))).json);
  const names = async (filter) => (await list(filter)).runs.map(({ name }) => name);
  const eventually = (filter) => expect.poll(() => names(filter), SOON);

  test('an order is found however it is typed, exact matches first, at the step that names it', async () => {
    const { run } = await askDesk(server, 'blanket', 'Refund ORD-3015');
    await (await startRun(server, 'gossip')).call('fetch', '{"note":"She asked about ord-3015, twice."}');
    await (await startRun(server, 'near-miss')).call('fetch', '{"a":"ORD-30150","b":"XORD-1"}');
    await eventually({ q: '30150' }).toEqual(['near-miss']);
    for (const q of ['ORD-3015', ' ord-3015 ', 'ＯＲＤ-３０１５'])
      await eventually({ q }).toEqual(['blanket', 'gossip', 'near-miss']);
    expect(await names({ q: '3015' })).toEqual(['gossip', 'blanket', 'near-miss']);
    expect((await list({ q: 'ORD-3015' })).runs.slice(0, 2).map(({ found }) => found)).toEqual([
      { seq: 2, exact: true, excerpt: { before: '', match: 'ORD-3015', after: '' } },
      { seq: 1, exact: false, excerpt: { before: 'She asked about ', match: 'ord-3015', after: ', twice.' } },
    ]);

    const { idempotencyKey } = (await server.request('GET', `/api/runs/${run}/steps/7`)).json;
    for (const q of [idempotencyKey, `re_${idempotencyKey.slice(-10)}`, run, run.slice(0, 8), 'blank', 'wool refunded'])
      expect(await names({ q }), q).toEqual(['blanket']);
    const { json } = await server.request('GET', '/v1/runs?q=ord-3015&limit=1');
    expect(json.runs.map((entry) => entry.run)).toEqual([run]);
    expect(await names({ q: 'ord-3015', cursor: json.next_cursor })).toEqual(['gossip', 'near-miss']);
    const { stdout } = await runCli(['list', '-q', 'twice'], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
    expect(stdout).toMatch(/gossip +She asked about ord-3015, twice\./);
  });

  test('text is decoded, in any script, and no character is special', async () => {
    const run = await startRun(server, 'scripts');
    const mcp = JSON.stringify('{"city":"\\u041c\\u043e\\u0441\\u043a\\u0432\\u0430"}');
    await run.call(
      'fetch',
      '{"a":"\\u8bf7\\u9000\\u6b3e\\u7ed9\\u6211","b":"Café 50% o\'clock a_b x\\u0000y \\ud83d"}',
      `{"content":[{"text":${mcp}}],"id":9007199254740993}`,
    );
    for (const q of ['москва', '退款', 'cafe', '50%', "o'clock", 'a_b', 'x\0y', '9007199254740993'])
      await eventually({ q }).toEqual(['scripts']);
    for (const q of ['款退', '%', '_', 'a%b', '\0', '"', "' or 1=1 --", '\\', '(', '\u0301', '9007199254740992'])
      expect(await names({ q }), q).toEqual([]);
  });

  test('signs at the edges and the kind of apostrophe do not matter, and the start of a word or id is enough', async () => {
    const name = 'Re:ticket#21234 from:name@example.com (up.to.51%)';
    await (await startRun(server, name)).call(
      'fetch',
      '{"said":"It didn’t arrive","id":"pi_3NxQuince8YbT2mKa9LdW4vEe"}',
    );
    const found = [
      "didn't",
      '#21234',
      '<name@example.com>',
      '51%',
      '"arriv',
      'pi_3',
      '3nxqu',
      'pi_3NxQuince8YbT2mKa9Ld',
    ];
    for (const q of found) await eventually({ q }).toEqual([name]);
    for (const q of ['pi_4', 'ar', 'arriv said', 'rrive']) expect(await names({ q }), q).toEqual([]);
    expect((await server.request('GET', '/api/run-stats?q=arriv')).json.total).toBe(1);
  });

  test('every word of a huge payload and of a long run is found', async () => {
    const run = await startRun(server, 'huge');
    await run.call('fetch', '{}', JSON.stringify(Array.from({ length: 8000 }, (_, at) => `w${at}x`).join(' ')));
    await run.call('fetch', `"${'é'.repeat(1_500_000)}"`);
    await run.fillTo(1500);
    await eventually({ q: 'node-1499' }).toEqual(['huge']);
    for (const [q, seq] of [
      ['w0x', 2],
      ['w4000x', 2],
      ['w7999x', 2],
      ['node-700', 700],
    ])
      expect(
        (await list({ q })).runs.map(({ found }) => found.seq),
        q,
      ).toEqual([seq]);
  });

  test('filters narrow a list and a search, and a bad one is refused with its cause', async () => {
    const head = { labels: { team: 'returns' }, drydock: { name: 'Returns desk' } };
    const run = await startRun(server, 'labelled', head);
    await run.call('send', '{"order":"ORD-3015"}');
    await eventually({ tool: 'send' }).toEqual(['labelled']);
    expect(await names({ agent: 'Returns desk', label: 'team=returns', q: '3015', state: 'in_flight' })).toEqual([
      'labelled',
    ]);
    expect(await names({ label: 'team=returns', state: 'idle' })).toEqual([]);
    expect(await names({ q: 'ORD-3015', tool: 'refund_order' })).toEqual(['blanket']);
    const at = new Date((await list({ tool: 'send' })).runs[0].startedAt).toISOString();
    expect(await names({ from: at })).toEqual(['labelled']);
    expect(await names({ to: at, q: '3015' })).toEqual(['gossip', 'blanket', 'near-miss']);
    expect(await names({ idle: '1d' })).toEqual([]);
    expect(await names({ idle: '0s' })).toContain('blanket');
    for (const [name, value] of [
      ['idle', 'soon'],
      ['from', '2027-02-30'],
      ['cursor', 'x'],
      ['q', 'x'.repeat(201)],
    ]) {
      const { status, json } = await server.request('GET', withQuery('/v1/runs', { [name]: value }));
      expect([status, json.error.details.problems[0].path]).toEqual([400, `$.${name}`]);
    }
  });

  test('a term too common to list pages through each of its runs once', async () => {
    // Copies of one old run, as an import would add them: behind the cursor.
    const [{ id }] = (await list({ q: 'gossip' })).runs;
    await withStore(server, async (database) => {
      await copyRun(database, id, { last: 3000, text: 'gossip', at: 0 });
      await database.db.transaction(forgetAllRuns);
    });
    async function everyMatch(filter) {
      const ids = [];
      for (let cursor; cursor !== null; ) {
        const { json } = await server.request(
          'GET',
          withQuery('/v1/runs', { ...filter, limit: ids.length < 120 ? 60 : 1000, cursor }),
        );
        ids.push(...json.runs.map(({ run }) => run));
        cursor = json.next_cursor;
      }
      return [ids.length, new Set(ids).size];
    }
    await eventually({ tool: 'send' }).toEqual(['labelled']);
    await expect.poll(() => everyMatch({ q: 'ord-3015' }), SOON).toEqual([3004, 3004]);
    expect((await names({ q: 'ord-3015' })).slice(0, 3)).toEqual(['labelled', 'blanket', 'gossip']);
    expect(await everyMatch({ q: 'twice', tool: 'fetch', to: '1970-01-01T00:00:00.101Z' })).toEqual([100, 100]);
    expect(await names({ q: 'twice', state: 'parked' })).toEqual([]);

    // Every third copy moves to another project, so a page is merged from both.
    await withStore(server, ({ query }) =>
      query(`update runs set project = 'third' where last_at <= 3000 and last_at::int8 % 3 = 0`),
    );
    const to = '1970-01-01T00:00:00.301Z';
    for (const filter of [{ to }, { to, q: 'twice' }]) {
      expect(await everyMatch(filter)).toEqual([300, 300]);
      expect(await everyMatch({ ...filter, project: 'third' })).toEqual([100, 100]);
    }
  }, 60_000);

  test('a forgotten run leaves no row, and a run that is asked for is indexed again', async () => {
    const [{ id }] = (await list({ q: 'scripts' })).runs;
    await withStore(server, ({ db }) =>
      db.transaction(async (tx) => {
        await forgetRun(tx, id);
        expect([...(await tx.execute(`select from search_chunks where run_id = '${id}'`))]).toEqual([]);
        await indexRuns(tx, [id]);
      }),
    );
    await eventually({ q: '退款' }).toEqual(['scripts']);
  });
});

test('two servers on one Postgres keep one index', async () => {
  const one = await startServer('postgres', { tools: SCENE_TOOLS });
  const two = await startServer('postgres', {
    tools: SCENE_TOOLS,
    store: { ...(await createStore('embedded')), databaseUrl: one.store.databaseUrl },
  });
  const count = async (q) => (await two.request('GET', `/v1/runs?q=${q}`)).json.runs.length;
  try {
    const words = JSON.stringify(Array.from({ length: 20_000 }, (_, at) => `w${at}x`).join(' '));
    for (const server of [one, two]) await (await startRun(server, 'shared')).call('fetch', words, '"done"');
    await expect.poll(() => count('done'), SOON).toBe(2);
    expect([await count('w1x'), await count('w19999x')]).toEqual([2, 2]);
  } finally {
    await Promise.all([one.kill(), two.kill()]);
  }
});
