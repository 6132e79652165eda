/** A wrong clock neither ends a live agent's lease nor prolongs a dead one's. */
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { caseOf, drive, PAYMENT_TOOLS } from './payments';
import { startServer } from './server';
import { ENGINES, scratchDir } from './store';

const HOUR = 3_600_000;
const order = { order: 'ORD-1', cents: 100 };

async function serverAhead(engine, ms, options) {
  const file = join(scratchDir(), 'clock');
  const setClock = (ahead) => {
    writeFileSync(`${file}.new`, `${ahead}`);
    renameSync(`${file}.new`, file);
  };
  setClock(ms);
  const env = { CLOCK_FILE: file, NODE_OPTIONS: `--require "${join(import.meta.dirname, 'movable-clock.cjs')}"` };
  return { server: await startServer(engine, { tools: PAYMENT_TOOLS, env, ...options }), setClock };
}

test.concurrent('a server that is ahead leaves a live write to its agent', async ({ expect, onTestFinished }) => {
  const right = await startServer('postgres', { tools: PAYMENT_TOOLS });
  onTestFinished(right.kill);
  const run = await drive(right);
  await run.begin('pay_cash', order);
  const { server: ahead } = await serverAhead('postgres', HOUR, { store: right.store });
  onTestFinished(ahead.kill);

  const write = caseOf(ahead, run.id, 1);
  expect(await write.view()).toMatchObject({ driverAlive: true });
  expect((await write.act('resolve', { verdict: 'did_not_happen' })).status).toBe(409);
  expect((await ahead.request('POST', '/v1/client-runs', { body: { run_id: run.id } })).status).toBe(409);
  expect(await run.state()).toBe('in_flight');
  expect(ahead.output).toContain('"secondsAhead":3600');
});

test.concurrent.for(ENGINES)(
  'a clock that is set back hides no dead agent, on %s',
  async (engine, { expect, onTestFinished }) => {
    const { server, setClock } = await serverAhead(engine, HOUR, { leaseTtl: 2 });
    onTestFinished(server.kill);
    const run = await drive(server);
    await run.begin('pay_cash', order);
    setClock(0);
    await expect.poll(run.state).toBe('parked');
  },
);
