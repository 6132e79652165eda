import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { caseOf, inboxOf } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { Client, Declined, guard } from './index';

const server = useServer('postgres');

/** Each call builds the guard anew, as another process would. */
function provider(rules = {}) {
  const [name, sent] = [`refund_${randomUUID().slice(0, 8)}`, []];
  const bank = { sent, after: undefined };
  async function run(input, { uuid }) {
    sent.push(uuid);
    await bank.after?.();
    return { order: input.order, at: new Date(sent.length) };
  }
  const guarded = () => guard({ name, run, client: new Client({ url: server.url, token: server.token }), ...rules });
  return Object.assign(bank, { guarded, refund: (...args) => guarded()(...args) });
}

test('equal calls are one write, whenever they come, and their result comes back as it was', async () => {
  const bank = provider();
  const refund = bank.guarded();
  bank.after = () => sleep(50);
  const results = await Promise.all([refund({ order: 'A', cents: 5 }), refund({ cents: 5, order: 'A' })]);
  results.push(await bank.refund({ order: 'A', cents: 5 }));
  expect([results, bank.sent]).toEqual([
    Array(3).fill({ order: 'A', at: new Date(1) }),
    [expect.stringMatching(/^.{14}4.{21}$/)],
  ]);
});

test('an id tells equal calls apart, and is not used for another input', async () => {
  const bank = provider();
  for (const id of ['january', 'february', 'january']) await bank.refund({ order: 'A' }, { id });
  await expect(bank.refund({ order: 'B' }, { id: 'january' })).rejects.toMatchObject({ code: 'divergence' });
  expect(new Set(bank.sent).size).toBe(2);
});

test('a call that times out is not sent again, and confirming it is the last step', async () => {
  const bank = provider();
  bank.after = () => Promise.reject(new Error('ETIMEDOUT'));
  const { code, facts } = await bank.refund({ order: 'A' }).catch((error) => error);
  await expect(bank.refund({ order: 'A' })).rejects.toMatchObject({ code: 'open_intent' });
  expect([code, await inboxOf(server, facts.run)]).toEqual(['tool_needs_resolution', ['parked:1']]);
  await caseOf(server, facts.run, 1).confirm({ reference: 're_9' });
  expect((await server.request('GET', `/api/runs/${facts.run}`)).json.state).toBe('idle');
  expect([await bank.refund({ order: 'A' }), bank.sent.length]).toEqual([{ reference: 're_9' }, 1]);
});

test('a declined call may be made again', async () => {
  const bank = provider();
  bank.after = () => Promise.reject(new Declined('no funds'));
  await expect(bank.refund({ order: 'A' })).rejects.toBeInstanceOf(Declined);
  bank.after = undefined;
  expect([await bank.refund({ order: 'A' }), await bank.refund({ order: 'A' })]).toEqual(
    Array(2).fill({ order: 'A', at: new Date(2) }),
  );
});

test('with an identity, a reworded call is held, and an input that cannot be kept is refused', async () => {
  const bank = provider({ identity: ['order'] });
  await bank.refund({ order: 'A', memo: 'late' });
  await expect(bank.refund({ order: 'A', memo: 'delayed' })).rejects.toMatchObject({ code: 'write_held' });
  await expect(bank.refund({ order: 'B', memo: Promise.resolve() })).rejects.toThrow('$.memo is a Promise');
  expect(bank.sent).toHaveLength(1);
});

test('a function that adds to its input does not make a retry into another call', async () => {
  let payments = 0;
  const { refund } = provider({
    run(input, { uuid }) {
      input.key = uuid;
      throw new Error(`timed out ${++payments}`);
    },
  });
  const input = { order: 'A' };
  for (const code of ['tool_needs_resolution', 'open_intent'])
    await expect(refund(input)).rejects.toMatchObject({ code });
  expect([payments, input]).toEqual([1, { order: 'A' }]);
});

test.each([
  ['an identity that the input lacks', { identity: ['order_id'] }, undefined, 'order_id'],
  ['a misspelt rule', { identitiy: ['order'] }, undefined, 'identitiy'],
  ['an amount in the place of the options', {}, 100, 'takes one input'],
  ['more input among the options', {}, { cents: 100 }, 'takes one input'],
])('%s is refused before anything is sent', async (_, rules, options, words) => {
  const bank = provider(rules);
  await expect(bank.refund({ order: 'A' }, options)).rejects.toThrow(words);
  expect(bank.sent).toEqual([]);
});

test('the decline of a guard inside another does not say that the outer one failed, unless it says so itself', async () => {
  const fee = provider({ run: () => Promise.reject(new Declined('no fee')) });
  const [paid, careful] = [provider(), provider()];
  paid.after = () => fee.refund({ order: 'A' });
  for (const code of ['tool_needs_resolution', 'open_intent'])
    await expect(paid.refund({ order: 'A' })).rejects.toMatchObject({ code });
  expect(paid.sent).toHaveLength(1);

  careful.after = () => fee.refund({ order: 'B' }).catch(() => Promise.reject(new Declined('so no refund')));
  await expect(careful.refund({ order: 'B' })).rejects.toBeInstanceOf(Declined);
});
