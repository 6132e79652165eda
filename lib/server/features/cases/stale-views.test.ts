/** People act on what they last saw, which may no longer be so. */
import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { seeded } from '@/test/faults/random';
import { withStore } from '@/test/inspect-store';
import { SOON } from '@/test/lived-in-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { runCli } from '@/test/server';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { Desk, newOrder, TOOLS, timeOut } from '@/test/writes/desk';

const server = useServer('postgres', { tools: { ...TOOLS, ...PAYMENT_TOOLS } });
let ana, ben;
beforeAll(async () => {
  ana = { ...(await server.createUser('operator', 'Ana')), name: 'Ana' };
  ben = { ...(await server.createUser('operator', 'Ben')), name: 'Ben' };
});

const get = async (path) => (await server.request('GET', path)).json;
const said = ({ json }) => json.error?.message;
const parked = (cents = 100, tool = 'pay_large') => park(server, { order: newOrder(), cents }, tool);
const both = ({ id }, seq = 3) => [ana, ben].map((person) => caseOf(server, id, seq, person));
const abandon = ({ id }, person, { headHash, seen }, reason = 'Cancelled') =>
  server.request('POST', `/api/runs/${id}/abandon`, { ...person, body: { expectedHead: headHash, seen, reason } });

describe('a decision', () => {
  test('neither replaces nor approves a request that its maker has not seen, on any route', async () => {
    const run = await parked(900_000);
    const [hers, his] = both(run);
    const stale = await hers.view();
    const { proposal } = (await his.confirm(paid(run.input))).json;
    const output = JSON.stringify(paid(run.input));
    const answers = [
      await hers.act('resolve', { verdict: 'did_not_happen' }, stale),
      await hers.act('resolve', { output }, stale),
      await hers.act('resolve', { output, seen: undefined }),
      await hers.act('resolve', { output, verdict: 'by_hand' }),
      await hers.act('resolve', { verdict: 'did_not_happen', overrideReason: 'Nobody answers' }),
      await run.resolve(paid(run.input, 're_2')),
      await abandon(run, ana, stale),
    ];
    for (const answer of answers)
      expect(said(answer)).toMatch(/^Nothing was recorded. Ben has asked for approval.*re_1/);
    expect(await hers.view()).toMatchObject({ open: true, proposal });
    expect((await run.resolve(paid(run.input))).status).toBe(200);
  });

  test('that comes second is told who came first, and what they did', async () => {
    const asking = await drive(server, { thread: false });
    await asking.append('Suspended', { reason: 'Ship it?', input_schema: { type: 'boolean' } });
    const [hers, his] = both(asking, 1);
    const stale = await hers.view();
    await his.act('answer', { input: 'true' });
    expect(said(await hers.act('answer', { input: 'false' }, stale))).toMatch('Ben has already settled this: answered');
    expect(said(await abandon(asking, ana, stale))).toMatch('Ben has settled step 1: answered');

    const idle = await drive(server);
    await idle.model('hello', 'Hello.');
    await idle.release();
    const body = { expectedHead: (await get(`/api/runs/${idle.id}`)).headHash };
    const finish = (person) => server.request('POST', `/api/runs/${idle.id}/finish`, { ...person, body });
    await finish(ben);
    expect(said(await finish(ana))).toMatch('Ben has finished the run');
  });

  test('that a write did not happen is refused if the agent has sent it again since', async () => {
    const run = await parked(100, 'pay');
    const [hers] = both(run);
    const stale = await hers.view();
    const again = await drive(server, { id: run.id });
    await again.model('first');
    await again.begin('pay', run.input);
    await again.release();
    expect(said(await hers.act('resolve', { verdict: 'did_not_happen' }, stale))).toMatch('has sent the write again');
  });

  test('against the agent’s claim of success takes a second, knowing request from the command line', async () => {
    const [run, input] = [await drive(server), { order: newOrder(), cents: 100 }];
    await run.begin('pay_large', input);
    await run.complete(paid(input, 're_claimed'));
    await run.release();
    const deny = (...more) =>
      runCli(['resolve', run.id, '--did-not-happen', ...more], {
        DRYDOCK_URL: server.url,
        DRYDOCK_TOKEN: server.token,
      });
    const { code, stderr } = await deny();
    expect([code, stderr]).toEqual([1, expect.stringContaining('re_claimed')]);
    expect((await deny('--seen', /--seen (\S+)/.exec(stderr)[1])).code).toBe(0);
  });

  test('with another provider id than the agent claimed takes a knowing request too, except on /v1', async () => {
    async function claimed() {
      const [run, input] = [await drive(server), { order: newOrder(), cents: 100 }];
      await run.begin('pay_large', input);
      await run.complete(paid(input, 're_claimed'));
      await run.release();
      const env = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token };
      const confirm = (id, ...more) =>
        runCli(['resolve', run.id, '--output', JSON.stringify(paid(input, id)), ...more], env);
      return { id: run.id, input, confirm };
    }
    const [other, same, stock] = await Promise.all([claimed(), claimed(), claimed()]);
    const [refused, agreed] = await Promise.all([other.confirm('re_other'), same.confirm('re_claimed')]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/re_claimed.*made twice/) });
    expect(agreed).toMatchObject({ code: 0, stdout: expect.stringContaining('when a worker or your application') });
    expect((await other.confirm('re_other', '--seen', /--seen (\S+)/.exec(refused.stderr)[1])).code).toBe(0);
    const output = paid(stock.input, 're_other');
    expect((await server.request('POST', `/v1/runs/${stock.id}/resolve`, { body: { output } })).status).toBe(200);
    const views = await Promise.all([other, same, stock].map(({ id }) => caseOf(server, id, 1).view()));
    expect(views.map((view) => view.otherClaimedIds)).toEqual([['re_claimed'], [], ['re_claimed']]);
  });

  test('about a held write is refused if the write that it resembles has been corrected since', async () => {
    const input = { order: newOrder(), cents: 100 };
    const [first, held] = [await drive(server), await drive(server)];
    await first.call('refund', input);
    await held.begin('refund', input);
    const [hers] = both(held, 1);
    const stale = await hers.view();
    await both(first, 1)[1].act('notes', { kind: 'correction', text: 'Never paid' });
    for (const seen of [stale.seen, undefined])
      expect(said(await hers.act('resolve', { verdict: 'same', seen }))).toMatch(/Ben corrected.*Never paid/);
  });

  test('is repeated safely, but other words under a note’s id are not taken for saved', async () => {
    const run = await parked(900_000);
    const [hers, his] = both(run);
    const requestId = randomUUID();
    await hers.act('notes', { requestId, text: 'First' });
    expect((await hers.act('notes', { requestId, text: 'Edited' })).status).toBe(409);
    const rejection = { proposalId: (await his.confirm(paid(run.input))).json.proposal.id, reason: 'Wrong id' };
    expect([(await hers.act('reject', rejection)).status, (await hers.act('reject', rejection)).status]).toEqual([
      200, 200,
    ]);
  });
});

test.each(['a', 'c'])('two operators who act from stale views each get a true answer (seed %s)', async (seed) => {
  const { below, pick } = seeded(seed);
  /** All that people have had recorded about a case, by who said it. It is read from the view, and not from `seen`. */
  const statementsIn = ({ notes, proposal, receipt, ending }) =>
    [
      ...notes.map(({ by, text }) => [by.name, text]),
      proposal && [proposal.by.name, `asked ${proposal.evidence}`],
      receipt && [(receipt.decision.approver ?? receipt.decision.by).name, `settled ${receipt.decision.evidence}`],
      ending && !receipt && [ending.by, ending.reason],
    ].filter(Boolean);
  const tally = { taken: 0, refusedAsUnseen: 0 };

  for (let round = 0; round < 5; round++) {
    const run = await parked(pick([100, 900_000, 900_000]));
    const cases = both(run);
    let now = await cases[0].view();
    const views = [now, now];
    for (let step = 0; step < 9 && !now.ending; step++) {
      const who = below(2);
      if (below(3) === 0) views[who] = now;
      const [person, { act }, from, words] = [[ana, ben][who], cases[who], views[who], `words ${step}`];
      const output = JSON.stringify(paid(run.input, pick(['re_1', 're_2'])));
      const { proposal } = from;
      const moves = from.receipt
        ? [() => act('notes', { kind: 'correction', text: words }, from)]
        : proposal
          ? [
              () => act('reject', { proposalId: proposal.id, reason: words }, from),
              () => act('approve', { proposalId: proposal.id }, from),
            ]
          : [
              () => act('resolve', { output, evidence: words }, from),
              () => act('resolve', { verdict: 'did_not_happen', evidence: words }, from),
              () => act('notes', { kind: 'cannot_tell', text: words }, from),
              ...(below(3) === 0 ? [() => abandon(run, person, from, words)] : []),
            ];
      const answer = await pick(moves)();
      const before = now;
      now = await cases[0].view();
      const known = statementsIn(from).map(String);
      const unseen = statementsIn(before).filter((one) => one[0] !== person.name && !known.includes(String(one)));

      if (answer.status === 200) {
        tally.taken++;
        expect(unseen).toEqual([]);
        const approved = now.receipt?.decision.approver && !before.receipt;
        expect(statementsIn(now)).toContainEqual([
          person.name,
          expect.stringContaining(approved ? proposal.evidence : words),
        ]);
        if (approved) expect(now.receipt.value.text).toBe(proposal.output.text);
      } else {
        expect(statementsIn(now)).toEqual(statementsIn(before));
        if (unseen.length > 0) {
          tally.refusedAsUnseen++;
          // Who settled it comes before any other news.
          const { by, approver = by } = /settled/.test(said(answer)) ? before.receipt.decision : {};
          for (const name of by ? [by.name, approver.name] : [unseen[0][0]]) expect(said(answer)).toContain(name);
        } else if (from.seen === before.seen) expect(said(answer)).toBe('You cannot approve your own request.');
      }
    }
  }
  expect(Math.min(tally.taken, tally.refusedAsUnseen)).toBeGreaterThan(3);
});

describe('a write’s story', () => {
  test('has its correction in related writes, copies, the graph, the attempts grid, the list and the inbox', async () => {
    const input = { order: newOrder(), cents: 100 };
    const [original, copy] = [await drive(server, { thread: false }), await drive(server, { thread: false })];
    for (const run of [original, copy]) {
      const { json } = await run.intent('tool', { tool: 'pay', input, drydock: { key: input.order } });
      if (!json.settled) await run.complete(paid(input));
    }
    const [hers] = both(original, 1);
    await hers.act('notes', { kind: 'correction', text: 'Never paid' });
    await hers.act('notes', { kind: 'cannot_tell', text: 'Ask the bank' });
    const other = await park(server, input);
    const items = (await get('/api/inbox?group=review&limit=100')).groups.flatMap((group) => group.items);
    const shown = [
      (await both(other)[0].view()).sameSubject[0],
      (await both(copy, 1)[0].view()).description,
      (await get(`/api/runs/${copy.id}/steps`)).steps[1].write,
      (await get(`/api/runs/${copy.id}`)).headline.write,
      (await get(`/api/graphs/${original.id}`)).nodes[0].write,
      (await get(`/api/runs/${original.id}/grid`)).rows[0].step.write,
      items.find(({ runId }) => runId === original.id).write,
    ];
    const story = { money: '$1.00', standing: 'done', correction: { text: 'Never paid', by: { name: 'Ana' } } };
    expect(shown).toMatchObject(shown.map(() => story));
    expect(shown[1].copyOf).toEqual({ runId: original.id, seq: 1 });
  });

  test('links two tries on a later turn, and its receipt then stops waiting', async () => {
    const desk = new Desk(server);
    const question = `plain ${newOrder()}`;
    await desk.ask('hello');
    desk.after = timeOut;
    await desk.ask(question);
    const { seq, receipt } = await desk.decide('try_again');
    desk.after = undefined;
    await desk.ask(question);
    const first = await caseOf(server, desk.id, seq).view();
    const second = await caseOf(server, desk.id, first.description.retriedAt).view();
    expect([receipt.sequel, first.receipt.sequel]).toEqual(['waiting', 'continued']);
    expect(second.description).toMatchObject({ retryOf: seq, standing: 'done' });
  });

  test('is the case of a run that stalls after it, and keeps its request when the run is abandoned', async () => {
    const [stalled, input] = [await drive(server, { thread: false }), { order: newOrder(), cents: 100 }];
    await stalled.begin('pay_large', input);
    await stalled.release();
    await both(stalled, 1)[0].confirm(paid(input));
    await withStore(server, ({ query }) => query('update runs set slot = 0 where id = $1', [stalled.id]));
    const { items } = (await get('/api/inbox')).groups.find(({ group }) => group === 'stalled');
    expect(items).toContainEqual(expect.objectContaining({ runId: stalled.id, seq: 1, money: '$1.00' }));
    expect(await both(stalled, 1)[0].view()).toMatchObject({ stalled: true, receipt: { sequel: 'waiting' } });
    expect(await both(stalled, 2)[0].view()).toMatchObject({ sameSubject: [], description: { settledBy: 'Ana' } });

    const run = await parked(900_000);
    const [hers, his] = both(run);
    await his.confirm(paid(run.input));
    await abandon(run, ana, await hers.view());
    expect(await his.view()).toMatchObject({
      proposal: { by: { name: 'Ben' } },
      ending: { how: 'abandoned', by: 'Ana', reason: 'Cancelled' },
      description: { standing: 'unknown' },
    });
  });

  test('stays the agent’s in a fork, and an edited fork is not taken for the one that was made', async () => {
    const wire = defineTool({ name: 'wire', onRepeat: 'allow', run: () => 'sent' });
    const twice = defineWorkflow({
      name: 'twice',
      run: async (context) => [await context.tool(wire, { to: 'north' }), await context.tool(wire, { to: 'south' })],
    });
    const { run } = await harness(server)
      .appOf({ tools: [wire], workflows: [twice] })
      .run(twice, {});
    const { seq } = (await get(`/api/runs/${run}/steps`)).steps.findLast(({ write }) => write);
    const body = { requestId: randomUUID(), acknowledged: [`${run}/${seq}`] };
    const fork = (more) => server.request('POST', `/api/runs/${run}/cases/${seq}/fork`, { body: { ...body, ...more } });
    expect([(await fork({})).status, (await fork({})).status, (await fork({ result: '"x"' })).status]).toEqual([
      201, 201, 409,
    ]);
    const { steps } = await get(`/api/runs/${body.requestId}/steps`);
    expect(steps.filter(({ by }) => by)).toEqual([]);
    expect(steps.at(-1).write.copyOf.runId).toBe(run);
    expect((await get(`/api/runs/${body.requestId}`)).cause).toBe('resolved');
  });

  test('leads a search that matched it, although the run has made a later one', async () => {
    const run = await drive(server);
    await run.append('NowObserved', { now: '2027-01-01T00:00:00Z' });
    for (const order of ['ORD-7003', 'ORD-7004']) await run.call('pay', { order, cents: 100 });
    const lead = async (q) => {
      const [hit] = (await get(`/api/runs?q=${q}`)).runs;
      return (hit?.foundWrite ?? hit?.headline.write)?.summary;
    };
    await expect
      .poll(() => Promise.all(['ORD-7003', 'ORD-7004'].map(lead)), SOON)
      .toEqual(['$1.00 refund for ORD-7003', '$1.00 refund for ORD-7004']);
  });
});

test('people are told of an escalation, a hand-over and a rejection, in every format', async () => {
  const hook = await addReceiver(server);
  const slack = await addReceiver(server, { format: 'slack' });
  const pager = await addReceiver(server, { format: 'pagerduty', routingKey: 'a'.repeat(32) });
  const run = await parked(900_000);
  const [hers, his] = both(run);
  await hers.act('owner', { from: null, to: ana.id });
  await hers.act('notes', { kind: 'cannot_tell', text: 'The bank is down' });
  await hers.act('owner', { from: ana.id, to: ben.id });
  await hers.act('reject', { proposalId: (await his.confirm(paid(run.input))).json.proposal.id, reason: 'Wrong id' });
  const told = (receiver) => receiver.about(run.id).filter(({ json }) => json.event_action !== 'resolve');
  await expect.poll(() => [hook, slack, pager].map((one) => told(one).length), SOON).toEqual([5, 5, 5]);
  expect(hook.about(run.id).map(({ json }) => json)).toMatchObject([
    { type: 'run.parked' },
    { type: 'run.escalated', data: { by: 'Ana', note: 'The bank is down' } },
    { type: 'run.handed_over', data: { by: 'Ana', to: 'Ben' } },
    { type: 'run.approval_needed', data: { by: 'Ben' } },
    { type: 'run.rejected', data: { by: 'Ana', requested_by: 'Ben', note: 'Wrong id', withdrawn: false } },
  ]);
  for (const receiver of [slack, pager]) {
    const [, escalated, handedOver, , rejected] = told(receiver).map(({ body }) => body);
    expect(escalated).toMatch(/Ana could not tell.*The bank is down/);
    expect(handedOver).toMatch(/handed over to Ben.*by Ana/);
    expect(rejected).toMatch(/Ana rejected the request of Ben.*Wrong id/);
  }
});
