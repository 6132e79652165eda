import { join } from 'node:path';
import { residentMb } from '@/test/memory';

/** The environment of a server that `memoryOf` can read. */
export const PROBED = { NODE_OPTIONS: `--require ${join(import.meta.dirname, 'soak-probe.cjs')}` };

/** In MB. */
export function memoryOf({ process: { pid }, output }) {
  const heap = [...output.matchAll(/live heap (\d+)/g)].at(-1)?.[1];
  return { resident: Math.round(residentMb(pid)), heap: Math.round(heap / 2 ** 20) };
}
