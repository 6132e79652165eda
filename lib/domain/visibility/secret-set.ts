/**
 * The values that masked fields have held, in a fixed amount of memory, and where they recur in a text. Two Bloom
 * filters stand for them: one for whole values, and one for their first 4, 8, 16… characters, which ends most looks at
 * once. So a text costs the same however many values there are. A filter errs only by hiding too much, and up to five
 * million values it does so less than once in a hundred million looks.
 */
import { hasGapBefore, readingsOf, type Span, type Spelling, spanOf, spell, spelled, splits } from './spelling';

/** Whose values these are. A value that could be anyone's is hidden only in its family of runs. */
export interface Scope {
  project: string;
  family: string;
}

/** A shorter value would be found all over. It is still masked under its own name. */
const SHORTEST = 4;
/** From this length on, a value is hidden even inside a word. */
const DISTINCT = 8;
/** From this length on, the start of a value is hidden even if the rest is missing. */
const LONG = 128;

/** A short word or number, such as `visa` or a card's last digits, is also a word or an amount in other runs. */
export const couldBeAnyones = (value: string): boolean =>
  /^[\d.]{0,7}$/.test(spelled(value)) || /^[\p{Ll}\p{Lu}]{0,6}$/u.test(value.trim());

const stepLow = (hash: number, unit: number): number => Math.imul(hash ^ unit, 0x01000193);
const stepHigh = (hash: number, unit: number): number => Math.imul((hash ^ (hash >>> 15)) + unit, 0x5bd1e995);
const SEED = 0x1234567;

function scatter(hash: number): number {
  const once = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

function saltOf(name: string): number {
  let hash = SEED;
  for (let at = 0; at < name.length; at++) hash = stepLow(hash, name.charCodeAt(at));
  return hash;
}

class BloomFilter {
  private readonly words: Int32Array;

  /** `size` is in bits, and a power of two. */
  constructor(
    private readonly size: number,
    private readonly probes: number,
  ) {
    this.words = new Int32Array(size / 32);
  }

  /** With `adds`, it has it afterwards. */
  has(low: number, high: number, adds = false): boolean {
    const stride = scatter(high) | 1;
    let present = true;
    for (let probe = 0, at = scatter(low); probe < this.probes && (present || adds); probe++, at += stride) {
      const index = (at & (this.size - 1)) >>> 5;
      const word = this.words[index] as number;
      present &&= (word & (1 << at)) !== 0;
      if (adds) this.words[index] = word | (1 << at);
    }
    return present;
  }
}

const isPowerOfTwo = (size: number): boolean => (size & (size - 1)) === 0;

/** A value is not part of a longer number. Nor is a short one part of other words, if it is `asWord` or in pieces. */
function standsAlone(spelling: Spelling, from: number, to: number, asWord: boolean): boolean {
  const isShort = to - from < DISTINCT;
  let isWord = isShort && asWord;
  for (let at = from + 1; isShort && at < to; at++) isWord ||= hasGapBefore(spelling, at);
  const alike = isWord ? 'word' : 'number';
  return !splits(spelling, from, alike) && !splits(spelling, to, alike);
}

export class SecretSet {
  private readonly wholes = new BloomFilter(2 ** 28, 12);
  private readonly starts = new BloomFilter(2 ** 27, 3);
  /** Rises with each value that is new. */
  version = 0;

  add(value: string, scope: Scope): void {
    if (!this.has(value, scope, true)) this.version++;
  }

  /** A value that is too short to look for counts as known. */
  has(value: string, { project, family }: Scope, adds = false): boolean {
    const salt = saltOf(couldBeAnyones(value) ? family : project);
    const { units, length } = spell(value);
    let [low, high] = [SEED, SEED];
    for (let size = 1; size <= length; size++) {
      low = stepLow(low, units[size - 1] as number);
      high = stepHigh(high, units[size - 1] as number);
      if (adds && size >= SHORTEST && isPowerOfTwo(size))
        this.starts.has(size < DISTINCT ? low : low ^ salt, high, true);
    }
    return length < SHORTEST || this.wholes.has(low ^ salt, high, adds);
  }

  /** The stretches of `text` that hold a value, in order and apart. If the text `isCut`, so may its last value be. */
  find(text: string, scope: Scope, isCut = false): Span[] {
    if (this.version === 0 || text.length < SHORTEST) return [];
    const salts = [saltOf(scope.project), saltOf(scope.family)] as const;
    const matches = readingsOf(text).flatMap((reading) => this.matches(spell(reading), ...salts, isCut));
    const found: Span[] = [];
    for (const [from, to] of matches.sort(([a], [b]) => a - b)) {
      const last = found.at(-1);
      if (last && from < last[1]) last[1] = Math.max(last[1], to);
      else found.push([from, to]);
    }
    return found;
  }

  private matches(spelling: Spelling, project: number, family: number, isCut: boolean): Span[] {
    const matches: Span[] = [];
    for (let at = 0; at <= spelling.length - SHORTEST; at++) {
      const size = this.longestAt(spelling, at, project, family, isCut);
      if (size > 0) matches.push(spanOf(spelling, at, size));
      // Values may overlap. But to look inside a long one, at each character, could take its length squared.
      if (size >= LONG) at += size - 1;
    }
    return matches;
  }

  private longestAt(spelling: Spelling, at: number, project: number, family: number, isCut: boolean): number {
    const { units, length } = spelling;
    let low = SEED;
    let high = SEED;
    let longest = 0;
    for (let size = 1; at + size <= length; size++) {
      low = stepLow(low, units[at + size - 1] as number);
      high = stepHigh(high, units[at + size - 1] as number);
      if (size < SHORTEST) continue;
      const isShort = size < DISTINCT;
      if (isPowerOfTwo(size)) {
        if (!this.starts.has(isShort ? low : low ^ project, high)) return longest;
        if (size >= LONG) longest = size;
      }
      if (
        (this.wholes.has(low ^ project, high) && standsAlone(spelling, at, at + size, true)) ||
        (isShort && this.wholes.has(low ^ family, high) && standsAlone(spelling, at, at + size, false))
      )
        longest = size;
    }
    return isCut ? length - at : longest;
  }
}
