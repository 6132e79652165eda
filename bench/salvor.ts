import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '@/test/postgres';
import { endProcess } from '@/test/server';
import { scratchDir } from '@/test/store';

/** Salvor's server on an empty store, if SALVOR names its binary. */
export async function startSalvor(tools: Record<string, string>) {
  if (!process.env.SALVOR) return undefined;
  const dir = scratchDir();
  const flags = Object.entries(tools).flatMap(([name, text]) => {
    writeFileSync(join(dir, name), text);
    return ['--client-tool', join(dir, name)];
  });
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(process.env.SALVOR, ['--store', join(dir, 'salvor.db'), 'serve', '--bind', address, ...flags], {
    stdio: 'ignore',
  });
  const url = `http://${address}`;
  while (child.exitCode === null && !(await fetch(`${url}/v1/client-tools`).catch(() => null))) await sleep(50);
  return { url, dir, process: child, kill: () => endProcess(child, 'SIGKILL') };
}
