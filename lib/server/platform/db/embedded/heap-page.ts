/**
 * A page of a table as Postgres keeps it on disk: a header, a list of pointers, free space, and the row versions. Postgres
 * never overwrites what it has finished with, not even when it vacuums, so old text stays until the space is used again.
 */
export const PAGE_BYTES = 8192;

const HEADER = { checksum: 8, lower: 12, special: 16, bytes: 24 };
const ROW = { xmax: 4, flags: 20, dataOffset: 22 };
const [XMAX_LOCK_ONLY, XMIN_COMMITTED, XMAX_INVALID] = [0x80, 0x100, 0x800];

// biome-ignore format: the constants of Postgres's checksum_impl.h
const SEEDS = [
  0x5b1f36e9, 0xb8525960, 0x02ab50aa, 0x1de66d2a, 0x79ff467a, 0x9bb9f8a3, 0x217e7cd2, 0x83e13d2c,
  0xf8d4474f, 0xe39eb970, 0x42c6ae16, 0x993216fa, 0x7b093b5d, 0x98daff3c, 0xf718902a, 0x0b1c9cdb,
  0xe58f764b, 0x187636bc, 0x5d7b3bb1, 0xe73de7de, 0x92bec979, 0xcca6c0b2, 0x304a0979, 0x85aa43d4,
  0x783125bb, 0x6ca8eaa2, 0xe407eac6, 0x4b5cfc3e, 0x9fbf8c76, 0x15ca20be, 0xf2ca9fd3, 0x959bd756,
];
const FNV_PRIME = 16777619;

function checksumOf(page: Buffer, block: number): number {
  const sums = Int32Array.from(SEEDS);
  // The checksum's own place counts as zero, and two rounds of zeros follow the page.
  for (let at = 0; at < PAGE_BYTES + 2 * 4 * sums.length; at += 4) {
    const word = at < PAGE_BYTES ? page.readInt32LE(at) : 0;
    const lane = (at / 4) % sums.length;
    const mixed = (sums[lane] as number) ^ (at === HEADER.checksum ? word & ~0xffff : word);
    sums[lane] = Math.imul(mixed, FNV_PRIME) ^ (mixed >>> 17);
  }
  return ((sums.reduce((all, sum) => all ^ sum, block) >>> 0) % 65535) + 1;
}

export const isSound = (page: Buffer, block: number): boolean =>
  page.length === PAGE_BYTES && page.readUInt16LE(HEADER.checksum) === checksumOf(page, block);

export const seal = (page: Buffer, block: number): void =>
  void page.writeUInt16LE(checksumOf(page, block), HEADER.checksum);

/** By its own header. A row that this cannot vouch for may be live all the same. */
function isSurelyLive(page: Buffer, start: number): boolean {
  const flags = page.readUInt16LE(start + ROW.flags);
  const isKept = page.readUInt32LE(start + ROW.xmax) === 0 || (flags & (XMAX_INVALID | XMAX_LOCK_ONLY)) !== 0;
  return (flags & XMIN_COMMITTED) !== 0 && isKept;
}

/**
 * The page with zeros in its free space and in the values of its dead rows, or undefined if it has them already. A dead
 * row keeps its header, which is all that Postgres reads of it. `isLive` takes a row's number on the page, from 1.
 */
export function wipedPage(page: Buffer, isLive: (row: number) => boolean): Buffer | undefined {
  const lower = page.readUInt16LE(HEADER.lower);
  if (page.readUInt16LE(HEADER.special) !== PAGE_BYTES || lower < HEADER.bytes || lower > PAGE_BYTES) return undefined;
  const wiped = Buffer.allocUnsafe(PAGE_BYTES).fill(0);
  page.copy(wiped, 0, 0, lower);
  for (let at = HEADER.bytes, row = 1; at + 4 <= lower; at += 4, row++) {
    const pointer = page.readUInt32LE(at);
    const [start, length] = [pointer & 0x7fff, pointer >>> 17];
    if (length === 0) continue;
    // Only a page that was read while it was being written looks like this.
    if (length <= ROW.dataOffset || start + length > PAGE_BYTES) return wiped;
    const kept = isSurelyLive(page, start) || isLive(row) ? length : page.readUInt8(start + ROW.dataOffset);
    page.copy(wiped, start, start, start + kept);
  }
  return wiped.equals(page) ? undefined : wiped;
}
