/** The write contract, against every adapter. No tool declares an identity, so nothing but the contract stops a second payment. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MemorySaver } from '@langchain/langgraph';
import { describe, expect, test, vi } from 'vitest';
import { Client, currentToolCall, Declined, drydockError, runIdForThread, startWorker } from '@/lib/sdk';
import { caseOf, inboxOf, PAYMENT_TOOLS } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { FRAMEWORKS } from './frameworks';

const server = useServer('postgres', { tools: PAYMENT_TOOLS });
const get = async (path) => (await server.request('GET', path)).json;
const TIMEOUT = () => Promise.reject(new Error('ETIMEDOUT'));

class Desk {
  thread = randomUUID().slice(0, 13);
  id = runIdForThread(this.thread);
  history = [];
  modelCalls = 0;
  keys = [];
  payments = 0;
  instructions = () => `It is now ${performance.now()}.`;
  argsFor = () => ({ order: this.thread, cents: 300_000, memo: randomUUID() });
  pay = async () => {
    this.keys.push(currentToolCall().uuid);
    await this.beforePaying?.();
    const receipt = `re_${++this.payments}`;
    await this.afterPaying?.();
    return { receipt };
  };
  tools = { send: this.pay, resend: this.pay, refund: this.pay, balance: () => this.read?.() ?? '100' };

  constructor(
    readonly framework,
    { options, ...settings },
  ) {
    Object.assign(this, settings);
    const client = new Client({ url: server.url, token: server.token });
    const tools = { send: 'write', resend: { effect: 'write', on_crash: 'retry' } };
    this.options = { client, name: `desk-${this.thread}`, tools, ...options };
  }

  /** The reply, or the error's code or message. */
  do(verb, ...args) {
    const agent = FRAMEWORKS[this.framework](this);
    return agent[verb](...args).catch((error) => drydockError(error)?.code ?? error.message);
  }

  ask = (content) => this.do('ask', [...this.history, { role: 'user', content }]);
  run = () => get(`/api/runs/${this.id}`);
  case = async () => caseOf(server, this.id, (await this.run()).length - 1);

  async confirm() {
    expect((await (await this.case()).confirm({ receipt: 're_operator' })).status).toBe(200);
  }

  async untilAsked() {
    await vi.waitFor(
      async () => expect(await inboxOf(server, this.id)).toEqual([expect.stringMatching(/^waiting/)]),
      10_000,
    );
  }

  async answer(input) {
    await this.untilAsked();
    const asked = await this.case();
    const view = await asked.view();
    expect((await asked.act('answer', { input: JSON.stringify(input) })).status).toBe(200);
    return view;
  }
}

const VARIANTS = [
  ['LangChain', false, false],
  ['LangChain', true, true],
  ['the AI SDK', false, false],
  ['the AI SDK', true, false],
  ['the Agents SDK', false, false],
  ['the Agents SDK', true, false],
];

describe.concurrent.each(VARIANTS)('%s, streaming: %s, with checkpoints: %s', (framework, streams, checkpoints) => {
  const deskOf = (settings = {}) => {
    const saves = checkpoints || (framework === 'LangChain' && settings.needsApproval);
    return new Desk(framework, { streams, checkpointer: saves ? new MemorySaver() : undefined, ...settings });
  };

  /** On a later turn no position is replayed, so only the server's rules know a retry. */
  describe.each([0, 1])('after %i earlier turns', (earlier) => {
    async function start(settings) {
      const desk = deskOf(settings);
      if (earlier)
        desk.history.push({ role: 'user', content: 'hi' }, { role: 'assistant', content: await desk.ask('hi') });
      return desk;
    }

    test('a write that times out parks, and once it is confirmed the thread goes on from what was kept', async () => {
      const desk = await start({ afterPaying: TIMEOUT });
      expect(await desk.ask('balance send')).toBe('tool_needs_resolution');
      expect(await desk.do('again')).toBe('open_intent');
      expect((await (await desk.case()).view()).write.uuid).toBe(desk.keys[0]);
      await desk.confirm();
      expect([await desk.do('again'), desk.payments]).toEqual(['after {"receipt":"re_operator"}', 1]);
      expect([await desk.do('again'), (await desk.run()).state]).toEqual(['nothing_to_invoke', 'idle']);
    });

    test.each([false, true])(
      'the writes beside one that parks are each made once, if they are equal: %s',
      async (equal) => {
        const desk = await start();
        if (equal) desk.argsFor = () => ({ order: 'A', cents: 5, memo: '' });
        desk.afterPaying = () => desk.payments === 2 && TIMEOUT();
        expect(await desk.ask('send+send+send')).toBe('tool_needs_resolution');
        expect(await desk.do('again')).toBe('open_intent');
        await desk.confirm();
        expect([await desk.do('again'), desk.payments, new Set(desk.keys).size]).toEqual([
          'after {"receipt":"re_3"}',
          3,
          3,
        ]);
      },
    );

    test('a model that fails after a payment loses nothing, and two equal payments stay two', async () => {
      const desk = await start({ argsFor: () => ({ order: 'A', cents: 5, memo: '' }) });
      desk.beforeModel = (steps) => {
        if (steps === 1) throw new Error('overloaded');
      };
      expect(await desk.ask('send+send')).toMatch('overloaded');
      desk.beforeModel = undefined;
      expect([await desk.do('again'), desk.payments, new Set(desk.keys).size]).toEqual([
        'after {"receipt":"re_2"}',
        2,
        2,
      ]);
    });

    test('a customer who writes while a write is parked gets the application’s reply, and the write still goes on', async () => {
      const desk = await start({ afterPaying: TIMEOUT, options: { whileParked: 'We are checking.' } });
      expect([await desk.ask('send'), await desk.ask('send again')]).toEqual(['We are checking.', 'We are checking.']);
      await desk.confirm();
      expect([await desk.do('again'), desk.payments]).toEqual(['after {"receipt":"re_operator"}', 1]);
    });

    test('an approval is answered in the inbox, and is not asked for again after its write parks', async () => {
      const desk = await start({ needsApproval: 'send', afterPaying: TIMEOUT, options: { whileParked: 'Wait.' } });
      await desk.ask('send');
      await desk.untilAsked();
      expect(await desk.ask('well?')).toBe('Wait.');
      await desk.answer({ approved: true });
      expect([await desk.do('again'), desk.payments]).toEqual(['Wait.', 1]);
      await desk.confirm();
      expect([await desk.do('again'), desk.payments]).toEqual(['after {"receipt":"re_operator"}', 1]);
    });
  });

  test.skipIf(checkpoints)('the same invoke again calls nothing', async () => {
    const desk = deskOf({ instructions: () => 'Be brief.', options: { labels: { team: 'refunds' } } });
    const replies = [await desk.ask('balance send'), await desk.ask('balance send')];
    expect([replies, desk.modelCalls, desk.payments]).toEqual([Array(2).fill('after {"receipt":"re_1"}'), 3, 1]);
    expect(await desk.run()).toMatchObject({ name: desk.thread, labels: [['team', 'refunds']], length: 11 });
  });

  test('a write that may be sent again is, under its key, though the prompt has changed', async () => {
    const desk = deskOf({ beforePaying: TIMEOUT });
    expect(await desk.ask('resend')).toBe('tool_needs_resolution');
    desk.beforePaying = undefined;
    expect([await desk.do('again'), desk.keys]).toEqual(['after {"receipt":"re_1"}', [desk.keys[0], desk.keys[0]]]);
  });

  test('a decline troubles nobody, and the model is told of a failed read, an invented tool and a number that lost digits', async () => {
    const desk = deskOf({ beforePaying: () => Promise.reject(new Declined('no funds')) });
    desk.read = () => Promise.reject(new TypeError('no such order'));
    const told = [await desk.ask('send'), await desk.ask('balance'), await desk.ask('invented')];
    desk.argsFor = () => ({ order: 'A', cents: 2 ** 60, memo: '' });
    expect([...told, await desk.ask('send it')]).toEqual(
      [/no funds/, /^after.*(no such order|failed)/, /^after.*invented/, /^after.*too many digits/].map((words) =>
        expect.stringMatching(words),
      ),
    );
    expect([desk.keys.length, await inboxOf(server, desk.id)]).toEqual([1, []]);
  });

  test('reads that are asked for together run together, and a write between them waits for its turn', async () => {
    const running = [];
    const desk = deskOf({ beforePaying: () => running.push('write') });
    desk.read = async () => {
      running.push('read');
      while (running.length < 3) await sleep(5);
      return '100';
    };
    expect(await desk.ask('balance+balance+balance+send+balance')).toBe('after 100');
    expect([running, (await desk.run()).length]).toEqual([['read', 'read', 'read', 'write', 'read'], 15]);
  });

  test('a refusal in the inbox pays nothing, and shows the amount that was at stake', async () => {
    const desk = deskOf({ needsApproval: 'refund' });
    await desk.ask('refund');
    const { summary, toApprove } = await desk.answer({ approved: false, message: 'Too much.' });
    expect([summary, toApprove.length]).toEqual([`Approve: $3,000.00 refund for ${desk.thread}`, 1]);
    expect([await desk.do('again'), desk.payments]).toEqual([expect.stringMatching('Too much.'), 0]);
  });

  test('an approval that the application sends twice pays once', async () => {
    const desk = deskOf({ needsApproval: 'send' });
    await desk.ask('send balance');
    expect([await desk.do('approve'), await desk.do('approve'), desk.payments]).toEqual(['after 100', 'after 100', 1]);
    expect(await inboxOf(server, desk.id)).toEqual([]);
  });

  test.runIf(checkpoints)('a later turn goes on even if the checkpointer has lost its thread', async () => {
    const desk = deskOf({ afterPaying: TIMEOUT });
    await desk.ask('hi');
    await desk.ask('send');
    await desk.confirm();
    desk.checkpointer = new MemorySaver();
    expect([await desk.do('again'), desk.payments]).toEqual(['after {"receipt":"re_operator"}', 1]);
  });

  test('with a worker, confirming is the last step', async () => {
    const desk = deskOf({ afterPaying: TIMEOUT });
    await desk.ask('send');
    const replies = [];
    const agents = { [desk.options.name]: async (thread) => replies.push([thread, await desk.do('again')]) };
    const worker = startWorker({ client: desk.options.client, agents });
    await desk.confirm();
    await vi.waitFor(() => expect(replies).toEqual([[desk.thread, 'after {"receipt":"re_operator"}']]), 20_000);
    await worker.stop();
  });
});
