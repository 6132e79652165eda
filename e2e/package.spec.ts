/**
 * The main job, with nothing but the installed package: its command, its pages, its SDK and its types. With
 * `INSTALL_FROM=git` it is installed from the last commit, which builds it afresh and takes minutes.
 */
import { execFile, spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@playwright/test';
import { freePort } from '@/test/postgres';
import { endProcess } from '@/test/server';
import { scratchDir } from '@/test/store';
import { confirmRefund } from './confirm-refund';

const APP = `
import { createApp, defineTool, defineWorkflow } from 'drydock/workflow';
import { z } from 'zod';

const refund = defineTool({
  name: 'refund',
  input: z.object({ order: z.string() }),
  output: z.object({ refund_id: z.string() }),
  run: ({ order }) => {
    console.log('paid', order.toUpperCase());
    return new Promise<never>(() => {});
  },
});
const job = defineWorkflow({
  name: 'job',
  timeoutMs: 2000,
  async run(context) {
    const result = await context.tool(refund, { order: 'ord-1' });
    // @ts-expect-error The tool's output has no such field, which shows that its type came through.
    result.amount;
    return result.refund_id;
  },
});
console.log(JSON.stringify(await createApp({ tools: [refund], workflows: [job] }).run(job, undefined, { id: 'one' })));
`;

/** Every example that the manual names, less the ledger that running one writes. */
const EXAMPLES = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) => readFileSync(join('docs', page), 'utf8').match(/examples\/[\w/.-]*\w/g) ?? [])
  .filter((path) => !path.endsWith('ledger.jsonl'));

const SHIPPED = [
  ...EXAMPLES,
  'CHANGELOG.md',
  'deploy/nginx.conf',
  'deploy/prometheus.yml',
  'deploy/prometheus-rules.yml',
];

test('an installed package serves the console, and its SDK parks a refund and goes on', { tag: '@thorough' }, async ({
  page,
}) => {
  test.setTimeout(600_000);
  const cwd = scratchDir();
  const url = `http://127.0.0.1:${await freePort()}`;
  const token = 'a-token-for-the-packed-server';
  const env = { ...process.env, DATABASE_URL: '', DRYDOCK_URL: url, DRYDOCK_TOKEN: token, DRYDOCK_ADMIN_TOKEN: token };
  const run = async (command, args, at = cwd) =>
    (
      await promisify(execFile)(command, args, { cwd: at, env }).catch((error) =>
        Promise.reject(new Error(error.message + error.stdout)),
      )
    ).stdout;

  const pack = async () =>
    (await run('npm', ['pack', '--silent', '--pack-destination', cwd], '.')).trim().split('\n').at(-1);
  const source = process.env.INSTALL_FROM === 'git' ? `git+file://${resolve('.')}` : `./${await pack()}`;
  writeFileSync(join(cwd, 'package.json'), '{"type":"module"}');
  writeFileSync(join(cwd, 'app.ts'), APP);
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source]);
  expect(SHIPPED.filter((file) => !existsSync(join(cwd, 'node_modules/drydock', file)))).toEqual([]);
  await run(resolve('node_modules/.bin/tsc'), ['app.ts', '--strict', '--skipLibCheck', '--module', 'nodenext']);

  const server = spawn(join(cwd, 'node_modules/.bin/drydock'), ['serve', '--port', new URL(url).port], { cwd, env });
  try {
    await expect(() => fetch(`${url}/healthz`)).toPass({ timeout: 30_000 });
    expect(await run('node', ['app.js'])).toMatch(/^paid ORD-1\n.*"status":"parked"/);

    await page.setExtraHTTPHeaders({ authorization: `Bearer ${token}` });
    await page.goto(`${url}/inbox`);
    await page.getByRole('link', { name: /Refund: ord-1/ }).click();
    await confirmRefund(page, 're_packed');

    const second = await run('node', ['app.js']);
    expect(second).not.toContain('paid');
    expect(JSON.parse(second)).toMatchObject({ status: 'completed', output: 're_packed' });

    expect(await run('npx', ['drydock', 'backup', 'backup'])).toContain('runs: 1;');
  } finally {
    await endProcess(server, 'SIGTERM');
  }
});
