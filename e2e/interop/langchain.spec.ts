import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { confirmRefund } from '@/e2e/confirm-refund';
import { test } from '@/e2e/fixtures';
import { paths } from '@/lib/api/paths';
import { TOOLS_DIR } from '@/lib/cli/demo/refund-desk';
import { ENGINES, scratchDir } from '@/test/store';
import { installPython, PYTHON } from './python';

test.beforeAll(() => {
  test.setTimeout(300_000);
  installPython();
});

for (const engine of ENGINES) {
  test.describe(`Salvor's Python middleware on ${engine}`, () => {
    test.use({ engine, serverOptions: { tools: [TOOLS_DIR] } });

    test('parks, is resolved in the browser, and goes on without paying again', async ({ server, signIn }) => {
      const journal = join(scratchDir(), 'journal');
      const reallyDone = () => readFileSync(journal, 'utf8').trimEnd().split('\n');
      const token = await server.createToken('agent');
      const invoke = async (settings: object = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: token }) => {
        const env = { PATH: process.env.PATH, ...settings };
        const { stdout } = await promisify(execFile)(
          PYTHON,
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
