/** Waiting for the disk. Windows syncs only a handle that can write, and so never a folder. */
import { closeSync, fstatSync, fsyncSync, openSync, statSync } from 'node:fs';

export function syncDescriptor(descriptor: number): void {
  try {
    fsyncSync(descriptor);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPERM' || !fstatSync(descriptor).isDirectory()) throw error;
  }
}

export function sync(path: string): void {
  const descriptor = openSync(path, statSync(path).isDirectory() ? 'r' : 'r+');
  try {
    syncDescriptor(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
