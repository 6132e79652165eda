/** The on-call operator's cases, each a way that a console could settle the wrong thing. */
import { randomUUID } from 'node:crypto';
import { expect, type Page } from '@playwright/test';
import { MCP_RESULT_SCHEMA } from '@/lib/domain/tools/mcp-result';
import { Client, Recorder } from '@/lib/sdk';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { stopDatabase } from '@/test/postgres';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

test.use({ serverOptions: { tools: PAYMENT_TOOLS }, viewport: { width: 375, height: 720 } });

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

async function review(page: Page, receipt = 're_1') {
  await page.getByLabel('It went through').check();
  await page.getByRole('textbox', { name: 'Receipt' }).fill(receipt);
  await page.getByLabel('Where did you look?').fill('The bank’s dashboard');
  await press(page, 'Review');
}

test('a refusal sits beside its field, and a double tap records once', async ({ server, signIn }) => {
  const run = await park(server);
  const page = await signIn('operator', 'On call');
  await page.goto(`/runs/${run.id}/resolve/3`);
  await review(page, 'ch_1');
  await expect(page.getByRole('textbox', { name: 'Receipt' })).toHaveAccessibleDescription(/must match pattern/);
  await expect(page.getByLabel('Status')).toHaveValue('"succeeded"');
  await expectSoundEverywhere(page);

  await press(page, 'Edit as JSON');
  await page.getByLabel('Result, as JSON').fill(JSON.stringify({ ...paid(run.input), cents: 24000 }));
  await press(page, 'Review');
  await expect(page.getByLabel('Result, as JSON')).toHaveAccessibleDescription(/cents” must equal/);
  await page.getByLabel('Result, as JSON').fill(JSON.stringify(paid(run.input)));
  await press(page, 'Use the form');
  await review(page);
  await expect(page.getByRole('region', { name: 'Review' })).toContainText(
    '$2,400.00 refund for ORD-4400 went through.',
  );
  expect(await run.events()).toHaveLength(4);

  await page
    .getByRole('button', { name: 'Confirm' })
    .evaluate((button: HTMLElement) => [button.click(), button.click()]);
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('On call (operator)');
  expect((await run.events()).slice(4)).toMatchObject([
    { payload: { output: paid(run.input), settled_caller: 'On call' } },
  ]);
  await expectSoundEverywhere(page);
});

test('a long number keeps its digits in the review, the store, the viewer and the clipboard', async ({
  server,
  signIn,
}) => {
  const run = await park(server, { order: 'ORD-1', cents: 1 }, 'post');
  const page = await signIn('operator');
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto(`/runs/${run.id}/resolve/3`);
  await page.getByLabel('It went through').check();
  const output = '{"id":9007199254740993,"note":"a\\u0000b"}';
  await press(page, 'Edit as JSON');
  await page.getByLabel('Result, as JSON').fill(output);
  await page.getByLabel('Where did you look?').fill('The ledger');
  await press(page, 'Review');
  await expect(page.getByRole('figure', { name: 'Exact output' })).toContainText('9007199254740993');
  await press(page, 'Confirm');
  await expect(page.getByRole('figure', { name: 'Recorded output' })).toContainText('9007199254740993');
  await press(page, 'Copy Recorded output');
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(output);
  expect((await server.request('GET', `/v1/client-runs/${run.id}/log`)).text).toContain(output);
});

test('a write that is still running is refused until the operator takes over', async ({ server, signIn }) => {
  const run = await drive(server);
  await run.begin('pay', { order: 'ORD-1', cents: 100 });
  const page = await signIn('operator');
  await page.goto(`/runs/${run.id}/resolve/1`);
  await expect(page.getByText('Still running.')).toBeVisible();
  await review(page);
  await press(page, 'Confirm');
  await expect(page.getByText('An agent is running this now')).toBeVisible();
  expect(await run.events()).toHaveLength(2);
  await page.getByLabel('Take over from the running agent').check();
  await press(page, 'Confirm');
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('Takeover');

  await run.complete(paid({ order: 'ORD-1', cents: 100 }, 're_other'));
  await expect(page.getByRole('region', { name: 'What the agent claims' })).toContainText('re_other');
  await page.goto('/inbox');
  await expect(page.getByRole('region', { name: 'Writes to review' })).toContainText('Disputed');
});

test('an old tab is told who settled its write, and leaves the next one alone', async ({ server, signIn }) => {
  const run = await park(server);
  const page = await signIn('operator');
  // A tab that has slept hears nothing until it sends something.
  let asleep = true;
  await page.route(/\/api\/(live|runs\/[^/]+\/cases\/3$)/, (route) => (asleep ? route.abort() : route.continue()));
  await page.goto(`/runs/${run.id}/resolve/3`);
  await review(page, 're_old');
  await expect(page.getByRole('region', { name: 'Review' })).toBeVisible();

  await caseOf(server, run.id, 3, await server.createUser('operator', 'Colleague')).confirm(paid(run.input, 're_new'));
  const again = await drive(server, { id: run.id });
  await again.model('first');
  await again.begin('pay_large', run.input);
  await again.begin('pay_large', run.input);
  await again.release();
  await press(page, 'Confirm');
  await expect(page.getByText('Colleague has already settled this')).toBeVisible();
  asleep = false;
  await expect(page.getByText('Your draft was not recorded.')).toBeVisible();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('re_new');
  expect([(await run.events()).length, await run.state()]).toEqual([6, 'parked']);
});

test('offline, nothing is sent then or later, and the draft is kept', async ({ server, signIn }) => {
  const run = await park(server);
  const page = await signIn('operator');
  await page.clock.install();
  await page.goto(`/runs/${run.id}/resolve/3`);
  await review(page);
  await expect(page.getByRole('region', { name: 'Review' })).toBeVisible();
  await page.context().setOffline(true);
  await press(page, 'Confirm');
  await expect(page.getByText('Not sent')).toBeVisible();
  await page.clock.fastForward('10:00');
  const reconnected = page.waitForResponse(/cases\/3$/);
  await page.context().setOffline(false);
  await reconnected;
  await page.reload();
  await expect(page.getByRole('textbox', { name: 'Receipt' })).toHaveValue('re_1');
  expect(await run.events()).toHaveLength(4);
});

test('a refused report is shown as a claim and fills in nothing; a used id and another id are warned of', async ({
  server,
  signIn,
}) => {
  const input = { order: 'ORD-2', cents: 100 };
  await (await drive(server, { name: 'earlier' })).call('pay', input, paid(input, 're_used'));
  const run = await drive(server);
  await run.begin('pay_large', input);
  await run.complete(paid(input, 're_claimed'));
  await run.release();
  const page = await signIn('operator');
  await page.goto(`/runs/${run.id}/resolve/1`);
  await expect(page.getByRole('region', { name: 'What the agent claims' })).toContainText(/Unverified.*re_claimed/);
  await page.getByLabel('It went through').check();
  await expect(page.getByRole('textbox', { name: 'Receipt' })).toHaveValue('');
  await review(page, 're_used');
  await expect(page.getByRole('region', { name: 'Review' })).toContainText(/already on another write.*earlier/);
  await expect(page.getByRole('region', { name: 'Review' })).toContainText(/reported another id.*re_claimed/);
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText(/reported another id.*re_claimed/);
});

test('"I cannot tell" escalates and hands over; "it did not" is recorded; a correction follows the write', async ({
  server,
  signIn,
}) => {
  const run = await park(server);
  await server.createUser('operator', 'Day shift');
  const page = await signIn('operator');
  await page.goto('/');
  await page.getByRole('button', { name: /^Claim/ }).click();
  await page.getByRole('link', { name: '$2,400.00 refund for ORD-4400' }).click();
  await page.getByLabel('I cannot tell').check();
  await page.getByLabel('Where did you look?').fill('The dashboard is down');
  await press(page, 'Escalate');
  await expect(page.getByRole('region', { name: 'Notes' })).toContainText('The dashboard is down');
  await press(page, 'Hand over');
  await page.getByLabel('Day shift').check();
  await page.getByRole('dialog').getByRole('button', { name: 'Hand over' }).click();
  await expect(page.getByText('Day shift has this.')).toBeVisible();
  expect([await run.state(), (await run.events()).length]).toEqual(['parked', 4]);

  await page.getByLabel('It did not').check();
  await expect(page.getByRole('group', { name: 'What should happen now?' })).toContainText(
    /Do it by hand.*This is final/,
  );
  await page.getByLabel('Record that it failed').check();
  await page.getByLabel('Where did you look?').fill('The bank has no such key');
  await press(page, 'Review');
  await press(page, 'Confirm');
  await press(page, 'Add a correction');
  await page.getByRole('textbox', { name: 'What really happened?' }).fill('It arrived an hour later.');
  await press(page, 'Save correction');
  await expect(page.getByText('Corrected by')).toBeVisible();
  expect((await run.events())[4].payload.output.__salvor_error.kind).toBe('handler');

  for (const path of [`/runs/${run.id}?seq=3`, '/runs']) {
    await page.goto(path);
    await expect(page.getByText('Corrected').filter({ visible: true }).first()).toBeVisible();
  }
});

test('a second person approves what the first asked for', async ({ server, signIn }) => {
  const run = await park(server, { order: 'ORD-9', cents: 900_000 });
  const page = await signIn('operator', 'First');
  await page.goto(`/runs/${run.id}/resolve/3`);
  await review(page);
  await press(page, 'Ask for approval');
  await expect(page.getByText('Waiting for a second person')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Approve and record' })).toHaveCount(0);

  await signIn('admin', 'Second');
  await page.goto('/inbox');
  await expectSoundEverywhere(page);
  await page.getByRole('region', { name: 'Waiting for approval' }).getByRole('link').click();
  await press(page, 'Approve and record');
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText(/First \(operator\).*Second \(admin\)/);
});

test('a suspended run is answered, and a budget extended, with no JSON typed', async ({ server, signIn }) => {
  const run = await drive(server, { thread: false });
  await run.append('Suspended', {
    reason: 'Ship it?',
    input_schema: { required: ['ok'], properties: { ok: { type: 'boolean' } } },
  });
  const page = await signIn('operator');
  await page.goto(`/runs/${run.id}`);
  await page.getByRole('link', { name: 'Answer' }).click();
  await page.getByLabel('Ok', { exact: true }).selectOption('Yes');
  await press(page, 'Review');
  await press(page, 'Confirm');
  await page.getByRole('link', { name: 'Back to the inbox' }).click();
  await run.append('BudgetExceeded', { budget: { kind: 'cost_usd', limit: 0.5 }, observed: 0.51 }, 3);
  await page.getByRole('link', { name: 'Over budget: 0.51 of 0.5 US dollars' }).click();
  await page.getByLabel('More US dollars').fill('0.10');
  await press(page, 'Review');
  await press(page, 'Confirm');
  await expect(page.getByRole('region', { name: 'Receipt' })).toBeVisible();
  expect((await server.request('GET', `/v1/client-runs/${run.id}/log`)).text).toMatch(
    /{"ok":true}.*{"extend":{"cost_usd":0.10}}/,
  );
});

test('abandoning leaves the write’s outcome unknown, and finishing shows what it records', async ({
  server,
  signIn,
}) => {
  const [lost, idle] = [await park(server), await drive(server, { name: 'idle' })];
  await idle.model('hello', 'Goodbye.');
  await idle.release();
  const page = await signIn('operator');
  await page.goto(`/runs/${lost.id}`);
  await press(page, 'Abandon');
  await page.getByLabel('Reason').fill('The customer cancelled.');
  await press(page, 'Abandon run');
  await expect(page.getByRole('main')).toContainText(/outcome unknown/i);
  await page.goto('/inbox');
  await expect(page.getByRole('region', { name: 'Writes to review' })).toContainText('Outcome unknown');

  await signIn('support');
  await page.goto('/runs');
  await page.getByRole('link', { name: /^idle/ }).click();
  await expect(page.getByRole('button', { name: 'Abandon' })).toHaveCount(0);
  await press(page, 'Finish');
  await expect(page.getByRole('figure', { name: 'Final output' })).toContainText('Goodbye.');
  await press(page, 'Finish thread');
  await expect(page.getByRole('button', { name: 'Finish' })).toHaveCount(0);
  await page.goBack();
  await expect(page.getByRole('listitem').filter({ hasText: 'Goodbye.' })).toContainText(/Finished|Completed|Closed/);
});

test('an auditor is offered nothing to press', async ({ server, signIn }) => {
  const run = await park(server);
  const page = await signIn('auditor');
  await page.goto(`/runs/${run.id}/resolve/3`);
  await expect(page.getByText('Only an operator or an admin can settle this.')).toBeVisible();
  await expect(
    page.getByRole('radio', { name: 'It went through' }).or(page.getByRole('button', { name: /Claim|Abandon|note/ })),
  ).toHaveCount(0);
});

test('with the database down, the inbox says so and never says all clear', async ({ server, signIn }) => {
  const page = await signIn('operator');
  await page.goto('/inbox');
  await expect(page.getByText('Nothing needs a person')).toBeVisible();
  await stopDatabase(server.store.databaseUrl);
  await expect(page.getByText('Could not refresh the inbox')).toBeVisible();
  await expect(page.getByText('Last loaded').first()).toBeVisible();
  await expect(page.getByText('Nothing needs a person')).toHaveCount(0);
});

test('a write by the SDK can be tried once more, and an MCP result is one box of text', async ({ server, signIn }) => {
  const id = randomUUID();
  const keys = [];
  const drydock = {
    kind: 'agent',
    name: 'Clerk',
    budgets: { cost_usd: 0.5, steps: 20 },
    pricing: { input_per_mtok: 5, output_per_mtok: 25 },
  };
  async function invoke() {
    const run = await Recorder.open(new Client({ url: server.url, token: server.token }), id, {
      head: { agent_def_hash: 'a', input: null, drydock },
    });
    await run.model({ hash: 'h' }, async () => ({
      value: 'Adding it.',
      usage: { input_tokens: 20_000, output_tokens: 1000 },
    }));
    const call = {
      name: 'add_expense',
      input: { amount: 8.75 },
      declaration: { effect: 'write', output_schema: MCP_RESULT_SCHEMA },
    };
    const step = await run
      .tool(call, ({ key }) => Promise.reject(new Error(`no answer ${keys.push(key)}`)))
      .catch(() => undefined);
    await run.release();
    return step?.json.text;
  }
  await invoke();
  const page = await signIn('operator');
  await page.goto(`/runs/${id}/resolve/3`);
  await page.getByLabel('It did not').check();
  await page.getByLabel('Let the agent try once more').check();
  await page.getByLabel('Where did you look?').fill('The book');
  await press(page, 'Review');
  await press(page, 'Confirm');
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('may try it once more');

  await invoke();
  await page.goto(`/runs/${id}/resolve/5`);
  await page.getByLabel('It went through').check();
  await page.getByLabel('The tool’s reply').fill('Recorded "paper".');
  await page.getByLabel('Where did you look?').fill('The book');
  await press(page, 'Review');
  await press(page, 'Confirm');
  await expect(page.getByRole('region', { name: 'Receipt' })).toBeVisible();
  expect([await invoke(), keys]).toEqual([
    '{"content":[{"type":"text","text":"Recorded \\"paper\\"."}]}',
    [keys[0], keys[0]],
  ]);

  await page.setViewportSize({ width: 1440, height: 900 });
  await page.goto(`/runs/${id}`);
  await expect(page.getByText('$0.125 of $0.50')).toBeVisible();
});
