import { createHash, randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const order = { order: 'ORD-1', cents: 100 };
const refusal = ({ status, json }) => `${status} ${json.error?.code}`;
const sha256 = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;

describe.each(ENGINES)('/v1 on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  test('a lease has one holder, and the gate tells its refusals apart', async () => {
    const run = await drive(server);
    const beat = (headers) => server.request('POST', `/v1/client-runs/${run.id}/heartbeat`, { headers });
    const again = await server.request('POST', '/v1/client-runs', {
      body: { run_id: run.id.replaceAll('-', '').toUpperCase() },
    });
    expect(again.json.error).toMatchObject({ code: 'lease_held', details: { lapses_in_seconds: expect.any(Number) } });
    expect([await beat({}), await beat({ 'x-drive-token': 'dt_0' })].map(refusal)).toEqual([
      '401 missing_drive_token',
      '403 invalid_drive_token',
    ]);
    expect((await run.post('heartbeat')).json).toEqual({ lapses_in_seconds: 60 });
    expect([(await run.release()).json, (await run.release()).json]).toEqual([{ released: true }, { released: false }]);
    expect(refusal(await run.post('heartbeat'))).toBe('404 unknown_run');
  });

  test('values come back exactly as they were sent', async () => {
    const value = '{"2":9007199254740993,"1":[2400.10,1e400,-0],"s":"a\\u0000\\ud83d\\u9000","s":null}';
    const run = await drive(server, { name: 'nul\0 and half \ud83d' });
    const intent = `{"seq":1,"tool":"notify","input": ${value}}`;
    await run.post('client-tool-intent', intent);
    await run.post('client-tool-completion', `{"seq":1,"output":${value}}`);
    expect((await run.post('client-tool-intent', intent)).text).toContain(`"output":${value}`);
    expect((await server.request('GET', `/v1/client-runs/${run.id}/log`)).text.split(value)).toHaveLength(3);
  });

  test('keys hash the canonical form', async () => {
    const run = await drive(server, { thread: false });
    expect((await run.call('pay', order)).idempotency_key).toBe(sha256(`{"run":"${run.id}","seq":1,"tool":"pay"}`));
    expect((await run.call('pay_once', order)).idempotency_key).toBe(
      sha256(`{"order":"ORD-1","run":"${run.id}","tool":"pay_once"}`),
    );
  });

  test('null is an output, and 10.0 equals 10', async () => {
    const run = await drive(server);
    await run.begin('notify', {});
    expect((await run.complete(null)).status).toBe(200);
    await run.post('client-tool-intent', '{"seq":3,"tool":"pay","input":{"order":"A","cents":10.0}}');
    expect((await run.post('client-tool-completion', { seq: 3, output: paid({ order: 'A', cents: 10 }) })).status).toBe(
      200,
    );
  });

  test('a bad request names its cause and writes nothing', async () => {
    const run = await drive(server);
    const event = (seq, kind, payload) => ({
      run_id: run.id,
      seq,
      schema_version: 1,
      recorded_at: '1970-01-01T00:00:00Z',
      event: { kind, payload },
    });
    const good = event(1, 'NodeEntered', { node: 'a' });
    for (const [route, body, expected, cause] of [
      ['client-tool-intent', '{"seq":1,', '400 bad_request', 'line 1'],
      [
        'client-tool-intent',
        '{"seq":1.0,"tool":"notify","input":1}',
        '400 bad_request',
        '$.seq must be a whole number',
      ],
      ['client-tool-intent', '{"seq":1,"seq":1,"tool":"notify","input":1}', '400 bad_request', '$.seq is given twice'],
      ['client-tool-intent', { seq: 1, tool: 'notify' }, '400 bad_request', '$.input is required'],
      ['client-tool-intent', `{"seq":1,"tool":"notify","input":${'['.repeat(200)}`, '400 bad_request', '120 levels'],
      ['client-tool-intent', { seq: 1, tool: 'pay', input: { order: 'A' } }, '400 bad_request', '$.cents is required'],
      ['client-tool-intent', { seq: 1, tool: 'steal', input: 1 }, '404 unknown_tool', 'steal'],
      ['client-model-intent', { seq: 1e19, request_hash: 'h' }, '409 divergence', 'next position'],
      ['events', { events: [good, event(2, 'RunFailed', {})] }, '400 bad_request', '$.events[1].event.payload.error'],
      ['events', { events: [good, event(3, 'NodeExited', { node: 'a' })] }, '409 divergence', 'next position'],
      ['events', { events: [good, event(2, 'SleepCompleted', {})] }, '409 divergence', 'no sleep'],
      [
        'events',
        { events: [event(1, 'ModelCallRequested', { seq: 1, request_hash: 'h' })] },
        '422 unsupported_event_kind',
        'ModelCall',
      ],
      ['events', { events: Array(1025).fill(good) }, '413 payload_too_large', '1024'],
    ]) {
      const answer = await run.post(route, body);
      expect([refusal(answer), answer.json.error.message]).toEqual([expected, expect.stringContaining(cause)]);
    }
    expect(await run.events()).toHaveLength(1);
    expect((await run.post('events', { events: [good, good] })).json).toEqual({ appended: [1, 1] });
  });

  test('an agent can neither resolve nor abandon, and an operator cannot drive', async () => {
    const token = await server.createToken('agent');
    const run = await drive(server, { token });
    expect(refusal(await run.append('RunAbandoned', {}, 1))).toBe('403 forbidden');
    await run.begin('pay_large', order);
    const output = paid(order);
    const refused = [
      await run.complete(output),
      await run.post('resolve', { output }),
      await run.resolve(output, { token }),
    ];
    expect(refused.map(refusal)).toEqual(['403 client_completion_refused', '403 forbidden', '403 forbidden']);
    await expect(drive(server, { token: await server.createToken('operator') })).rejects.toThrow('forbidden');
    expect((await run.events())[0].payload.caller).toBe('agent token');
  });

  test('a write that parks on a crash is refused to a later attempt', async () => {
    const { id, input } = await park(server, order, 'pay_cash');
    const again = await drive(server, { id });
    await again.model('first');
    expect((await again.begin('pay_cash', input)).json.error).toMatchObject({
      code: 'needs_reconciliation',
      details: { intent: { seq: 3 } },
    });
  });

  test('a long log is read whole, from any position, and as a stream that ends', async () => {
    const run = await drive(server);
    for (let step = 0; step < 4; step++) await run.call('notify', { step }, 'x'.repeat(700_000));
    await run.release();
    expect((await drive(server, { id: run.id })).log.map(({ seq }) => seq)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
    expect((await server.request('GET', `/v1/client-runs/${run.id}/log?from_seq=7`)).json.log).toHaveLength(2);
    const { text } = await server.request('GET', `/v1/runs/${run.id}/events`, { headers: { 'last-event-id': '6' } });
    expect(text.match(/^id: .*/gm)).toEqual(['id: 7', 'id: 8']);
    expect(text).toMatch(/event: end\ndata: {"status":{"state":"running"},"detached":true}\n\n$/);
  });

  test('the list is oldest first, or newest activity first by cursor', async () => {
    const runs = [await drive(server), await drive(server), await drive(server)];
    await runs[0].append('RunCompleted', { output: 'done' });
    const list = async (query) => (await server.request('GET', `/v1/runs${query}`)).json;
    const ids = (page) => page.runs.map(({ run }) => runs.findIndex(({ id }) => id === run));
    expect(ids(await list('')).slice(-3)).toEqual([0, 1, 2]);
    const first = await list('?limit=2');
    expect([ids(first), ids(await list(`?limit=1&cursor=${first.next_cursor}`))]).toEqual([[0, 2], [1]]);
    expect((await list('?state=closed')).runs[0].status).toEqual({ state: 'completed', output: 'done' });
    expect((await list('?cursor=x')).error.message).toMatch('cursor');
  });

  test('the routes for server-driven runs refuse as Salvor does', async () => {
    const { id } = await park(server);
    const post = (route, body = {}) => server.request('POST', `/v1/runs/${route}`, { body }).then(refusal);
    expect(await post(`${id}/resume`)).toBe('409 client_driven_run');
    expect(await post(`${id}/fork`, { from_node: 'a' })).toBe('409 origin_needs_reconciliation');
    expect((await server.request('POST', `/v1/runs/${id}/abandon`)).json.status.unresolved_write).toEqual({
      seq: 3,
      tool: 'pay_large',
    });
    expect([
      await post(`${id}/abandon`),
      await post(`${id}/fork`, { from_node: 'a' }),
      await post(`${randomUUID()}/abandon`),
    ]).toEqual(['409 wrong_state', '409 not_a_graph_run', '404 unknown_run']);
  });
});
