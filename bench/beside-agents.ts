/** A large store, and a command run on it while agents append. */

import { setTimeout as sleep } from 'node:timers/promises';
import { residentMb } from '@/test/memory';
import { drive, paid } from '@/test/payments';
import { salvorLog } from '@/test/salvor-store';
import type { TestServer } from '@/test/server';
import { command } from './command';
import { percentile, rounded } from './measure';

const AGENTS = 4;
const PAUSE_MS = 50;

/** Threads of 19 events: three turns, each with a refund. */
export function* threads(events: number): Generator<ReturnType<typeof salvorLog>> {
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

/** Runs a command or a function, or with none waits ten seconds, while agents take steps, and watches their times and the server's memory. */
export async function beside(server: TestServer, args?: string[] | (() => Promise<void>)): Promise<object> {
  const steps: number[] = [];
  const memory: number[] = [];
  let working = true;
  async function agent(): Promise<void> {
    const run = await drive(server, { thread: false });
    for (; working; await sleep(PAUSE_MS)) {
      const began = performance.now();
      await run.call('balance', {}, {});
      steps.push(performance.now() - began);
      memory.push(Math.round(residentMb(server.process.pid)));
    }
    await run.release();
  }
  const agents = Array.from({ length: AGENTS }, agent);
  const began = performance.now();
  await (typeof args === 'function' ? args() : args ? command(server, args) : sleep(10_000));
  const seconds = Math.round((performance.now() - began) / 100) / 10;
  working = false;
  await Promise.all(agents);
  const quarters = [0.25, 0.5, 0.75, 1].map((share) => memory[Math.floor(share * (memory.length - 1))]);
  return {
    seconds,
    'step p50 ms': rounded(percentile(steps, 0.5)),
    'step p99 ms': rounded(percentile(steps, 0.99)),
    'slowest step ms': rounded(percentile(steps, 1)),
    'MB at each quarter': quarters.join(' '),
  };
}
