import { beforeAll, describe, expect, test } from 'vitest';
import { Client, Recorder } from '@/lib/sdk';
import { refundDesk, TOOLS_DIR } from '@/test/refund-desk/agent';
import { invoke } from '@/test/scripted-agent';
import { runCli } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('reading runs from the command line on %s', (engine) => {
  const server = useServer(engine, { tools: [TOOLS_DIR] });
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const TWINS = ['abcdef01-0000-4000-8000-000000000001', 'abcdef01-0000-4000-8000-000000000002'];
  let parked;

  async function start(run_id, input) {
    const { drive_token } = (await server.request('POST', '/v1/client-runs', { body: { run_id } })).json;
    const event = `{"kind":"RunStarted","payload":{"agent_def_hash":"sha256:0","input":${input}}}`;
    const body = `{"events":[{"run_id":"${run_id}","seq":0,"schema_version":1,"recorded_at":"1970-01-01T00:00:00Z","event":${event}}]}`;
    await server.request('POST', `/v1/client-runs/${run_id}/events`, {
      body,
      headers: { 'x-drive-token': drive_token },
    });
  }

  beforeAll(async () => {
    parked = (await invoke(server, refundDesk(), 'big "table"', 'Refund ORD-4400')).run;
    await start(TWINS[0], '{"thread_id":"big","n":[9007199254740993,2400.10]}');
    await start(TWINS[1], '{"thread_id":"a\\u001b[2J\u009b\u2028\u202e"}');
  });

  test('a run is found by its id, the start of its id, or its thread', async () => {
    const answers = await Promise.all(
      [parked, parked.slice(0, 11).toUpperCase(), 'big "table"'].map((id) => drydock('replay', id, '--json')),
    );
    for (const { stdout } of answers)
      expect(JSON.parse(stdout).pending).toMatchObject({ seq: 7, tool: 'refund_large' });
    expect((await drydock('replay', '--dry-run', parked)).stdout).toMatch(
      /^status +needs_reconciliation\nnext seq +8\n/,
    );
  });

  test('a thread’s exact name wins over the runs whose ids start with it', async () => {
    const id = '11111111-0000-4000-8000-000000000001';
    await start(id, '{"thread_id":"abc"}');
    expect(JSON.parse((await drydock('history', 'abc', '--json')).stdout)[0].run_id).toBe(id);
  });

  test('history gives a line for each event', async () => {
    const lines = (await drydock('history', parked)).stdout.trimEnd().split('\n');
    expect(lines).toHaveLength(8);
    expect(lines[7]).toMatch(
      /^ +7 {2}[\d-]+ [\d:]+Z {2}ToolCallRequested +refund_large \[Write\] \[Client\] \{"order_id":"ORD-4400"/,
    );
  });

  test('history --json is the log, indented by two, with its numbers as sent', async () => {
    const { log } = (await server.request('GET', `/v1/client-runs/${parked}/log`)).json;
    expect((await drydock('history', parked, '--json')).stdout).toBe(`${JSON.stringify(log, null, 2)}\n`);
    expect((await drydock('history', 'big', '--json')).stdout).toMatch(/9007199254740993,\s+2400\.10\n/);
  });

  test('a run is found by the name that its id was made from, in any project', async () => {
    const token = await server.createToken('agent', 'payroll', 'finance');
    const head = { drydock: { name: 'month_end' } };
    const run = await Recorder.open(new Client({ url: server.url, token }), 'january', { head });
    await run.release();
    expect((await drydock('replay', 'january', '--json')).stdout).toBe(
      (await drydock('replay', run.id, '--json')).stdout,
    );
    expect((await drydock('replay', 'january')).code).toBe(0);
  });

  test('recorded text cannot control the terminal', async () => {
    expect((await drydock('history', TWINS[1])).stdout).toContain('a\\u001b[2J\\u009b\\u2028\\u202e');
  });

  test.each([
    [['history', 'nothing'], 1, 'No run has the id or thread "nothing"'],
    [['history', 'abcdef'], 1, 'matches several runs'],
    [['history'], 2, 'missing required argument'],
  ])('%j exits with %i', async (args, code, message) => {
    expect(await drydock(...args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) });
  });

  test('with no token or no server, it exits with 2', async () => {
    expect(await runCli(['history', parked])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('DRYDOCK_TOKEN is not set'),
    });
    await server.stop();
    expect(await drydock('history', parked)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot reach'),
    });
  });
});
