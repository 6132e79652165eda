/** Import, verification and export of a large store while agents append. It prints figures and judges none. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { test } from '@/e2e/fixtures';
import { drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { runCli, type TestServer } from '@/test/server';
import { ENGINES, scratchDir } from '@/test/store';
import { percentile, rounded } from './measure';

const AGENTS = 4;
const PAUSE_MS = 50;

/** Threads of 19 events: three turns, each with a refund. */
function* threads(events: number): Generator<ReturnType<typeof salvorLog>> {
  for (let nth = 0; nth * 19 < events; nth++) {
    const log = salvorLog(`orders-${nth}`);
    for (let turn = 0; turn < 3; turn++) {
      const input = { order: `ORD-${nth}-${turn}`, cents: 4200 + nth };
      const answer = `Order ${input.order} is refunded. ${'The money should reach your card within five working days. '.repeat(4)}`;
      log.model(`sha256:${log.id}/${turn}`).write('pay', input, paid(input)).model(`sha256:${log.id}/${turn}+`, answer);
    }
    yield log;
  }
}

const residentMb = ({ process }: TestServer): number =>
  Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${process.pid}/status`, 'utf8'))?.[1]) / 1024);

/** Runs a command while agents take steps, and watches their times and the server's memory. */
async function beside(server: TestServer, args: string[]): Promise<object> {
  const steps: number[] = [];
  const memory: number[] = [];
  let working = true;
  async function agent(): Promise<void> {
    const run = await drive(server, { thread: false });
    for (; working; await sleep(PAUSE_MS)) {
      const began = performance.now();
      await run.call('balance', {}, {});
      steps.push(performance.now() - began);
      memory.push(residentMb(server));
    }
    await run.release();
  }
  const agents = Array.from({ length: AGENTS }, agent);
  const began = performance.now();
  const { code, stderr } = await runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const seconds = Math.round((performance.now() - began) / 100) / 10;
  working = false;
  await Promise.all(agents);
  expect(code, stderr).toBe(0);
  const quarters = [0.25, 0.5, 0.75, 1].map((share) => memory[Math.floor(share * (memory.length - 1))]);
  return {
    seconds,
    'step p50 ms': rounded(percentile(steps, 0.5)),
    'step p99 ms': rounded(percentile(steps, 0.99)),
    'MB at each quarter': quarters.join(' '),
  };
}

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: PAYMENT_TOOLS, leaseTtl: 5 } });

    async function measure(server: TestServer, events: number, commands: Record<string, string[]>): Promise<void> {
      const all = {
        import: ['import', writeSalvorStore(join(scratchDir(), 'salvor.db'), threads(events))],
        checkpoint: ['checkpoint'],
        ...commands,
      };
      for (const [name, args] of Object.entries(all))
        console.log(engine, events, name, JSON.stringify(await beside(server, args)));
    }

    test('a million events', ({ server }) => measure(server, 1_000_000, { verify: ['verify'] }));

    test('a tenth of that, and its bundle', ({ server }) => {
      const bundle = join(scratchDir(), 'bundle');
      return measure(server, 100_000, {
        verify: ['verify'],
        export: ['export', '--out', bundle],
        'verify bundle': ['verify', bundle],
      });
    });

    test('alert delay', async ({ server }) => {
      const hook = await addReceiver(server);
      async function delay(id: string, from: number): Promise<number> {
        while (hook.about(id).length === 0) await sleep(5);
        return performance.now() - from;
      }
      const [released, lapsed]: [Promise<number>[], Promise<number>[]] = [[], []];
      for (let nth = 0; nth < 20; nth++, await sleep(130)) {
        released.push(delay((await park(server)).id, performance.now()));
        const run = await drive(server);
        await run.begin('pay_cash', { order: 'ORD-1', cents: 1 });
        lapsed.push(delay(run.id, performance.now() + 5000));
      }
      for (const [name, delays] of Object.entries({ released, lapsed })) {
        const all = await Promise.all(delays);
        console.log(
          engine,
          `alert after the lease is ${name}: p50 ${rounded(percentile(all, 0.5))} ms, most ${rounded(percentile(all, 1))} ms`,
        );
      }
    });
  });
}
