/** Lists that are too long for memory, in scratch files. A short one never reaches the disk. */
import { createReadStream } from 'node:fs';
import { appendFile, rm } from 'node:fs/promises';
import { Refusal } from '@/lib/domain/refusal';
import { splitLines } from '@/lib/json/lines';

const BUFFERED = 16 * 1024;

export class Spool<Item> {
  size = 0;
  private lines: string[] = [];
  private buffered = 0;
  private isOnDisk = false;

  constructor(private readonly path: string) {}

  /** Gives whether it is time to `flush`. */
  add(item: Item): boolean {
    const line = JSON.stringify(item);
    this.lines.push(line);
    this.size += line.length;
    this.buffered += line.length;
    return this.buffered > BUFFERED;
  }

  async flush(): Promise<void> {
    if (this.buffered <= BUFFERED) return;
    this.isOnDisk = true;
    this.buffered = 0;
    await appendFile(this.path, `${this.lines.splice(0).join('\n')}\n`);
  }

  async *pages(): AsyncGenerator<Item[]> {
    const parsed = (lines: string[]): Item[] => lines.map((line) => JSON.parse(line));
    if (this.isOnDisk) for await (const lines of splitLines(createReadStream(this.path, 'utf8'))) yield parsed(lines);
    if (this.lines.length > 0) yield parsed(this.lines);
  }

  async discard(): Promise<void> {
    this.lines = [];
    if (this.isOnDisk) await rm(this.path);
  }
}

const PARTS = 256;
/** Only one name on a great many items can make a part this large. */
const LARGEST_PART = 64 * 1024 * 1024;

function partOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return ((hash >>> 16) ^ (hash >>> 8) ^ hash) & (PARTS - 1);
}

/** Brings together the items that have one name, while holding only a 256th of them at a time. */
export class Groups<Item> {
  private readonly parts: Spool<Item>[];
  private readonly full = new Set<Spool<Item>>();

  constructor(
    path: string,
    private readonly nameOf: (item: Item) => string,
  ) {
    this.parts = Array.from({ length: PARTS }, (_, nth) => new Spool(`${path}-${nth}`));
  }

  add(item: Item): void {
    const part = this.parts[partOf(this.nameOf(item))] as Spool<Item>;
    if (part.add(item)) this.full.add(part);
  }

  async flush(): Promise<void> {
    for (const part of this.full) await part.flush();
    this.full.clear();
  }

  /** It can be read once. */
  async *pages(): AsyncGenerator<Iterable<Item[]>> {
    for (const part of this.parts.filter(({ size }) => size > 0)) {
      if (part.size > LARGEST_PART)
        throw new Refusal(
          'payload_too_large',
          'Too many rows or writes share one id or reference. Check the columns that were chosen.',
        );
      const groups = new Map<string, Item[]>();
      for await (const items of part.pages()) {
        for (const item of items) {
          const name = this.nameOf(item);
          if (!groups.get(name)?.push(item)) groups.set(name, [item]);
        }
      }
      await part.discard();
      yield groups.values();
    }
  }
}
