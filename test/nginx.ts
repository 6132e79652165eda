/** A real nginx on `deploy/nginx.conf`, with only its addresses changed. */
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from './postgres';
import { endProcess } from './server';

const SHIPPED = join(import.meta.dirname, '..', 'deploy', 'nginx.conf');

/** `roundRobin` takes out the hash, so that each request of a run goes to another server than the last. */
export async function startNginx([first, second]: { url: string }[], { roundRobin = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'drydock-nginx-'));
  const url = `http://127.0.0.1:${await freePort()}`;
  const hosts = { 8080: url, 8081: first.url, 8082: second.url };
  const site = readFileSync(SHIPPED, 'utf8').replace(/127\.0\.0\.1:(\d+)/g, (_, port) => new URL(hosts[port]).host);
  writeFileSync(join(dir, 'site.conf'), roundRobin ? site.replace(/^ *hash .*/m, '') : site);
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(dir, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {} http { access_log off; ${scratch.join(' ')} include site.conf; }`,
  );
  // Debian keeps it in a folder that is not on an ordinary user's PATH.
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn('nginx', ['-p', dir, '-c', 'nginx.conf', '-e', 'error.log'], { env, stdio: 'inherit' });
  while (!(await fetch(`${url}/readyz`).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`nginx exited with ${child.exitCode}`);
    await sleep(20);
  }
  return {
    url,
    async stop() {
      await endProcess(child, 'SIGKILL');
      rmSync(dir, { recursive: true });
    },
  };
}
