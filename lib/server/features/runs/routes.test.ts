import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { pathComparison, pathList, stepDiff } from '@/lib/api/runs/comparisons';
import { runDetail, runList } from '@/lib/api/runs/runs';
import { attemptPage, stepDetail, stepWindow } from '@/lib/api/runs/timeline';
import { askDesk, divergedRun, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { Crash } from '@/test/scripted-agent';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: SCENE_TOOLS, leaseTtl: 1 });
  const get = (path, options?) => server.request('GET', `/api/runs${path}`, options);
  const read = async (schema, path) => schema.parse((await get(path)).json);
  const markers = async (run, query = '') =>
    (await read(stepWindow, `/${run}/steps${query}`)).steps
      .flatMap(({ seq, marker }) => (marker ? `${marker.how}${marker.forked ? '+forked' : ''}@${seq}` : []))
      .join(' ');

  test('a replay marks every step replayed in its own attempt only', async () => {
    const { run } = await askDesk(server, 'replay', 'Refund ORD-1042');
    await askDesk(server, 'replay', 'Refund ORD-1042');
    expect(await markers(run, '?attempt=1')).toBe('live@1 live@3 live@5 live@7 live@9');
    expect(await markers(run, '?attempt=2')).toBe('replayed@1 replayed@3 replayed@5 replayed@7 replayed@9');
    expect((await read(attemptPage, `/${run}/attempts`)).attempts).toMatchObject([
      { number: 1, replayed: 0, fresh: 5, ending: 'answered' },
      { number: 2, replayed: 5, fresh: 0 },
    ]);
  });

  test('a write that is picked up after a crash is live in both attempts, and is not timed', async () => {
    const lookup_order = () => ({ order_id: 'ORD-3391', status: 'paid', item: 'Lamp', total_cents: 9200 });
    const refund_order = () => {
      throw new Crash();
    };
    const { run } = await askDesk(server, 'crash', 'Refund ORD-3391', {
      tools: { lookup_order, refund_order, refund_large: refund_order },
    });
    await expect.poll(async () => (await read(runDetail, `/${run}`)).state, { timeout: 10_000 }).toBe('stalled');
    await askDesk(server, 'crash', 'Refund ORD-3391');
    expect(await markers(run, '?attempt=2')).toBe('replayed@1 replayed@3 replayed@5 live@7 live@9');
    expect((await read(attemptPage, `/${run}/attempts`)).attempts).toMatchObject([
      { fresh: 4, ending: 'lapsed' },
      { replayed: 3, pickedUp: 7, fresh: 1, freshRow: 4 },
    ]);
    expect((await read(stepDetail, `/${run}/steps/7`)).step.durationMs).toBeUndefined();
  });

  test('a second turn is titled as one, and its copied write points at the original', async () => {
    await askDesk(server, 'twice', 'Refund ORD-3015');
    const { run } = await askDesk(server, 'twice', 'I still want my refund for ORD-3015');
    expect(await markers(run, '?attempt=2')).toBe(
      'live+forked@11 live+forked@13 live+forked@15 copied+forked@17 live+forked@19',
    );
    expect((await read(pathList, `/${run}/branches`)).branches).toMatchObject([
      { title: 'Turn 2', diverged: false, start: 11, at: 1 },
    ]);
    const { pairs, right } = await read(pathComparison, `/${run}/branches/11`);
    expect(pairs.map((pair) => [pair.left.seq, pair.right.seq, pair.same])).toEqual([
      [1, 11, false],
      [3, 13, true],
      [5, 15, false],
      [7, 17, true],
      [9, 19, false],
    ]);
    expect(right.writes).toMatchObject([{ seq: 17, copyOf: 7 }]);
  });

  test('a divergence has its shared steps, its writes and the field that changed', async () => {
    const run = await divergedRun(server, 'diverged');
    expect(await read(pathComparison, `/${run}/branches/11`)).toMatchObject({
      branch: { title: 'Diverged at step 5', diverged: true },
      shared: { count: 2, last: [{ seq: 1 }, { seq: 3 }] },
      left: { steps: 3, writes: [{ title: '$64.00 refund for ORD-2630' }] },
      right: { steps: 1, writeCount: 0 },
    });
    expect((await read(stepDiff, `/${run}/diff?left=5&right=11`)).parts[0].changes).toMatchObject([
      { path: '$.messages[2].content.status', before: '"paid"', after: '"unknown"' },
    ]);
  });

  test('a path ends where the next one starts', async () => {
    const asked = [];
    for (const order of ['1042', '2177', '2630']) asked.push(await askDesk(server, 'turns', `Where is ORD-${order}?`));
    const { run } = asked[0];
    expect((await read(pathList, `/${run}/branches?after=7`)).branches).toMatchObject([{ title: 'Turn 3', start: 13 }]);
    expect(await read(pathComparison, `/${run}/branches/7`)).toMatchObject({
      left: { steps: 3 },
      right: { steps: 3 },
      pairCount: 3,
    });
  });

  test('windows cover a log of mixed rows once, and any event finds its step', async () => {
    const run = await startRun(server, 'windows');
    const starts = [0];
    for (let length = 1; starts.length < 120; ) {
      starts.push(length);
      if (starts.length % 3 === 0) await run.fillTo(++length);
      else length += await run.call('fetch', `{"n":${length}}`).then(() => 2);
    }
    const windows = await Promise.all(
      [0, 50, 100, 150].map((from) => read(stepWindow, `/${run.id}/steps?from=${from}`)),
    );
    expect(windows.flatMap(({ steps }) => steps.map(({ row, seq }) => [row, seq]))).toEqual([...starts.entries()]);
    await run.forkAfter('fetch', '{"n":1}');
    const isFinal = async (query) => (await read(stepWindow, `/${run.id}/steps?${query}`)).final;
    const queries = ['from=50&attempt=1', 'from=100&attempt=1', 'from=50&attempt=2', 'from=50'];
    expect(await Promise.all(queries.map(isFinal))).toEqual([true, false, false, false]);
    expect((await read(stepDetail, `/${run.id}/steps/${starts[100] + 1}`)).step).toMatchObject({
      row: 100,
      seq: starts[100],
    });
  });

  test('payloads arrive as written, and a huge one as a preview and a download', async () => {
    const run = await startRun(server, 'exact');
    const exact = '{"id":9007199254740993,"fee":2400.10,"note":"a\\u0000b","half":"\\ud83d"}';
    const huge = `{"text":"${'💸'.repeat(1_250_000)}"}`;
    await run.call('fetch', exact, huge);
    const { text, json } = await get(`/${run.id}/steps/1`);
    const [input, output] = stepDetail.parse(json).payloads.map(({ payload }) => payload);
    expect(input.text).toBe(exact);
    expect(text.length).toBeLessThan(100_000);
    expect([output.bytes, output.text.isWellFormed()]).toEqual([Buffer.byteLength(huge), true]);
    expect((await server.request('GET', output.download)).text === huge).toBe(true);
  });

  test('the list pages through every run once, and stays small with large inputs', async () => {
    const made = [];
    for (let count = 0; count < 55; count++) {
      const run = await startRun(server, `large-${count}`);
      await run.call('send', `{"body":"${'退'.repeat(count < 50 ? 5000 : 350_000)}"}`);
      await run.release();
      made.unshift(run.id);
    }
    const first = await get('');
    expect(Buffer.byteLength(first.text)).toBeLessThan(100_000);
    const second = await read(runList, `?cursor=${first.json.nextCursor}`);
    expect([...runList.parse(first.json).runs, ...second.runs].slice(0, 55).map(({ id }) => id)).toEqual(made);
    expect(second.nextCursor).toBeUndefined();
  });

  test('a parked run leads with its open write, and names who settles it', async () => {
    const { run } = await askDesk(server, 'parked', 'Refund ORD-4400');
    expect(await read(runList, '?state=parked')).toMatchObject({
      runs: [{ name: 'parked', waitsAt: 7, headline: { text: '$2,400.00 refund for ORD-4400', outcome: 'open' } }],
      counts: { parked: 1, blocked: 0 },
    });
    const output = { order_id: 'ORD-4400', amount_cents: 240_000, refund_id: 're_1', status: 'succeeded' };
    await server.request('POST', `/v1/runs/${run}/resolve`, {
      body: { output },
      token: await server.createToken('operator', 'Night shift'),
    });
    expect(await read(stepDetail, `/${run}/steps/8`)).toMatchObject({
      step: { seq: 7, by: 'operator' },
      actor: { name: 'Night shift', role: 'operator' },
    });
  });

  test('a bad address is refused with its cause', async () => {
    const { id } = await startRun(server, 'refusals');
    const cases = [
      ['?state=stuck', 400, '$.state must be one of'],
      ['?cursor=x', 400, '$.cursor'],
      ['/x', 400, '$.id must be a UUID'],
      [`/${randomUUID()}`, 404, 'no run'],
      [`/${id}/steps?from=-1`, 400, '$.from'],
      [`/${id}/steps?attempt=9`, 404, 'no attempt 9'],
      [`/${id}/steps/99999999999`, 400, '$.seq'],
      [`/${id}/steps/5`, 404, 'no event 5'],
      [`/${id}/branches/0`, 404, 'No path'],
      [`/${id}/branches/999999999`, 404, 'No path'],
      [`/${id}/diff?left=0`, 400, '$.right is required'],
      [`/${id}/events/0/download?field=output`, 404, 'no field "output"'],
    ];
    for (const [path, status, cause] of cases) {
      expect(await get(path), path).toMatchObject({
        status,
        json: { error: { message: expect.stringContaining(cause) } },
      });
    }
  });

  test('neither a stranger nor an agent can read the console', async () => {
    const { id } = await startRun(server, 'private');
    const agent = await server.createToken('agent');
    const below = [
      '',
      '/attempts',
      '/steps',
      '/steps/0',
      '/events/0/download',
      '/branches',
      '/branches/1',
      '/diff?left=0&right=0',
    ];
    for (const path of ['/api/live', '/api/runs', ...below.map((end) => `/api/runs/${id}${end}`)]) {
      const statuses = [null, agent].map(async (token) => (await server.request('GET', path, { token })).status);
      expect(await Promise.all(statuses), path).toEqual([401, 403]);
    }
  });
});
