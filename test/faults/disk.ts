/**
 * A disk for the store, which can be filled. It is a tmpfs of its own where this process may mount one, and writes then
 * fail for real. Elsewhere it is a plain folder: ENOSPC is injected into the embedded engine, and Postgres is spared.
 */
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Engine } from '@/test/store';

const ROOMY = 'size=4g';
const mount = (...args) => execFileSync('mount', args, { stdio: 'pipe' });

function mounted(dir) {
  const filler = join(dir, 'filler');
  return {
    kind: 'a full tmpfs',
    env: {},
    fill() {
      // Shrunk first, so that the filler is small. The slack is for what the store writes meanwhile.
      const { blocks, bfree, bsize } = statfsSync(dir);
      mount('-o', `remount,size=${(blocks - bfree) * bsize + 40_000_000}`, dir);
      for (const chunk = Buffer.alloc(1_000_000); ; ) {
        try {
          appendFileSync(filler, chunk);
        } catch (error) {
          if (error.code === 'ENOSPC') return;
          throw error;
        }
      }
    },
    free() {
      rmSync(filler);
      mount('-o', `remount,${ROOMY}`, dir);
    },
    unmount: () => execFileSync('umount', ['--lazy', dir]),
  };
}

function simulated(dir, engine) {
  if (engine === 'postgres') return { kind: 'none', env: {} };
  return {
    kind: 'injected ENOSPC',
    env: { DISK_DIR: dir, NODE_OPTIONS: `--require ${join(import.meta.dirname, '..', 'faulty-disk.cjs')}` },
    fill: () => writeFileSync(join(dir, 'writeSync'), 'ENOSPC'),
    free: () => rmSync(join(dir, 'writeSync')),
  };
}

export function createDisk(engine: Engine) {
  const dir = mkdtempSync(join(tmpdir(), 'drydock-disk-'));
  let disk;
  try {
    mount('-t', 'tmpfs', '-o', `${ROOMY},mode=700`, 'tmpfs', dir);
    disk = mounted(dir);
  } catch {
    disk = simulated(dir, engine);
  }
  return {
    ...disk,
    dir,
    remove() {
      disk.unmount?.();
      rmSync(dir, { recursive: true });
    },
  };
}
