import { execFileSync, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { SOON } from '@/test/lived-in-store';
import { drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const RULES = 'deploy/prometheus-rules.yml';
const hasPromtool = !spawnSync('promtool', ['--version']).error;

describe.each(FEATURE_ENGINES)('metrics on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });
  let token;
  async function scrape() {
    token ??= await server.createToken('monitor');
    const { text } = await server.request('GET', '/metrics', { token });
    const samples = [...text.matchAll(/^(drydock_.*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]);
    return { text, ...Object.fromEntries(samples) };
  }

  test('follow a write from parked to resolved, and hold nothing of it', async () => {
    expect(await scrape()).toMatchObject({
      drydock_parked_writes: 0,
      drydock_parked_write_age_seconds: 0,
      drydock_failing_alerts: 0,
    });
    Object.assign(await addReceiver(server), { status: 500 });
    await (await drive(server)).begin('pay_large', { order: 'ORD-1', cents: 1 });
    const run = await park(server);
    const parked = await scrape();
    expect(parked).toMatchObject({
      drydock_parked_writes: 1,
      'drydock_stopped_runs{state="parked",cause="untrusted_write"}': 1,
      'drydock_request_duration_seconds_count{route="POST /v1/client-runs/:id/client-tool-intent",status="2xx"}': 2,
    });
    expect(parked.drydock_parked_write_age_seconds).toBeGreaterThan(0);
    expect(parked.drydock_commits_total).toBeGreaterThan(5);
    expect(parked.text).not.toMatch(new RegExp(`${run.id}|ORD-|pay_large|orders-`));
    await expect.poll(async () => (await scrape()).drydock_failing_alerts, SOON).toBe(1);

    await run.resolve(paid(run.input));
    expect(await scrape()).toMatchObject({ drydock_parked_writes: 0, drydock_parked_write_age_seconds: 0 });
  });

  test('gain no series from what a stranger sends', async () => {
    async function seriesAfterNoise(methods) {
      for (const method of methods) await server.request(method, `/api/${randomUUID()}`, { token: null });
      await server.request('GET', `/v1/runs/${randomUUID()}`, { token: null });
      return Object.keys(await scrape());
    }
    expect(await seriesAfterNoise(['GET'])).toEqual(await seriesAfterNoise(['PUT', 'PURGE', 'GET']));
  });

  test('include every one that the alert rules use', async () => {
    const used = readFileSync(RULES, 'utf8').match(/drydock_\w+/g);
    expect(Object.keys(await scrape())).toEqual(expect.arrayContaining(used));
  });

  test.runIf(hasPromtool)('pass promtool, as do the rules', async () => {
    execFileSync('promtool', ['check', 'metrics'], { input: (await scrape()).text });
    const tested = execFileSync('promtool', ['test', 'rules', 'lib/server/features/metrics/prometheus-rules.test.yml']);
    expect(`${tested}`).toContain('SUCCESS');
  });
});
