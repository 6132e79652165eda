/** Random conversations with faults, judged by a bank that counts payments outside the log. */
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runIdForThread } from '@/lib/sdk/run-names';
import { Crash, invoke } from '@/test/scripted-agent';
import { caseOf, PAYMENT_TOOLS, paid } from './payments';
import { FEATURE_ENGINES } from './store';
import { useServer } from './use-server';

const FAULTS = ['model error', 'crash in the model', 'crash before paying', 'crash after paying', 'declined'];

const write = fc.record({ tool: fc.constantFrom('pay', 'pay_large'), cents: fc.constantFrom(10, 20) });
const turn = fc.record({
  writes: fc.array(write, { maxLength: 3 }),
  /** One for each invoke in turn. It strikes the call with that index. */
  faults: fc.array(fc.record({ kind: fc.constantFrom(...FAULTS), at: fc.nat(2) }), { maxLength: 3 }),
  clockInPrompt: fc.boolean(),
  /** The person gives up after the faults, or never sees the answer and asks again. */
  ending: fc.constantFrom('answered', 'answered', 'given up', 'answer lost'),
});

async function converse(server, turns) {
  const thread = randomUUID();
  const id = runIdForThread(thread);
  const bank = new Map();
  const confirmed = new Set();
  /** Receipts that an attempt has seen, and those of them that a turn was answered after. */
  const [received, claimed] = [new Set(), new Set()];
  const run = async () => (await server.request('GET', `/api/runs/${id}`)).json;
  let history = (await invoke(server, { model: () => 'Hello.', tools: {} }, thread, 'Hello')).messages;

  async function resolveHonestly() {
    await expect.poll(async () => (await run()).state, { interval: 20, timeout: 20_000 }).not.toBe('in_flight');
    const { state, length } = await run();
    if (state !== 'parked') return;
    const parked = caseOf(server, id, length - 1);
    const { key } = (await parked.view()).write;
    const payment = bank.get(key);
    // The other conversations refund the same order meanwhile, so any view of this case would be out of date.
    const answer = await (payment
      ? parked.confirm(payment.output, { seen: undefined })
      : parked.act('resolve', { verdict: 'did_not_happen', seen: undefined }));
    expect(answer.status, answer.text).toBe(200);
    if (payment) confirmed.add(key);
  }

  for (const [number, { writes, faults, clockInPrompt, ending }] of turns.entries()) {
    const repeatedAfterConfirm = [];
    async function attempt(fault?) {
      const calls = { model: 0, write: 0 };
      const strikes = (kind, family) => fault?.kind === kind && fault.at === calls[family];
      const pay = (input, key) => {
        if (confirmed.has(key)) repeatedAfterConfirm.push(key);
        if (strikes('crash before paying', 'write')) throw new Crash();
        if (strikes('declined', 'write')) throw new Error('fault');
        const output = paid(input, `re_${bank.size}`);
        bank.set(key, { number, output });
        if (strikes('crash after paying', 'write')) throw new Crash();
        calls.write++;
        return output;
      };
      const agent = {
        system: clockInPrompt ? randomUUID() : undefined,
        tools: { pay, pay_large: pay },
        beforeModel(messages) {
          for (const { content } of messages.slice(history.length)) if (content.receipt) received.add(content.receipt);
          return messages;
        },
        model(messages) {
          if (strikes('model error', 'model')) throw new Error('fault');
          if (strikes('crash in the model', 'model')) throw new Crash();
          calls.model++;
          const next = writes[messages.slice(history.length).filter(({ role }) => role === 'tool').length];
          return next ? { tool: next.tool, input: { order: next.tool, cents: next.cents } } : 'Done.';
        },
      };
      const outcome = await invoke(server, agent, thread, `Turn ${number}`, history).catch(
        (error) => void expect(error.message).toBe('fault'),
      );
      await resolveHonestly();
      return outcome?.ended === 'answered' ? outcome.messages : undefined;
    }

    let answer;
    for (const fault of faults) answer ??= await attempt(fault);
    for (let tries = 0; !answer && ending !== 'given up'; tries++) {
      expect(tries).toBeLessThanOrEqual(writes.length);
      answer = await attempt();
    }
    if (answer && ending === 'answer lost' && !clockInPrompt) expect(await attempt()).toEqual(answer);

    const made = [...bank.values()].filter((payment) => payment.number === number).map(({ output }) => output);
    expect(repeatedAfterConfirm).toEqual([]);
    for (const { order, cents } of made) {
      const wanted = writes.filter((one) => one.tool === order && one.cents === cents);
      expect(made.filter((one) => one.order === order && one.cents === cents).length).toBeLessThanOrEqual(
        wanted.length,
      );
    }
    if (!answer) continue;

    // Each write was given a real payment of its own: one made in this turn, or an unclaimed one from before.
    const given = answer
      .slice(history.length)
      .filter(({ role }) => role === 'tool')
      .map(({ content }) => content);
    expect(given.map(({ order, cents }) => ({ tool: order, cents }))).toEqual(writes);
    expect(new Set(given.map(({ receipt }) => receipt)).size).toBe(writes.length);
    expect([...bank.values()].map(({ output }) => output)).toEqual(expect.arrayContaining(given));
    expect(given).toEqual(expect.arrayContaining(made));
    expect(given.filter(({ receipt }) => claimed.has(receipt))).toEqual([]);
    for (const receipt of received) claimed.add(receipt);
    history = answer;
  }
  return bank.size;
}

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS, leaseTtl: 0.05 });

  test('no retry pays again, and a new turn skips a payment only for an unclaimed one', async () => {
    const seed = Number(process.env.SEED ?? FEATURE_ENGINES.indexOf(engine) + 1);
    const conversations = fc.sample(fc.array(turn, { minLength: 2, maxLength: 5 }), { seed, numRuns: 40 });
    const payments = await Promise.all(conversations.map((turns) => converse(server, turns)));
    expect(payments.reduce((sum, count) => sum + count)).toBeGreaterThan(80);
  });
});
