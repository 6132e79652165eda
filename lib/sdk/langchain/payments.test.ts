/** Through the real `createAgent`: whatever goes wrong, each payment that was asked for is made once. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, interrupt, MemorySaver } from '@langchain/langgraph';
import {
  dynamicSystemPromptMiddleware,
  humanInTheLoopMiddleware,
  modelFallbackMiddleware,
  toolRetryMiddleware,
} from 'langchain';
import { describe, expect, test } from 'vitest';
import { PAYMENT_TOOLS } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { Chat, Scripted } from './chat.fixture';
import { Declined } from './index';

const server = useServer('postgres', { tools: PAYMENT_TOOLS });
const clock = dynamicSystemPromptMiddleware(() => `It is ${performance.now()}.`);

function failingOnce(error: Error) {
  let left = 1;
  return () => {
    if (left-- > 0) throw error;
  };
}
const declinedOnce = () => failingOnce(new Declined('declined'));
const timedOutOnce = () => failingOnce(new Error('timed out'));

describe.each(['first', 'later', 'checkpointed'])('on a %s turn', (kind) => {
  async function start(settings = {}) {
    const chat = new Chat(server, {
      checkpointer: kind === 'checkpointed' ? new MemorySaver() : undefined,
      ...settings,
    });
    if (kind !== 'first') await chat.ask('hello', { keep: kind === 'later' });
    return chat;
  }
  const retry = (question) => (kind === 'checkpointed' ? null : question);

  test.each([[[]], [[clock]]])('a confirmed write is not made again', async (outer) => {
    const chat = await start({ outer });
    expect([await chat.ask('balance pay_large'), await chat.ask('balance pay_large')]).toEqual([
      'tool_needs_resolution',
      'open_intent',
    ]);
    await chat.resolve();
    expect([await chat.ask(retry('balance pay_large')), chat.payments]).toEqual([
      expect.stringContaining('re_operator'),
      1,
    ]);
  });

  test.each([[[]], [[clock]]])(
    'a model error after paying loses neither the conversation nor the payment',
    async (outer) => {
      const chat = await start({ outer });
      chat.modelDown = () => chat.payments > 0;
      expect(await chat.ask('pay')).toBe('model overloaded');
      chat.modelDown = undefined;
      expect([await chat.ask(retry('pay')), chat.payments]).toEqual([expect.stringContaining('re_1'), 1]);
    },
  );

  test('a deliberate second payment is made, also when the tool ends the turn', async () => {
    const chat = await start({ direct: true });
    const keep = kind !== 'checkpointed';
    expect([await chat.ask('pay', { keep }), await chat.ask('pay', { keep })]).toEqual([
      expect.stringContaining('re_1'),
      expect.stringContaining('re_2'),
    ]);
  });

  test('a pair of confirmed writes is paid twice, and no more', async () => {
    const chat = await start();
    for (const given of ['pay_large+pay_large', retry('pay_large+pay_large')]) {
      if ((await chat.ask(given)) === 'tool_needs_resolution') await chat.resolve();
    }
    expect([await chat.ask(retry('pay_large+pay_large')), chat.payments]).toEqual([
      expect.stringContaining('re_operator'),
      2,
    ]);
  });

  test('a middleware that retries tools cannot repeat an unconfirmed write', async () => {
    const chat = await start({ outer: [toolRetryMiddleware({ initialDelayMs: 0 })] });
    expect([await chat.ask('pay_large'), chat.payments]).toEqual(['open_intent', 1]);
  });

  test.each([
    ['a declined payment', declinedOnce],
    ['a payment that timed out, and may be sent again,', timedOutOnce],
  ])('%s keeps its key when a middleware retries it', async (_name, failing) => {
    const chat = await start({ outer: [toolRetryMiddleware({ initialDelayMs: 0 })], beforePaying: failing() });
    expect([await chat.ask('pay'), chat.keys]).toEqual([expect.stringContaining('re_1'), [chat.keys[0], chat.keys[0]]]);
  });

  test('"try once more" runs the write under its key', async () => {
    const chat = await start({ beforePaying: timedOutOnce() });
    await chat.ask('pay_large');
    await chat.resolve('try_again');
    expect([await chat.ask(retry('pay_large')), chat.keys]).toEqual([
      'tool_needs_resolution',
      [chat.keys[0], chat.keys[0]],
    ]);
  });

  test('a write that returns just after an abort has its result recorded', async () => {
    const stop = new AbortController();
    const chat = await start({ afterPaying: () => sleep(50, stop.abort()) });
    await chat.ask('pay', { signal: stop.signal });
    await expect.poll(async () => (await chat.run()).state).toBe('idle');
    expect([(await chat.log()).at(-1).output.receipt, chat.payments]).toEqual(['re_1', 1]);
  });

  test('a write that an abort cuts short is left open, since it may have happened', async () => {
    const stop = new AbortController();
    function afterPaying() {
      stop.abort();
      stop.signal.throwIfAborted();
    }
    const chat = await start({ afterPaying });
    await chat.ask('pay', { signal: stop.signal });
    await expect.poll(async () => (await chat.run()).state).toBe(kind === 'first' ? 'stalled' : 'parked');
  });
});

test.each([0, 1])(
  'a retry after %i earlier turns calls nothing, even if a fallback model had answered',
  async (turns) => {
    const chat = new Chat(server);
    if (turns) await chat.ask('hello', { keep: true });
    Object.assign(chat, {
      outer: [modelFallbackMiddleware(new Scripted(chat, 'spare'))],
      modelDown: () => chat.payments === 0,
    });
    const answer = await chat.ask('pay');
    chat.modelDown = undefined;
    expect([await chat.ask('pay'), chat.payments]).toEqual([answer, 1]);
  },
);

test('a declined payment is made by a later turn’s retry, and replayed for good on the first', async () => {
  const [first, later] = [1, 2].map(() => new Chat(server, { beforePaying: declinedOnce() }));
  await later.ask('hello', { keep: true });
  expect([await first.ask('pay'), await first.ask('pay')]).toEqual(['declined', 'tool_failed']);
  expect([await later.ask('pay'), await later.ask('pay'), new Set(later.keys).size]).toEqual([
    'declined',
    expect.stringContaining('re_1'),
    1,
  ]);
});

test('a balance asked for again is fresh, and a model error on the first turn blocks no other question', async () => {
  const chat = new Chat(server, { modelDown: () => true });
  await chat.ask('hello');
  chat.modelDown = undefined;
  await chat.ask('balance');
  chat.balance = '90';
  expect(await chat.ask('balance')).toBe('after 90');
});

test('an approval pause gives the lease back, and its resume pays once', async () => {
  const chat = new Chat(server, {
    checkpointer: new MemorySaver(),
    outer: [humanInTheLoopMiddleware({ interruptOn: { pay: true } })],
  });
  const approve = () => chat.ask(new Command({ resume: { decisions: [{ type: 'approve' }] } }));
  await chat.ask('pay pay');
  await expect.poll(async () => (await chat.run()).state, { timeout: 10_000 }).toBe('parked');
  await approve();
  expect([await approve(), chat.payments]).toEqual([expect.stringContaining('re_2'), 2]);
});

test('a write that interrupts is run again under its key, beside an equal one that is not', async () => {
  const chat = new Chat(server, { checkpointer: new MemorySaver() });
  chat.beforePaying = () => chat.payments === 1 && interrupt('Sure?');
  await chat.ask('pay+pay');
  expect(chat.result.__interrupt__).toHaveLength(1);
  await chat.ask(new Command({ resume: true }));
  expect([chat.payments, chat.keys.length, chat.keys[1]]).toEqual([2, 3, chat.keys[2]]);
});

test('a write that interrupts is not given the result of an equal one that was made after it', async () => {
  const chat = new Chat(server, { checkpointer: new MemorySaver() });
  chat.beforePaying = () => chat.keys.length !== 2 && interrupt('Sure?');
  await chat.ask('pay+pay');
  expect([chat.result.__interrupt__.length, chat.payments]).toEqual([1, 1]);
  await chat.ask(new Command({ resume: true }));
  expect([chat.payments, new Set(chat.keys).size, chat.keys[2]]).toEqual([2, 2, chat.keys[0]]);
});
