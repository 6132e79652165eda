import { execFile, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { confirmRefund } from '@/e2e/confirm-refund';
import { test } from '@/e2e/fixtures';
import { preparePython } from '@/examples/expenses/python';
import { paths } from '@/lib/api/paths';
import { freePort } from '@/test/postgres';
import { TOOLS_DIR } from '@/test/refund-desk/agent';
import { FEATURE_ENGINES, scratchDir } from '@/test/store';

const python = preparePython(import.meta.dirname);

for (const engine of FEATURE_ENGINES) {
  test.describe(`Salvor's Python middleware on ${engine}`, () => {
    test.use({ engine, serverOptions: { tools: [TOOLS_DIR] } });

    test('parks, is resolved in the browser, and goes on without paying again', async ({ server, signIn }) => {
      const journal = join(scratchDir(), 'journal');
      const reallyDone = () => readFileSync(journal, 'utf8').trimEnd().split('\n');
      const token = await server.createToken('agent');
      const invoke = async (settings: object = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: token }) => {
        const env = { PATH: process.env.PATH, ...settings };
        const { stdout } = await promisify(execFile)(
          python,
          [join(import.meta.dirname, 'agent.py'), 'order-4400', journal],
          { env },
        );
        return JSON.parse(stdout);
      };

      const { stopped, run, seq } = await invoke();
      expect(stopped).toBe('tool_needs_resolution');
      expect(await invoke()).toEqual({ stopped: 'open_intent' });
      expect(reallyDone()).toEqual(['model', 'model', 'paid 240000']);
      await server.restart();

      const page = await signIn('operator');
      await page.goto(paths.resolve(run, seq));
      await confirmRefund(page, 're_from_provider');

      expect(await invoke({ DRYDOCK_URL: server.url.replace('://', `://agent:${token}@`) })).toEqual({
        answer: 'Refunded as re_from_provider.',
        replayed: [true, true, true, true, false],
      });
      expect(reallyDone()).toEqual(['model', 'model', 'paid 240000', 'model']);
      const { log } = (await server.request('GET', `/v1/client-runs/${run}/log`)).json;
      expect(log.filter(({ event }) => event.payload.settled_by).map((envelope) => envelope.seq)).toEqual([seq + 1]);
    });
  });
}

test.describe('the resume-on-resolve example', () => {
  test.use({ serverOptions: { tools: [TOOLS_DIR] } });

  test('invokes the agent again when its write is resolved', async ({ server }) => {
    const journal = join(scratchDir(), 'journal');
    const agent = join(import.meta.dirname, 'agent.py');
    const PORT = String(await freePort());
    const body = { name: 'Application', url: `http://127.0.0.1:${PORT}` };
    const { secret } = (await server.request('POST', '/api/alerts/endpoints', { body })).json;
    const env = { ...process.env, DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token, WEBHOOK_SECRET: secret, PORT };
    const command = ['sh', '-c', '"$0" "$1" -- "$THREAD_ID" "$2"', python, agent, journal];
    const receiver = spawn(process.execPath, ['examples/resume-on-resolve/receiver.mjs', ...command], { env });
    let printed = '';
    receiver.stdout.on('data', (text) => {
      printed += text;
    });
    try {
      const { run } = JSON.parse((await promisify(execFile)(python, [agent, 'order 4400', journal], { env })).stdout);
      const output = { order_id: 'ORD-4400', amount_cents: 240000, refund_id: 're_found', status: 'succeeded' };
      await server.request('POST', `/v1/runs/${run}/resolve`, { body: { output } });
      await expect.poll(() => printed, { timeout: 40_000 }).toContain('Refunded as re_found.');
      expect(readFileSync(journal, 'utf8').match(/paid/g)).toHaveLength(1);
    } finally {
      receiver.kill();
    }
  });
});
