/** What differs between machines: shells, disks and installed programs. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scripts } from '@/package.json';
import { runCli, startServer } from './server';
import { scratchDir } from './store';

test('the embedded database starts, backs up and restores on a disk that syncs as Windows does', async () => {
  const env = { NODE_OPTIONS: `--require "${resolve('test/windows-disk.cjs')}"` };
  const server = await startServer('embedded', { env });
  onTestFinished(server.kill);
  expect((await server.request('POST', '/api/audit/checkpoints')).status).toBe(201);
  const [backup, restored] = [join(scratchDir(), 'backup'), join(scratchDir(), 'data')];
  expect(await runCli(['backup', backup, '--data', server.store.dataDir], env)).toMatchObject({ code: 0 });
  expect(await runCli(['restore', backup, '--data', restored], env)).toMatchObject({ code: 0 });
});

test('no npm script needs a Unix shell', () => {
  expect(Object.values(scripts).filter((script) => /^exec |^\w+=|[$';]/.test(script))).toEqual([]);
});

test('a script that npm started is told to stop when npm is', async () => {
  const cwd = scratchDir();
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { start: 'node main.mjs' } }));
  const program = `
    import ${JSON.stringify(resolve('scripts/end-with-npm.mjs'))};
    import { writeFileSync } from 'node:fs';
    process.on('SIGTERM', () => process.exit(writeFileSync('stopped', '')));
    setTimeout(() => {}, 30_000);
    console.log('ready');`;
  writeFileSync(join(cwd, 'main.mjs'), program);
  const npm = spawn('npm', ['start', '--silent'], { cwd });
  await once(npm.stdout, 'data');
  npm.kill('SIGTERM');
  await expect.poll(() => existsSync(join(cwd, 'stopped'))).toBe(true);
});

test('the tests’ set-up names what it cannot install', () => {
  const { status, stderr } = spawnSync(process.execPath, ['scripts/before-tests.mjs'], {
    env: { PATH: scratchDir() },
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/need what Debian calls postgresql, .*python3-venv/)]);
});
