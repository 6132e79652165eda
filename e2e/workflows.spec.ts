import { randomUUID } from 'node:crypto';
import { expect } from '@playwright/test';
import { z } from 'zod';
import { selfIteration } from '@/examples/loops/loops';
import { offlineSearch, researchApp, researchAuto, scriptedAuthor } from '@/examples/research/research';
import { defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';
import { dieWith, harness } from '@/test/workflows';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

const payout = (run) =>
  defineTool({ name: 'pay', input: z.object({ to: z.string() }), output: z.object({ payment_id: z.string() }), run });

const payroll = (pay, timeoutMs?: number) =>
  defineWorkflow({
    name: 'payroll',
    timeoutMs,
    async run(context) {
      context.phase('pay');
      const paid = await context.parallel(['north', 'south'].map((to) => (branch) => branch.tool(pay, { to })));
      context.phase('settle');
      return [...paid, await context.tool(pay, { to: 'tax' })];
    },
  });

test('a fan-out’s pending writes are shown together, and confirming the last one finishes the run', async ({
  server,
  signIn,
}) => {
  const sent = [];
  const pay = payout(({ to }) => {
    sent.push(to);
    return to === 'tax' ? { payment_id: 'p_tax' } : new Promise(() => {});
  });
  const workflow = payroll(pay, 1500);
  const app = harness(server).appOf({ tools: [pay], workflows: [workflow] });
  const { run } = await app.run(workflow);
  const worker = await startWorker(app);
  const page = await signIn('operator');

  await page.goto(`/runs/${run}?seq=2`);
  const together = page.getByRole('region', { name: '2 branches need a person' });
  await expect(together.getByRole('listitem')).toHaveCount(2);
  await expect(page.getByRole('list', { name: 'Branches' }).getByText('Parked')).toHaveCount(2);
  await expect(page.getByRole('button', { name: 'Finish' })).toHaveCount(0);
  await expectSoundEverywhere(page);

  for (const [at, id] of ['p_1', 'p_2'].entries()) {
    await page
      .getByRole('region', { name: at === 0 ? /2 branches/ : /1 other branch/ })
      .getByRole('link')
      .first()
      .click();
    await page.getByRole('radio', { name: /It went through/ }).check();
    await page.getByLabel('Payment id').fill(id);
    await page.getByLabel('Where did you look?').fill('The bank');
    await page.getByRole('button', { name: 'Review' }).click();
    await page.getByRole('button', { name: /Confirm/ }).click();
    await expect(page.getByRole('region', { name: 'Receipt' })).toContainText(id);
  }
  await page.getByRole('link', { name: /^payroll: pay/ }).click();
  await page.getByRole('link', { name: 'payroll', exact: true }).click();
  await expect(page.getByRole('heading', { name: 'payroll', exact: true })).toBeVisible();
  await expect(page.getByRole('region', { name: 'Steps' })).toContainText(/Run finished.*p_tax/);
  await worker.stop();
  expect(sent.sort()).toEqual(['north', 'south', 'tax']);
});

test('a fork lists the writes that would run again, and opens beside its origin', async ({ server, signIn }) => {
  const sent = [];
  const pay = payout(({ to }) => ({ payment_id: `p_${sent.push(to)}` }));
  const workflow = payroll(pay);
  const { appOf, log } = harness(server);
  const app = appOf({ tools: [pay], workflows: [workflow] });
  const { run } = await app.run(workflow);
  const worker = await startWorker(app);
  const page = await signIn('operator');

  const lastJoin = (await log(run)).findLastIndex(({ kind }) => kind === 'MapIterationJoined');
  await page.goto(`/runs/${run}?seq=${lastJoin}`);
  await expect(page.getByRole('region', { name: 'Steps' })).toContainText('Phase: settle');
  await page.getByRole('button', { name: 'Fork from here' }).click();
  const dialog = page.getByRole('dialog');
  const writes = dialog.getByRole('group').getByRole('checkbox');
  await expect(writes).toHaveCount(2);
  await dialog.getByLabel('Give this step another result').check();
  await dialog.getByLabel('Result, as JSON').fill('{"payment_id":"p_other"}');
  await expect(writes).toHaveCount(1);
  await expect(dialog.getByRole('button', { name: 'Fork' })).toBeDisabled();
  await expectSoundEverywhere(page);
  await writes.check();
  await dialog.getByRole('button', { name: 'Fork' }).click();

  await expect(page).toHaveURL(new RegExp(`/forks\\?left=${run}&right=`));
  await expect(page.getByText(`Forked from run ${run.slice(0, 8)}`)).toBeVisible();
  await expect(page.getByText(/p_4/).first()).toBeVisible();
  await worker.stop();
  expect(sent.slice(2)).toEqual(['tax', 'tax']);
});

test('a loop shows its cycles, and a model-written workflow its script', async ({ server, signIn }) => {
  const { appOf } = harness(server);
  const loop = selfIteration(() => {});
  const looped = await appOf({ workflows: [loop] }).run(loop);
  const authored = await appOf(researchApp(offlineSearch, scriptedAuthor)).run(researchAuto, { topic: 'tides' });
  const page = await signIn('auditor');

  await page.goto(`/runs/${looped.run}`);
  await expect(page.getByRole('region', { name: 'Steps' })).toContainText(/refine, cycle 3 of \d+/);
  await page.goto(`/runs/${authored.run}`);
  await page.getByRole('link', { name: /Script written by a model/ }).click();
  await expect(page.getByRole('complementary')).toContainText('await tools.webSearch');
  await expect(page.getByRole('button', { name: 'Fork from here' })).toHaveCount(0);
});

test('a run that is set aside is tried again from its case, and a question shows its deadline', async ({
  server,
  signIn,
}) => {
  const id = randomUUID();
  while ((await dieWith(server, id, 'workflow:import')) !== 'set_aside');
  const workflow = defineWorkflow({
    name: 'import',
    run: (context) => context.ask('Import it?', z.object({ go: z.boolean() }), { timeoutMs: 3_600_000 }),
  });
  const worker = await startWorker(harness(server).appOf({ workflows: [workflow] }));
  const page = await signIn('operator');
  await page.goto(`/runs/${id}`);
  await page.getByRole('link', { name: 'Look into it' }).click();
  await expect(page.getByText('This run is set aside')).toBeVisible();
  await page.getByRole('button', { name: 'Try again' }).click();
  await expect.poll(async () => (await harness(server).get(`/api/runs/${id}`)).cause).toBe('suspended');
  await page.goto(`/runs/${id}/resolve/1`);
  await expect(page.getByText('The time for an answer ends at')).toBeVisible();
  await worker.stop();
});
