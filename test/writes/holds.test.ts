/** Two requests for one write make one payment, and a person decides whenever that is in doubt. */
import { createMiddleware } from 'langchain';
import { describe, expect, onTestFinished, test } from 'vitest';
import { caseOf, drive, inboxOf } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { runCli, startServer } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { Desk, declaration, newOrder, TOOLS, timeOut } from './desk';

const summarising = createMiddleware({
  name: 'Summarising',
  wrapModelCall: (request, handler) =>
    handler({ ...request, systemMessage: request.systemMessage.concat(`Summary ${Math.random()}`) }),
});
const untrusted = declaration('untrusted', 'identity = ["order"]').replace('trust_completion = true', '');

describe.each(FEATURE_ENGINES)('holds on %s', (engine) => {
  const server = useServer(engine, { tools: { ...TOOLS, 'untrusted.toml': untrusted } });
  const resolve = (id, ...flags) =>
    runCli(['resolve', id, ...flags], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });

  /** One refund that was paid by email, and is held in a chat. */
  async function askedTwice(cents = 500, settings = {}) {
    const [email, chat, text] = [
      new Desk(server),
      new Desk(server, { rewords: true, ...settings }),
      `refund ${newOrder()} ${cents}`,
    ];
    await email.ask(text);
    if (settings.laterTurn) await chat.ask('hello');
    expect(await chat.ask(text)).toBe('write_held');
    return { email, chat, text };
  }

  test.each(['refund', 'plain'])(
    'a confirmed %s is not paid again by a retry with a new date and new words',
    async (tool) => {
      const desk = new Desk(server, { clock: true, rewords: true, after: timeOut });
      const text = `${tool} ${newOrder()}`;
      await desk.ask(text);
      await desk.decide('went_through', { output: '"re_operator"' });
      expect([await desk.ask(text), desk.paid.length, await desk.inbox()]).toEqual(['after re_operator', 1, []]);
    },
  );

  test.each([
    ['refund', 'after {"receipt":"re_1"}'],
    ['plain', 'write_held'],
  ])('an answered request for a %s, sent again behind a summary and reworded, gives %s', async (tool, answer) => {
    const desk = new Desk(server, { outer: [summarising], rewords: true });
    const text = `${tool} ${newOrder()}`;
    await desk.ask(text);
    expect([await desk.ask(text), desk.paid.length]).toEqual([answer, 1]);
  });

  test('a refund that is asked for twice is held beside the first, and blocks nothing else', async () => {
    const { email, chat } = await askedTwice();
    expect([chat.paid, await chat.inbox(), await chat.ask('hello')]).toEqual([[], ['held'], 'write_held']);
    expect((await (await chat.openCase()).view()).hold).toMatchObject({
      reason: 'repeat',
      waiting: true,
      resembles: {
        runId: email.id,
        outcome: 'done',
        fields: [
          { name: 'Order', identifies: true },
          { name: 'Amount', held: '$5.00' },
          { name: 'Reason', differs: true },
        ],
      },
    });
    expect((await chat.run()).headline.outcome).toBe('held');
    expect((await resolve(chat.id, '--output', '1')).stderr).toContain('was never sent');
    expect(await email.ask(`refund ${newOrder()}`)).toContain('re_2');
  });

  describe.each([{}, { laterTurn: true, clock: true }])('with %j', (settings) => {
    test.each([
      ['--same', 0, 'after {"receipt":"re_1"}'],
      ['--send', 1, 'after {"receipt":"re_1"}'],
      ['--refuse', 0, 'after An operator refused this call, and it was not made: asked twice'],
    ])('%s is obeyed once', async (flag, payments, answer) => {
      const { email, chat, text } = await askedTwice(500, settings);
      expect((await resolve(chat.id, flag, '--evidence', 'asked twice')).code).toBe(0);
      expect([await chat.ask(text), await chat.ask(text)]).toEqual([answer, answer]);
      expect([chat.paid.length, await chat.inbox()]).toEqual([payments, []]);
      expect(chat.paid[0]?.key).not.toBe(email.paid[0].key);
    });
  });

  test('$5 after $10 under one declared key is held, and is sent under a key of its own', async () => {
    const [desk, order] = [new Desk(server), newOrder()];
    await desk.ask(`keyed ${order} 1000`);
    expect(await desk.ask(`keyed ${order} 500`)).toBe('write_held');
    await desk.decide('send');
    for (const cents of [500, 500, 1000]) await desk.ask(`keyed ${order} ${cents}`);
    expect([desk.paid.map(({ cents }) => cents), new Set(desk.paid.map(({ key }) => key)).size]).toEqual([
      [1000, 500],
      2,
    ]);
  });

  test('sending a large one takes a second person, and refusing it does not', async () => {
    const { chat, text } = await askedTwice(900_000);
    const [first, second] = [await server.createUser('operator'), await server.createUser('operator')];
    const { proposal } = (await (await chat.openCase(first)).act('resolve', { verdict: 'send' })).json;
    expect([await chat.ask(text), await chat.inbox()]).toEqual(['write_held', ['approval']]);
    const approved = await (await chat.openCase(second)).act('approve', { proposalId: proposal.id });
    expect(approved.json.hold).toMatchObject({ released: true, release: { approver: { person: second.id } } });
    expect((await (await chat.openCase(first)).act('resolve', { verdict: 'refuse' })).json.write.outcome).toBe(
      'refused',
    );
    await chat.ask(text);
    expect([
      chat.paid,
      (await runCli(['verify'], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token })).code,
    ]).toEqual([[], 0]);
  });

  test('a decision is refused if another such write has been let through since its maker looked', async () => {
    const { email, chat, text } = await askedTwice();
    const phone = new Desk(server);
    await phone.ask(text);
    await phone.decide('send');
    const stale = await (await chat.openCase()).act('resolve', { verdict: 'send', resembles: `${email.id}/3` });
    expect(stale.json.error.code).toBe('stale');
    expect((await (await chat.openCase()).view()).hold.resembles).toMatchObject({
      runId: phone.id,
      outcome: 'released',
    });
  });

  test('it cannot be called the same as a write whose outcome is unknown, until that is resolved', async () => {
    const [email, chat, text] = [new Desk(server, { after: timeOut }), new Desk(server), `refund ${newOrder()}`];
    for (const desk of [email, chat]) await desk.ask(text);
    expect((await resolve(chat.id, '--same')).stderr).toContain('Resolve it first');
    await email.decide('went_through', { output: '"re_operator"' });
    await chat.decide('same');
    expect(await chat.ask(text)).toBe('after re_operator');
  });

  test('a released write that the agent never comes back for stays in the inbox', async () => {
    const { chat, text } = await askedTwice();
    await chat.decide('send');
    await chat.ask('hello');
    expect([chat.paid, await chat.inbox()]).toEqual([[], ['review']]);
    await chat.ask(text);
    expect([chat.paid.length, await chat.inbox()]).toEqual([1, []]);
  });

  test('a stock client makes a released write where it stands, even an untrusted one, which then needs its own result', async () => {
    const input = { order: newOrder() };
    const [first, second] = [await drive(server), await drive(server)];
    await first.begin('untrusted', input);
    expect((await second.begin('untrusted', input)).json.error.details.cause).toBe('held');
    await caseOf(server, second.id, 1).act('resolve', { verdict: 'send' });
    const again = await drive(server, { id: second.id });
    expect([again.log.length, (await again.begin('untrusted', input)).json.settled]).toEqual([1, false]);
    await again.release();
    expect((await drive(server, { id: second.id })).log.length).toBe(2);
    const { json } = await caseOf(server, second.id, 1).confirm('re_2', { takeOver: true });
    expect([json.receipt.decision.verdict, json.hold.release.verdict]).toEqual(['went_through', 'send']);
  });

  test('abandoning a held write leaves nothing in doubt, and erasing a paid one does not let it be paid again', async () => {
    const { email, chat, text } = await askedTwice();
    const read = async (part) => (await server.request('GET', `/api/runs/${chat.id}/${part}`)).json;
    const marked = async () => [
      (await read('steps')).steps.find(({ call }) => call === 'write').marker.how,
      (await read('attempts')).attempts[0].unsent,
    ];
    expect(await marked()).toEqual(['unsent', 1]);
    await server.request('POST', `/v1/runs/${chat.id}/abandon`);
    expect([await chat.inbox(), (await chat.run()).headline.outcome]).toEqual([[], 'unsent']);
    expect(await marked()).toEqual(['unsent', 1]);
    await server.request('POST', `/v1/runs/${email.id}/abandon`);
    const env = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token };
    expect((await runCli(['erase', email.id, '--reason', 'asked', '--yes'], env)).code).toBe(0);
    const again = new Desk(server);
    expect(await again.ask(text)).toBe('write_held');
    const { resembles } = (await (await again.openCase()).view()).hold;
    expect([resembles.erased, resembles.fields, resembles.output]).toEqual([true, [], undefined]);
    for (const command of ['history', 'replay'])
      expect((await runCli([command, chat.id], env)).stdout).toContain('was held, and has not been sent');
  });

  test('a held write is alerted, and its incident closes with the decision', async () => {
    const receiver = await addReceiver(server, { format: 'slack' });
    onTestFinished(receiver.remove);
    const { chat } = await askedTwice();
    const said = () =>
      receiver
        .about(chat.id)
        .map(({ body }) => body)
        .join();
    await expect.poll(said, { timeout: 10_000 }).toContain('held before sending');
    await chat.decide('send');
    await expect.poll(said, { timeout: 10_000 }).toContain('may now be sent');
  });

  test('of many runs that ask at one moment, on any server, one gets the go-ahead', async () => {
    const second = engine === 'postgres' ? await startServer(engine, { tools: TOOLS, store: server.store }) : server;
    if (second !== server) onTestFinished(second.kill);
    for (let round = 0; round < 10; round++) {
      const input = { order: newOrder(), cents: 5 };
      const runs = await Promise.all([server, second, server, second, server, second].map((one) => drive(one)));
      const answers = await Promise.all(runs.map((run) => run.begin('refund', input)));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
    }
  });

  test('an identity that is declared later also covers the writes made before', async () => {
    const [before, after, text] = [
      new Desk(server, { rewords: true }),
      new Desk(server, { rewords: true }),
      `plain ${newOrder()}`,
    ];
    await before.ask(text);
    await server.restart({ tools: { ...TOOLS, 'plain.toml': declaration('plain', 'identity = ["order", "cents"]') } });
    expect([await after.ask(text), after.paid]).toEqual(['write_held', []]);
    expect(await inboxOf(server, before.id)).toEqual([]);
  });

  test('an erased write is not paid again after its identity has changed', async () => {
    const [before, after, text] = [new Desk(server), new Desk(server), `refund ${newOrder()}`];
    await before.ask(text);
    await server.request('POST', `/v1/runs/${before.id}/abandon`);
    const env = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token };
    expect((await runCli(['erase', before.id, '--reason', 'asked', '--yes'], env)).code).toBe(0);
    await server.restart({ tools: { ...TOOLS, 'refund.toml': declaration('refund', 'identity = ["order"]') } });
    expect([await after.ask(text), after.paid]).toEqual(['write_held', []]);
  });
});
