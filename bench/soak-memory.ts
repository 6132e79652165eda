import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The environment of a server that `memoryOf` can read. */
export const PROBED = { NODE_OPTIONS: `--require ${join(import.meta.dirname, 'soak-probe.cjs')}` };

/** In MB. */
export function memoryOf({ process: { pid }, output }) {
  const resident = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
  const heap = [...output.matchAll(/live heap (\d+)/g)].at(-1)?.[1];
  return { resident: Math.round(resident / 1024), heap: Math.round(heap / 2 ** 20) };
}
