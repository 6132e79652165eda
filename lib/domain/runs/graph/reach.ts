/** How many distinct steps rest on each step. Adding up the dependants' counts would count a diamond's tail twice. */

/** Dependants are counted 1,024 at a time, so memory is 128 bytes a step however long the run is. */
const WORDS = 32;

function bitCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** `sources[at]` lists positions below `at`. */
export function reachOf(sources: readonly (readonly number[])[]): Uint32Array {
  const reach = new Uint32Array(sources.length);
  const bits = new Int32Array(sources.length * WORDS);
  for (let low = 0; low < sources.length; low += 32 * WORDS) {
    const high = Math.min(sources.length, low + 32 * WORDS);
    bits.fill(0, 0, high * WORDS);
    for (let at = high - 1; at >= 0; at--) {
      const row = at * WORDS;
      let count = 0;
      for (let word = 0; word < WORDS; word++) count += bitCount(bits[row + word] as number);
      (reach[at] as number) += count;
      if (at >= low) (bits[row + ((at - low) >>> 5)] as number) |= 1 << (at - low);
      else if (count === 0) continue;
      for (const source of sources[at] as number[]) {
        for (let word = 0; word < WORDS; word++) (bits[source * WORDS + word] as number) |= bits[row + word] as number;
      }
    }
  }
  return reach;
}
