import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { batch, batchRunList } from '@/lib/api/batches/batches';
import { copyRun } from '@/test/copy-runs';
import { readActions, withStore } from '@/test/inspect-store';
import { drive } from '@/test/payments';
import { askDesk, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';

const SOON = { timeout: 20_000, interval: 20 };

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: SCENE_TOOLS, leaseTtl: 600 });
  const post = (path, body?, token?) => server.request('POST', `/api/batches${path}`, { body, token });
  const read = async (id) => batch.parse((await server.request('GET', `/api/batches/${id}`)).json);

  test('a batch outlives a crash, finishes each thread once, and skips those that woke or owe something', async () => {
    const { run } = await askDesk(server, 'replayed', 'Where is ORD-5126?');
    await askDesk(server, 'asked-again', 'Where is ORD-5126?');
    await askDesk(server, 'parked', 'Refund ORD-4400');
    await startRun(server, 'running');
    await withStore(server, (database) => copyRun(database, run, { last: 210, text: 'replayed', at: 0 }));

    const { id, counts } = batch.parse((await post('')).json);
    expect(counts).toEqual({ ready: 212, open_write: 1, running: 1 });
    await askDesk(server, 'replayed', 'Where is ORD-5126?');
    await askDesk(server, 'asked-again', 'And ORD-1042?');
    const body = { reason: 'Stale', count: 212 };
    const token = await server.createToken('support', 'Desk lead');
    expect((await post(`/${id}/confirm`, { ...body, count: 211 }, token)).json.error.code).toBe('stale');
    expect((await post(`/${id}/confirm`, body, await server.createToken('auditor'))).status).toBe(403);
    for (const _ of [1, 2]) expect((await post(`/${id}/confirm`, body, token)).status).toBe(200);

    await expect.poll(async () => (await read(id)).counts.finished, SOON).toBeGreaterThan(0);
    await server.restart();
    await expect
      .poll(() => read(id), SOON)
      .toMatchObject({ status: 'done', counts: { finished: 210, woke: 2, open_write: 1, running: 1 } });
    const listed = async (query) =>
      batchRunList.parse((await server.request('GET', `/api/batches/${id}/runs?${query}`)).json);
    expect((await listed('outcome=woke')).runs.map(({ name, state }) => `${name} ${state}`)).toEqual([
      'asked-again idle',
      'replayed idle',
    ]);
    const { next, runs } = await listed('outcome=finished');
    expect(runs[0]).toMatchObject({
      name: 'replayed210',
      state: 'closed',
      lastWords: expect.stringContaining('Linen sheets'),
    });
    expect((await listed(`outcome=finished&from=${next}`)).runs[0].name).toBe('replayed160');

    const actions = (await readActions(server)).filter(({ detail }) => detail.batch === id);
    expect(actions.map(({ action, actor, detail }) => `${action} ${actor.name} ${detail.reason}`)).toEqual([
      'batch.confirm Desk lead Stale',
      ...Array(210).fill('run.finish Desk lead Stale'),
    ]);
  }, 60_000);

  test('a misspelt filter, a missing reason and an unknown batch are refused', async () => {
    expect((await post('?idel=14d')).json.error.message).toContain('idel');
    const { id } = (await post('?state=idle')).json;
    expect((await post(`/${id}/confirm`, { reason: ' ', count: 2 })).json.error.message).toContain(
      'reason is required',
    );
    expect((await post(`/${id}/retry`)).status).toBe(409);
    expect((await post(`/${crypto.randomUUID()}/retry`)).status).toBe(404);
  });

  // It changes the store twice, and the embedded engine would have to restart for each.
  test.runIf(engine === 'postgres')('a retry touches only the failures', async () => {
    const [{ id: broken }] = (await server.request('GET', '/api/runs?state=idle')).json.runs;
    await withStore(server, ({ query }) =>
      query(
        `create trigger broken before insert on events for each row when (new.run_id = '${broken}') execute function refuse_change()`,
      ),
    );
    const { id } = (await post('?state=idle')).json;
    await post(`/${id}/confirm`, { reason: 'Stale', count: 2 });
    await expect.poll(() => read(id), SOON).toMatchObject({ status: 'done', counts: { finished: 1, failed: 1 } });
    await withStore(server, ({ query }) => query('drop trigger broken on events'));
    await post(`/${id}/retry`);
    await expect.poll(async () => (await read(id)).counts, SOON).toEqual({ finished: 2 });
  });
});

describe('what a batch leaves', () => {
  const server = useServer('postgres', { tools: SCENE_TOOLS });
  const counts = async (path) => (await server.request('GET', path)).json;

  test('a workflow that waits for its branches and a thread that owes a refund stay open, and counts agree with lists', async () => {
    const ask = (branch) => branch.ask('Go?', z.boolean());
    await harness(server).run({ name: 'waits', run: (context) => context.parallel([ask, ask]) });
    const owing = await drive(server);
    await owing.model('Refund ORD-6001');
    await owing.release();
    await askDesk(server, 'answered', 'Where is ORD-5126?');
    expect((await server.request('POST', '/api/batches?q=+')).json.error.message).toContain('is blank');
    expect((await server.request('POST', '/api/batches')).json.counts).toEqual({ ready: 1, waiting: 1, unfinished: 1 });
    const listed = (await counts('/api/runs?from=2020-01-01&state=parked')).runs.length;
    expect([listed, (await counts('/api/run-stats?from=2020-01-01')).states.parked]).toEqual([2, 2]);
  });
});
