import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { readActions } from '@/test/inspect-store';
import { caseOf, drive, inboxOf, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const refusal = ({ status, json }) => `${status} ${json.error?.code}`;
const order = { order: 'ORD-1', cents: 100 };
const large = { order: 'ORD-9', cents: 500_001 };

describe.each(FEATURE_ENGINES)('cases on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  test('a wrong amount is refused by name, and the right one appends one completion however often it is sent', async () => {
    const run = await park(server);
    const parked = caseOf(server, run.id, 3);
    expect((await parked.confirm({ ...paid(run.input), cents: 24000 })).json.error.details.problems[0].path).toBe(
      '$.cents',
    );
    const request = { requestId: randomUUID(), expectedHead: (await parked.view()).headHash };
    const taps = await Promise.all([1, 2, 3].map(() => parked.confirm(paid(run.input), request)));
    expect(taps.map(({ json }) => json.receipt)).toEqual(Array(3).fill(taps[0].json.receipt));
    expect((await run.events()).slice(4)).toMatchObject([
      { kind: 'ToolCallCompleted', payload: { settled_by: 'operator' } },
    ]);
    expect([taps[0].json.receipt.sequel, await inboxOf(server, run.id)]).toEqual(['waiting', []]);

    const again = await drive(server, { id: run.id });
    await again.model('first');
    await again.begin('pay_large', run.input);
    await expect.poll(async () => (await parked.view()).receipt.sequel).toBe('continued');
  });

  test('an old tab settles nothing, and is told who did', async () => {
    const run = await park(server);
    const [first, old] = [
      caseOf(server, run.id, 3, await server.createUser('operator', 'First operator')),
      caseOf(server, run.id, 3),
    ];
    const expectedHead = (await old.view()).headHash;
    await first.confirm(paid(run.input));
    const again = await drive(server, { id: run.id });
    await again.model('first');
    await again.begin('pay_large', run.input);
    await again.begin('pay_large', run.input);
    await again.release();
    expect((await old.confirm(paid(run.input, 're_2'), { expectedHead })).json.error).toMatchObject({
      code: 'stale',
      message: expect.stringContaining('First operator'),
    });
    expect(refusal(await caseOf(server, run.id, 5).confirm(paid(run.input), { expectedHead }))).toBe('409 stale');
    expect(await run.events()).toHaveLength(6);
  });

  test('a running write is in no inbox, and is settled only by taking over; its late result is then evidence', async () => {
    const run = await drive(server);
    await run.begin('pay', order);
    const running = caseOf(server, run.id, 1);
    expect(await inboxOf(server, run.id)).toEqual([]);
    expect(refusal(await running.confirm(paid(order)))).toBe('409 lease_held');
    expect(refusal(await running.act('resolve', { verdict: 'did_not_happen', takeOver: true }))).toBe('409 lease_held');
    expect((await running.confirm(paid(order), { takeOver: true })).json.receipt.decision.tookOver).toBe(true);

    await run.complete(paid(order));
    expect(await inboxOf(server, run.id)).toEqual([]);
    await run.complete(paid(order, 're_other'));
    await run.complete(paid(order, 're_other'));
    const { reports, reviews } = await running.view();
    expect([reports.map(({ kind }) => kind), await inboxOf(server, run.id)]).toEqual([['late', 'late'], ['review:1']]);
    await running.act('reviewed', { text: 'One refund only.', seenAt: reviews[0].at });
    expect(await inboxOf(server, run.id)).toEqual([]);
  });

  test('"it did not happen" frees a declared key', async () => {
    const run = await drive(server, { thread: false });
    const { idempotency_key } = (await run.begin('pay_once', order)).json;
    await run.release();
    await caseOf(server, run.id, 1).act('resolve', { verdict: 'did_not_happen' });
    expect(await (await drive(server, { id: run.id })).fork().call('pay_once', order)).toMatchObject({
      settled: false,
      idempotency_key,
    });
  });

  test('above the threshold a second person approves the exact bytes, on every route', async () => {
    const run = await park(server, large);
    const [asker, approver] = [
      await server.createUser('admin', 'Asker'),
      await server.createUser('operator', 'Approver'),
    ];
    const [mine, theirs] = [asker, approver].map((user) => caseOf(server, run.id, 3, user));
    const first = (await mine.confirm(paid(large))).json.proposal;
    expect(await inboxOf(server, run.id)).toEqual(['approval:3']);
    expect(refusal(await mine.act('approve', { proposalId: first.id }))).toBe('403 forbidden');
    const { token } = (
      await server.request('POST', '/api/tokens', { ...asker, body: { name: 'own', role: 'operator' } })
    ).json;
    expect(refusal(await run.resolve(paid(large), { token }))).toBe('409 approval_required');

    const edited = (await mine.confirm(paid(large, 're_edited'))).json.proposal;
    expect(refusal(await theirs.act('approve', { proposalId: first.id }))).toBe('409 stale');
    expect(await run.events()).toHaveLength(4);
    const { receipt } = (await theirs.act('approve', { proposalId: edited.id })).json;
    expect(receipt).toMatchObject({
      value: edited.output,
      decision: { by: { name: 'Asker' }, approver: { name: 'Approver' } },
    });
  });

  test('a lone override needs a reason and someone else’s review, and a declaration can forbid it', async () => {
    const run = await park(server, large);
    const alone = caseOf(server, run.id, 3);
    expect((await alone.act('resolve', { verdict: 'did_not_happen' })).json.open).toBe(true);
    expect(refusal(await alone.confirm(paid(large), { overrideReason: ' ' }))).toBe('400 bad_request');
    const { reviews } = (await alone.confirm(paid(large), { overrideReason: 'Nobody answers.' })).json;
    expect([reviews[0].kind, await inboxOf(server, run.id)]).toEqual(['override', ['review:3']]);
    expect(refusal(await alone.act('reviewed', { text: 'Fine.', seenAt: reviews[0].at }))).toBe('403 forbidden');

    const strict = await park(server, order, 'pay_strict');
    expect(
      refusal(await caseOf(server, strict.id, 3).confirm(paid(order), { overrideReason: 'Nobody answers.' })),
    ).toBe('403 forbidden');
  });

  test('escalating, claiming and correcting append nothing', async () => {
    // No other run has refunded this order, so it is not put up for review as a repeat.
    const run = await park(server, { order: 'ORD-4401', cents: 240_000 });
    const [one, two] = [await server.createUser('operator', 'One'), await server.createUser('operator', 'Two')];
    const [first, second] = [one, two].map((user) => caseOf(server, run.id, 3, user));
    await first.act('owner', { from: null, to: one.id });
    expect((await second.act('owner', { from: null, to: two.id })).json.error.message).toMatch('One has this now');
    const note = { kind: 'cannot_tell', text: 'a,"b"\n=1+1 退款', requestId: randomUUID() };
    await first.act('notes', note);
    await first.act('notes', note);
    expect((await first.act('owner', { from: one.id, to: two.id })).json).toMatchObject({
      open: true,
      owner: { name: 'Two' },
      notes: [{ text: note.text }],
    });
    expect(refusal(await first.act('notes', { text: 'a\0b' }))).toBe('400 bad_request');
    expect(refusal(await first.act('notes', { kind: 'correction', text: 'Early.' }))).toBe('409 wrong_state');
    expect([await inboxOf(server, run.id), (await run.events()).length]).toEqual([['parked:3'], 4]);

    await second.confirm(paid(run.input));
    await second.act('notes', { kind: 'correction', text: 'It was re_2.' });
    expect([await inboxOf(server, run.id), (await run.events()).length]).toEqual([[], 5]);
  });

  test('warns of a provider id or a subject that another write has', async () => {
    const input = { order: 'ORD-77', cents: 5 };
    const earlier = await drive(server, { name: 'earlier' });
    await earlier.call('pay', input, paid(input, 're_taken'));
    const parked = caseOf(server, (await park(server, input)).id, 3);
    const check = async (receipt) =>
      (await parked.act('check', { output: JSON.stringify(paid(input, receipt)) })).json.sameProviderId;
    expect([await check('re_free'), await check('re_taken')]).toMatchObject([
      [],
      [{ runName: 'earlier', seq: 1, summary: '$0.05 refund for ORD-77' }],
    ]);
    expect((await parked.view()).sameSubject).toMatchObject([{ runId: earlier.id }]);
  });

  test('a suspension takes an answer that fits its schema, and a budget an extension', async () => {
    const run = await drive(server, { thread: false });
    await run.append('Suspended', {
      reason: 'Ship it?',
      input_schema: { required: ['ok'], properties: { ok: { type: 'boolean' } } },
    });
    expect(await inboxOf(server, run.id)).toEqual(['waiting:1']);
    expect((await caseOf(server, run.id, 1).act('answer', { input: '{"ok":1}' })).json.error.message).toMatch('$.ok');
    await caseOf(server, run.id, 1).act('answer', { input: '{"ok":true}' });
    await run.append('BudgetExceeded', { budget: { kind: 'steps', limit: 20 }, observed: 20 }, 3);
    expect(
      (await caseOf(server, run.id, 3).act('answer', { input: '{"extend":{"tokens":5}}' })).json.error.message,
    ).toMatch('$.extend.steps');
    await caseOf(server, run.id, 3).act('answer', { input: '{"extend":{"steps":5}}' });
    expect((await run.events()).filter(({ kind }) => kind === 'Resumed').map(({ payload }) => payload.input)).toEqual([
      { ok: true },
      { extend: { steps: 5 } },
    ]);
  });

  test('each action is audited under the session’s name and role, and only the right roles may act', async () => {
    const [auditor, support, operator] = await Promise.all(
      ['auditor', 'support', 'operator'].map((role) => server.createUser(role, role)),
    );
    const [run, lost, idle] = [await park(server, large), await park(server), await drive(server)];
    await idle.model('hello', 'Hello.');
    await idle.release();
    const close = async ({ id }, verb, as) =>
      server.request('POST', `/api/runs/${id}/${verb}`, {
        ...as,
        body: { expectedHead: (await server.request('GET', `/api/runs/${id}`)).json.headHash },
      });

    for (const as of [auditor, support])
      expect(refusal(await caseOf(server, run.id, 3, as).confirm(paid(large)))).toBe('403 forbidden');
    expect(
      [
        await close(idle, 'finish', auditor),
        await close(lost, 'abandon', support),
        await close(lost, 'finish', support),
      ].map(refusal),
    ).toEqual(['403 forbidden', '403 forbidden', '409 wrong_state']);
    const propose = async () => (await caseOf(server, run.id, 3).confirm(paid(large))).json.proposal.id;
    const second = caseOf(server, run.id, 3, operator);
    await second.act('reject', { proposalId: await propose(), reason: 'Wrong id.' });
    await second.act('approve', { proposalId: await propose(), actor: { name: 'Someone else' } });
    await close(idle, 'finish', support);
    await close(lost, 'abandon', operator);

    expect((await idle.events()).at(-1).payload).toEqual({ output: 'Hello.' });
    expect(await inboxOf(server, lost.id)).toEqual(['review:3']);
    const actions = (await readActions(server)).filter(({ run_id }) => [run.id, lost.id, idle.id].includes(run_id));
    expect(actions.map(({ action, actor }) => `${action} ${actor.role}`)).toEqual([
      'resolve.propose admin',
      'resolve.reject operator',
      'resolve.propose admin',
      'run.resolve operator',
      'run.finish support',
      'run.abandon operator',
    ]);
    expect(actions[3]).toMatchObject({
      actor: { name: 'operator' },
      at: expect.any(String),
      detail: { evidence: 'the bank' },
    });
  });

  test('when a lease lapses, its run reaches the inbox with no request from the agent', async () => {
    await server.restart({ leaseTtl: 0.3 });
    const [parked, stalled, between, answered] = await Promise.all([1, 2, 3, 4].map(() => drive(server)));
    await Promise.all([
      parked.begin('pay_large', order),
      stalled.begin('pay', order),
      between.model('A'),
      answered.model('A', 'Hi.'),
    ]);
    const inbox = () => Promise.all([parked, stalled, between, answered].map(({ id }) => inboxOf(server, id)));
    await expect.poll(inbox, { timeout: 10_000 }).toEqual([['parked:1'], ['stalled:1'], ['stalled:2'], []]);
    await stalled.post('heartbeat');
    expect(await inboxOf(server, stalled.id)).toEqual([]);
  });
});
