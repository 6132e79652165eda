import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { runCli } from '@/test/server';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.concurrent('settling runs from the command line', () => {
  const server = useServer('postgres', { tools: PAYMENT_TOOLS });
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });

  test('resolve records the bytes of a file, once, and only at the position given', async () => {
    const run = await park(server, { order: 'ORD-1', cents: 1 }, 'post');
    const file = join(scratchDir(), 'output.json');
    writeFileSync(file, '\ufeff{"id":\r\n9007199254740993}\r\n');
    const resolve = (...more) => drydock('resolve', 'orders-1', '--output', `@${file}`, ...more);
    expect(await resolve('--seq', '1')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No call is open at step 1'),
    });
    const { code, stdout } = await resolve('--seq', '3', '--evidence', 'the ledger', '--json');
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { run: run.id, seq: 3, resolved: true }]);
    expect((await caseOf(server, run.id, 3).view()).receipt).toMatchObject({
      value: { text: '{"id":9007199254740993}' },
      decision: { evidence: 'the ledger' },
    });
    expect((await resolve()).code).toBe(1);
  });

  test('a large write exits 3 until it is approved or overridden', async () => {
    const run = await park(server, { order: 'ORD-2', cents: 900_000 });
    const resolve = (...more) => drydock('resolve', run.id, '--output', JSON.stringify(paid(run.input)), ...more);
    expect(await resolve()).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining('second person') });
    expect(await run.events()).toHaveLength(4);
    expect((await resolve('--override-reason', 'Nobody answers')).code).toBe(0);
    expect(await run.events()).toHaveLength(5);
  });

  test('a write that did not happen is closed as failed, and its thread can then be finished', async () => {
    const run = await park(server, { order: 'ORD-3', cents: 1 });
    expect((await drydock('finish', run.id)).code).toBe(1);
    expect((await drydock('resolve', run.id, '--output', '{')).code).toBe(2);
    expect((await drydock('resolve', run.id, '--did-not-happen')).stdout).toContain('did not happen');
    await drydock('finish', run.id, '--output', '"done"');
    expect((await run.events()).slice(4)).toMatchObject([
      { payload: { output: { __salvor_error: {} } } },
      { kind: 'RunCompleted', payload: { output: 'done' } },
    ]);
  });

  test('abandon leaves a live agent alone unless told to take over', async () => {
    const run = await drive(server);
    expect((await drydock('abandon', run.id)).code).toBe(1);
    expect((await drydock('abandon', run.id, '--take-over', '--reason', 'Stuck')).code).toBe(0);
    expect((await run.events()).at(-1)).toMatchObject({ kind: 'RunAbandoned', payload: { reason: 'Stuck' } });
  });
});
