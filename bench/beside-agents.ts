/** A large store, and a command run on it while agents append. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { drive, paid } from '@/test/payments';
import { salvorLog } from '@/test/salvor-store';
import { runCli, type TestServer } from '@/test/server';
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

const residentMb = ({ process }: TestServer): number =>
  Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${process.pid}/status`, 'utf8'))?.[1]) / 1024);

/** Runs a command, or with none waits ten seconds, while agents take steps, and watches their times and the server's memory. */
export async function beside(server: TestServer, args?: string[]): Promise<object> {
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
  const { code, stderr } = await (args
    ? runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token })
    : sleep(10_000, { code: 0, stderr: '' }));
  const seconds = Math.round((performance.now() - began) / 100) / 10;
  working = false;
  await Promise.all(agents);
  expect(code, stderr).toBe(0);
  const quarters = [0.25, 0.5, 0.75, 1].map((share) => memory[Math.floor(share * (memory.length - 1))]);
  return {
    seconds,
    'step p50 ms': rounded(percentile(steps, 0.5)),
    'step p99 ms': rounded(percentile(steps, 0.99)),
    'slowest step ms': rounded(percentile(steps, 1)),
    'MB at each quarter': quarters.join(' '),
  };
}
