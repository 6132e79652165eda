/**
 * A running server holds the embedded database, so commands on its machine must go through it. It leaves its address
 * and an admin token, new at each start, in a file that only its own user can read.
 */
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface MachineKey {
  url: string;
  token: string;
}

const keyPath = (dataDir: string): string => join(dataDir, 'server.json');

/** Returns the function that takes the key back. */
export function leaveMachineKey(dataDir: string, key: MachineKey): () => void {
  writeFileSync(keyPath(dataDir), JSON.stringify(key), { mode: 0o600 });
  return () => rmSync(keyPath(dataDir), { force: true });
}

/** Nothing while the folder's holder is still starting, or is not a server. */
export function readMachineKey(dataDir: string): MachineKey | undefined {
  return existsSync(keyPath(dataDir)) ? JSON.parse(readFileSync(keyPath(dataDir), 'utf8')) : undefined;
}
