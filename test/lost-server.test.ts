/** What a server holds when it goes quiet is taken from it, and not before. */
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import { test } from 'vitest';
import { withStore } from './inspect-store';
import { drive, PAYMENT_TOOLS, park } from './payments';
import { addReceiver } from './receiver';
import { startServer } from './server';

const SOON = { timeout: 25_000, interval: 20 };

test.concurrent('a transaction that goes quiet loses its locks', async ({ expect, onTestFinished }) => {
  const server = await startServer('postgres');
  onTestFinished(server.kill);
  const run = await drive(server);
  let appended;
  const quiet = withStore(server, ({ db }) =>
    db.transaction(async (tx) => {
      await tx.execute(sql`select from runs for update`);
      appended = run.append('NodeEntered', { node: 'n' });
      await appended;
    }),
  );
  await expect(quiet).rejects.toThrow();
  expect((await appended).status).toBe(200);
});

test.concurrent('an alert is left to its sender until that dies', async ({ expect, onTestFinished }) => {
  const first = await startServer('postgres', { tools: PAYMENT_TOOLS });
  onTestFinished(first.kill);
  const receiver = Object.assign(await addReceiver(first), { status: 0 });
  const { id } = await park(first);
  await expect.poll(() => receiver.all.length, SOON).toBe(1);
  const secondStarting = startServer('postgres', { tools: PAYMENT_TOOLS, store: first.store });
  onTestFinished(async () => (await secondStarting).kill());
  // Longer than a claim, and shorter than the wait for an answer.
  await sleep(6000);
  expect(receiver.all).toHaveLength(1);
  receiver.status = 200;
  await first.kill();
  await expect.poll(() => receiver.typesAbout(id), SOON).toEqual(['run.parked']);
});
