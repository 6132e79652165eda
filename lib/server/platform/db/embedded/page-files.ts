/**
 * Writes pages into the cluster's files behind Postgres's back. Its log does not cover such a write, so a power cut could
 * leave half a page. Each is therefore saved in a journal first, from which the next start mends a page that is torn.
 */
import {
  closeSync,
  existsSync,
  fdatasyncSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { isSound, PAGE_BYTES } from './heap-page';
import { sync } from './sync';

/** A table goes on in another file after so many pages. */
const PAGES_PER_FILE = 131_072;

export interface Page {
  block: number;
  bytes: Buffer;
}

/** `table` is the path of its first file, within the cluster. */
function placeOf(cluster: string, table: string, block: number): { path: string; offset: number } {
  const nth = Math.floor(block / PAGES_PER_FILE);
  return { path: join(cluster, nth > 0 ? `${table}.${nth}` : table), offset: (block % PAGES_PER_FILE) * PAGE_BYTES };
}

function withFile<Result>(path: string, work: (descriptor: number) => Result): Result {
  const descriptor = openSync(path, 'r+');
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** They must lie in one file. Pages past its end are left out. */
export function readPages(cluster: string, table: string, first: number, count: number): Page[] {
  const { path, offset } = placeOf(cluster, table, first);
  if (!existsSync(path)) return [];
  const all = Buffer.allocUnsafe(count * PAGE_BYTES);
  const read = withFile(path, (descriptor) => readSync(descriptor, all, 0, all.length, offset));
  return Array.from({ length: Math.floor(read / PAGE_BYTES) }, (_, nth) => ({
    block: first + nth,
    bytes: all.subarray(nth * PAGE_BYTES, (nth + 1) * PAGE_BYTES),
  }));
}

function overwrite(cluster: string, table: string, pages: readonly Page[]): void {
  if (!pages[0]) return;
  withFile(placeOf(cluster, table, pages[0].block).path, (descriptor) => {
    for (const { block, bytes } of pages) {
      if (writeSync(descriptor, bytes, 0, PAGE_BYTES, placeOf(cluster, table, block).offset) < PAGE_BYTES)
        throw new Error('a page was written only in part');
    }
    fdatasyncSync(descriptor);
  });
}

const journalPath = (cluster: string): string => join(cluster, 'drydock-pages');

/** A line of JSON that names the table and the blocks, and then the pages. */
export function writeJournal(cluster: string, table: string, pages: readonly Page[]): void {
  const index = Buffer.from(`${JSON.stringify([table, pages.map(({ block }) => block)])}\n`);
  writeFileSync(journalPath(cluster), Buffer.concat([index, ...pages.map(({ bytes }) => bytes)]), { flush: true });
  sync(cluster);
}

/** They must lie in one file. Postgres must be idle, and hold none of them in memory. */
export function writePages(cluster: string, table: string, pages: readonly Page[]): void {
  if (pages.length === 0) return;
  writeJournal(cluster, table, pages);
  overwrite(cluster, table, pages);
  rmSync(journalPath(cluster));
}

/** Call it before Postgres starts. A page that is sound is left alone, because it may be newer than the journal's. */
export function mendPages(cluster: string): void {
  if (!existsSync(journalPath(cluster))) return;
  const journal = readFileSync(journalPath(cluster));
  const start = journal.indexOf('\n') + 1;
  const [table = '', blocks = []] =
    unlessThrown<[string, number[]]>(() => JSON.parse(journal.toString('utf8', 0, start))) ?? [];
  const saved = blocks.map((block, nth) => ({
    block,
    bytes: journal.subarray(start + nth * PAGE_BYTES).subarray(0, PAGE_BYTES),
  }));
  const isTorn = (block: number): boolean =>
    readPages(cluster, table, block, 1).some(({ bytes }) => !isSound(bytes, block));
  overwrite(
    cluster,
    table,
    saved.filter(({ block, bytes }) => isSound(bytes, block) && isTorn(block)),
  );
  rmSync(journalPath(cluster));
}
