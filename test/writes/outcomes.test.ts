/** A write is done, declined or unknown, and an unknown one is sent again only when that is safe. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolMessage } from '@langchain/core/messages';
import { createMiddleware, toolRetryMiddleware } from 'langchain';
import { describe, expect, test } from 'vitest';
import { Declined } from '@/lib/sdk';
import { caseOf, drive, inboxOf } from '@/test/payments';
import { FEATURE_ENGINES } from '@/test/store';
import { moveClock } from '@/test/store-clock';
import { useServer } from '@/test/use-server';
import { Desk, declaration, newOrder, TOOLS, timeOut } from './desk';

const retrying = () => toolRetryMiddleware({ initialDelayMs: 1 });
const errorsAsText = createMiddleware({
  name: 'ErrorsAsText',
  wrapToolCall: async (request, handler) =>
    Promise.resolve(handler(request)).catch(
      (error) => new ToolMessage({ content: `${error}`, tool_call_id: request.toolCall.id }),
    ),
});

describe.each(FEATURE_ENGINES)('outcomes on %s', (engine) => {
  const server = useServer(engine, { tools: TOOLS });

  test.each([
    ['on the first turn', [], {}],
    ['on a later turn', ['hello'], {}],
    ['behind retry middleware', [], { outer: [retrying()] }],
    ['in front of retry middleware', [], { inner: [retrying()] }],
    ['behind middleware that turns its error into text', [], { outer: [errorsAsText] }],
    ['in front of middleware that turns its error into text', [], { inner: [errorsAsText] }],
  ])('a tool that pays and times out %s is paid once, and parks with its error', async (_, before, settings) => {
    const desk = new Desk(server, { after: timeOut, ...settings });
    for (const text of [...before, 'plain A', 'plain A']) await desk.ask(text);
    expect([desk.paid.length, await desk.inbox()]).toEqual([1, ['parked']]);
    expect(await (await desk.openCase()).view()).toMatchObject({
      write: { outcome: 'unknown' },
      reports: [{ kind: 'error', error: 'The operation was aborted due to timeout' }],
    });
    await desk.decide('went_through', { output: '"re_operator"' });
    expect([await desk.ask('plain A'), desk.paid.length]).toEqual(['after re_operator', 1]);
  });

  test('a write that could be sent again parks once an invoke with another message has been turned away', async () => {
    const desk = new Desk(server, { clock: true, after: timeOut });
    await desk.ask('resent A');
    expect([await desk.ask('resent B'), await desk.inbox()]).toEqual(['open_intent', ['parked']]);
    await desk.decide('went_through', { output: '"re_operator"' });
    expect([await desk.ask('resent A'), desk.paid.length]).toEqual(['after re_operator', 1]);
  });

  test.each([
    ['with another prompt', [], { clock: true }],
    ['on a later turn', ['hello'], {}],
  ])('a write that a person says has failed is not sent again by a retry %s', async (_, before, settings) => {
    const desk = new Desk(server, { before: timeOut, ...settings });
    for (const text of [...before, 'plain A']) await desk.ask(text);
    await desk.decide('did_not_happen');
    desk.before = undefined;
    for (const _ of [1, 2]) expect([await desk.ask('plain A'), desk.paid]).toEqual(['tool_failed', []]);
  });

  test.each([
    ['Declined', new Declined('no funds')],
    ['a declared pattern', new Error('card_declined: no funds')],
  ])('an error that is %s troubles nobody, and the write can be asked for again', async (_, error) => {
    const desk = new Desk(server, { before: () => Promise.reject(error) });
    const text = `refund ${newOrder()}`;
    await desk.ask('hello');
    expect([await desk.ask(text), await desk.inbox()]).toEqual([error.message, []]);
    desk.before = undefined;
    expect([await desk.ask(text), desk.paid.length]).toEqual(['after {"receipt":"re_1"}', 1]);
  });

  test('a replayed decline reads as the first one did, so the invoke keeps to its path', async () => {
    const desk = new Desk(server, { outer: [errorsAsText], before: () => Promise.reject(new Declined('no funds')) });
    expect([await desk.ask('plain A'), await desk.ask('plain A')]).toEqual(Array(2).fill('after Declined: no funds'));
    expect(await desk.run()).toMatchObject({ length: 7, branches: 0 });
  });

  test('a write that finishes just after its invoke was aborted is recorded', async () => {
    const stop = new AbortController();
    const desk = new Desk(server, { after: () => sleep(100, stop.abort()) });
    await desk.ask('plain A', { signal: stop.signal });
    await expect.poll(async () => (await desk.run()).length).toBe(5);
  });

  test('a tool call in a reply that the model broke off is not run', async () => {
    const desk = new Desk(server, { metadata: { stop_reason: 'refusal' } });
    expect([await desk.ask('plain A'), desk.paid]).toEqual([
      'after This reply was stopped, so its request was not run.',
      [],
    ]);
  });

  test('a write that may be retried is sent again under its key, by the next invoke or by retry middleware', async () => {
    for (const outer of [[], [retrying()]]) {
      const desk = new Desk(server, { outer, after: () => (desk.paid.length === 1 ? timeOut() : undefined) });
      await desk.ask('resent A');
      expect(await desk.ask('resent A')).toBe('after {"receipt":"re_2"}');
      expect([desk.paid[1].key, await desk.inbox()]).toEqual([desk.paid[0].key, []]);
    }
  });

  test.each([
    ['its tool never read the key', { ignoresKey: true }, async () => {}, 'unsafe_to_retry'],
    [
      'a person cannot tell what happened',
      {},
      (found) => found.act('notes', { kind: 'cannot_tell', text: '?' }),
      'escalated',
    ],
  ])('it parks instead if %s', async (_, settings, meanwhile, cause) => {
    const desk = new Desk(server, { after: timeOut, ...settings });
    await desk.ask('resent A');
    await meanwhile(await desk.openCase());
    expect([await desk.ask('resent A'), desk.paid.length, (await desk.run()).cause]).toEqual(['open_intent', 1, cause]);
  });

  test('a "no" to the second try does not show that the first failed', async () => {
    const desk = new Desk(server, { after: timeOut });
    await desk.ask('resent A');
    desk.before = () => Promise.reject(new Declined('already refunded'));
    expect([await desk.ask('resent A'), await desk.inbox()]).toEqual(['tool_needs_resolution', ['parked']]);
  });

  test('a stock client’s error is refused for a tool that parks, unless it is a decline', async () => {
    const run = await drive(server);
    await run.begin('refund', { order: newOrder(), cents: 5 });
    expect((await run.fail('card_declined')).status).toBe(200);
    await run.begin('refund', { order: newOrder(), cents: 5 });
    expect((await run.fail('timed out')).json.error.code).toBe('client_completion_refused');
    const { input } = (await run.events())[3].payload;
    expect((await run.post('client-tool-intent', { seq: 3, tool: 'refund', input })).status).toBe(409);
    await run.release();
    expect(await inboxOf(server, run.id)).toEqual(['parked:3']);
  });

  test('for a tool that retries it is recorded, and is in doubt until a later try settles it', async () => {
    const run = await drive(server);
    await run.model('A');
    const { idempotency_key } = (await run.begin('resent', { order: 'A' })).json;
    await run.fail('timed out');
    const { steps } = (await server.request('GET', `/api/runs/${run.id}/steps?from=0`)).json;
    expect([await inboxOf(server, run.id), steps.at(-1).outcome]).toEqual([['review:3'], 'unknown']);
    expect(await run.call('resent', { order: 'A' })).toMatchObject({ settled: false, idempotency_key });
    expect(await inboxOf(server, run.id)).toEqual([]);
  });

  test('a failure in doubt that a person has escalated is not sent again', async () => {
    const run = await drive(server);
    await run.model('A');
    await run.begin('resent', { order: 'A' });
    await run.fail('timed out');
    await caseOf(server, run.id, 3).act('notes', { kind: 'cannot_tell', text: '?' });
    expect((await run.begin('resent', { order: 'A' })).status).toBe(409);
    expect((await caseOf(server, run.id, 5).view()).hold).toMatchObject({ reason: 'unknown', resembles: { seq: 3 } });
  });

  test('a stalled write parks by itself when its declaration stops allowing a retry, or its key grows old', async () => {
    const desk = new Desk(server, { after: timeOut });
    await desk.ask('resent A');
    expect(await desk.inbox()).toEqual(['stalled']);
    await server.restart({ tools: { ...TOOLS, 'resent.toml': declaration('resent') } });
    await expect.poll(async () => (await desk.run()).cause, { timeout: 10_000 }).toBe('unsafe_to_retry');

    await server.restart({ tools: TOOLS });
    const old = new Desk(server, { after: timeOut });
    await old.ask('resent A');
    await server.restart({ env: await moveClock(server.store, 3_700_000) });
    await expect.poll(async () => (await old.run()).cause, { timeout: 10_000 }).toBe('key_expired');
    expect([await old.ask('resent A'), old.paid.length, await old.inbox()]).toEqual(['open_intent', 1, ['parked']]);
  });
});
