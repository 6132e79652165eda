import { describe, test } from 'vitest';
import { addPagerDuty, addSlack } from '@/test/alert-services';
import { withStore } from '@/test/inspect-store';
import { caseOf, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { startServer } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';

const SOON = { timeout: 30_000 };
const refusals = (...receivers) => receivers.flatMap(({ all }) => all.filter(({ status }) => status >= 400));

describe.concurrent.each(FEATURE_ENGINES)('Slack and PagerDuty on %s', (engine) => {
  async function start(onTestFinished, options = {}) {
    const server = await startServer(engine, { tools: PAYMENT_TOOLS, ...options });
    onTestFinished(server.kill);
    return server;
  }

  test('each person who is needed is paged, and every incident closes', async ({ expect, onTestFinished }) => {
    const server = await start(onTestFinished);
    const [slack, pager] = [await addSlack(server), await addPagerDuty(server)];
    const run = await park(server, { order: 'ORD-<!channel> *&*', cents: 900_000 });
    await caseOf(server, run.id, 3).act('notes', { kind: 'cannot_tell', text: '&'.repeat(1500) });
    await run.resolve(paid(run.input));
    const refund = '$9,000.00 refund for ORD-<!channel> *&*';
    await expect
      .poll(() => pager.pages, SOON)
      .toEqual([`${refund}, unconfirmed`, `${refund}, escalated`, `${refund}, needs a second person`]);
    await expect.poll(() => pager.open.size, SOON).toBe(2);

    await server.request('POST', `/v1/runs/${run.id}/abandon`, { body: {} });
    await expect.poll(() => [pager.open.size, slack.messages().length], SOON).toEqual([0, 4]);
    expect(refusals(slack, pager)).toEqual([]);
    // Recorded text is not markup.
    expect(slack.all.map(({ body }) => body).join()).not.toContain('<!');
    expect(slack.all[0].json.blocks[0].text).toMatchObject({
      type: 'plain_text',
      text: '$9,000.00 refund for ORD-&lt;!channel&gt; *&amp;*, unconfirmed',
    });
  });

  test('an outage is one incident that counts its writes, and closes with the last', async ({
    expect,
    onTestFinished,
  }) => {
    const server = await start(onTestFinished, { args: ['--overdue-after', '3600'] });
    const other = engine === 'postgres' ? await start(onTestFinished, { store: server.store }) : server;
    const [slack, pager, hook] = [await addSlack(server), await addPagerDuty(server), await addReceiver(server)];
    const parkOne = (n) => park(n % 2 ? other : server, { order: `ORD-${n}`, cents: 100 });
    const first = await parkOne(0);
    await expect.poll(() => [pager.pages.length, slack.messages().length], SOON).toEqual([1, 1]);
    const [last, ...rest] = await Promise.all(Array.from({ length: 29 }, (_, n) => parkOne(n + 1)));

    // On a slow machine the first count may go out before the last write has parked.
    const counts = (texts) => texts.filter((text) => /^\d+ pay_large writes need a person$/.test(text));
    await expect.poll(() => [counts(pager.pages).length, counts(slack.messages()).length], SOON).toEqual([1, 1]);
    await Promise.all([first, ...rest].map((run) => run.resolve(paid(run.input, `re_${run.id}`))));
    await expect
      .poll(() => [...pager.open].filter((key) => !key.includes(last.id)), SOON)
      .toEqual([expect.stringContaining('outage')]);

    await last.resolve(paid(last.input));
    await expect.poll(() => pager.open.size, SOON).toBe(0);
    await expect.poll(slack.messages, SOON).toContain('30 pay_large writes no longer need a person');
    await expect.poll(() => hook.all.length, SOON).toBe(60);
    expect(pager.pages.length).toBeLessThanOrEqual(5);
    expect(slack.messages().length).toBeLessThanOrEqual(10);
    expect(refusals(pager)).toEqual([]);
  });

  test.runIf(engine === 'postgres')(
    'a write that parks long after an outage began pages afresh',
    async ({ expect, onTestFinished }) => {
      const server = await start(onTestFinished);
      const pager = await addPagerDuty(server);
      await Promise.all([1, 2, 3, 4, 5, 6].map((n) => park(server, { order: `ORD-${n}`, cents: 100 })));
      await expect.poll(() => pager.pages.at(-1), SOON).toMatch(/writes need a person/);
      await withStore(server, ({ query }) => query('update outages set grew_at = grew_at - 301000'));
      await park(server, { order: 'ORD-LATE', cents: 100 });
      await expect.poll(() => pager.pages.at(-1), SOON).toBe('$1.00 refund for ORD-LATE, unconfirmed');
    },
  );

  test('Retry-After quiets a whole endpoint, and a 400 is not tried again', async ({ expect, onTestFinished }) => {
    const server = await start(onTestFinished, { expectErrors: true });
    const busy = await addReceiver(server, {}, () =>
      busy.all.length === 0 ? { status: 429, headers: { 'retry-after': '3' } } : undefined,
    );
    const pager = await addPagerDuty(server, 'b'.repeat(32));
    const settings = async () => (await server.request('GET', '/api/alerts')).json;
    await park(server, { order: 'ORD-1', cents: 100 });
    await expect
      .poll(async () => (await settings()).deliveries.map(({ result }) => result), SOON)
      .toContain('HTTP 429');
    await park(server, { order: 'ORD-2', cents: 100 });

    await expect.poll(async () => (await settings()).endpoints.map(({ waiting }) => waiting), SOON).toEqual([0, 0]);
    expect(busy.all.map(({ status }) => status)).toEqual([429, 200, 200]);
    expect(busy.all[1].at - busy.all[0].at).toBeGreaterThan(2900);
    expect(pager.all.map(({ status }) => status)).toEqual([400, 400]);
    expect((await server.request('GET', '/metrics')).text).toContain('drydock_failing_alerts 2');
  });
});
