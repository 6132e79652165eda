import { expect } from '@playwright/test';
import { askDesk, SCENE_TOOLS } from '@/test/run-scenes';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

test.use({ serverOptions: { tools: SCENE_TOOLS } });

test('an operator follows a refund’s amount from the form to the graph and the timeline', async ({
  server,
  signIn,
}) => {
  const { run } = await askDesk(server, 'order-4400', 'Please refund ORD-4400.');
  const page = await signIn('operator');
  await page.goto(`/runs/${run}/resolve/7`);
  await expect(page.getByRole('region', { name: 'This write rests on' })).toContainText(
    '240000 matches the result of lookup_order, step 3, total_cents.',
  );

  await page.getByRole('link', { name: 'See the graph' }).click();
  const graph = page.getByRole('region', { name: 'Graph' });
  await expect(graph.getByRole('button', { pressed: true })).toContainText('$2,400.00 refund for ORD-4400');
  await expect(page.getByRole('region', { name: 'How to read this' })).toContainText('not a probability');
  await graph.getByRole('button', { name: 'Look up ORD-4400' }).click();
  await expect(graph.getByText('Rests on it')).toHaveCount(2);
  await expect(graph.getByText('Source')).toHaveCount(1);

  await page.getByRole('button', { name: 'Result given to the model' }).click();
  const edge = page.getByRole('region', { name: 'Selected edge' });
  await expect(edge.getByText('240000')).toHaveCount(2);
  await expectSoundEverywhere(page);

  await edge.getByRole('link', { name: 'step 3' }).click();
  await page.getByRole('link', { name: 'Show in the graph' }).click();
  await expect(graph.getByRole('button', { pressed: true })).toContainText('Look up ORD-4400');
});
