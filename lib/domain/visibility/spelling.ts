/**
 * One spelling for the many ways in which programs and people write the same value. Escapes are decoded, case and
 * accents are ignored, and spaces, hyphens, plus signs and brackets are left out.
 */
import { folded } from '@/lib/domain/text';
import { unlessThrown } from '@/lib/domain/unless-thrown';

const [HEX, PERCENT] = ['[0-9a-fA-F]', '%(?:25){0,8}'];
/** One character as a URL (encoded again and again), JSON (nested in JSON) or HTML escapes it. */
const ESCAPE = [
  `${PERCENT}(?:[0-7]${HEX}|[c-fC-F]${HEX}(?:${PERCENT}[89abAB]${HEX}){1,3})`,
  String.raw`\\{1,64}(?:u${HEX}{4}|[nrt"'/])`,
  String.raw`&(?:#\d{1,6}|#x${HEX}{1,5}|amp|apos|quot|lt|gt);`,
].join('|');
const [NEXT_ESCAPE, EVERY_ESCAPE] = [new RegExp(ESCAPE, 'y'), new RegExp(ESCAPE, 'g')];
const ENTITIES: Record<string, string> = { amp: '&', apos: "'", quot: '"', lt: '<', gt: '>' };

function decode(written: string): string {
  if (written[0] === '%') {
    return unlessThrown(() => decodeURIComponent(written.replace(/%(?:25)+(?=[\da-f]{2})/gi, '%'))) ?? written;
  }
  if (written[0] === '&') {
    const name = written.slice(1, -1);
    return ENTITIES[name] ?? String.fromCodePoint(Number(`0${name.slice(1)}`));
  }
  const code = written.replaceAll('\\', '');
  return code === "'" ? code : JSON.parse(`"\\${code}"`);
}

/** `text` with each escape decoded. */
export const unescaped = (text: string): string => text.replace(EVERY_ESCAPE, decode);

const [UNKNOWN, SEPARATOR, ACCENT] = [0, 1, 2];
/** What each UTF-16 unit is spelled as, filled in as units are met. */
const UNITS = new Uint16Array(0x10000);

function spellUnit(unit: number): number {
  if (UNITS[unit] === UNKNOWN) {
    const written = String.fromCharCode(unit);
    const plain = folded(written);
    if (/^[\s\p{Cc}\p{Cf}\p{Pd}+()\\]/u.test(plain)) UNITS[unit] = SEPARATOR;
    else UNITS[unit] = plain === '' ? ACCENT : (plain.length === 1 ? plain : written).charCodeAt(0);
  }
  return UNITS[unit] as number;
}

/** The first `length` entries count. Each unit was written from its `starts` up to its `ends`. */
export interface Spelling {
  length: number;
  units: Uint16Array;
  starts: Uint32Array;
  ends: Uint32Array;
}

function emptySpelling(room: number): Spelling {
  return { length: 0, units: new Uint16Array(room), starts: new Uint32Array(room), ends: new Uint32Array(room) };
}

const SHARED = emptySpelling(0x10000);

function addUnit(spelling: Spelling, written: number, start: number, end: number): void {
  const unit = spellUnit(written);
  const at = spelling.length;
  if (unit === ACCENT && spelling.ends[at - 1] === start) spelling.ends[at - 1] = end;
  if (unit <= ACCENT) return;
  spelling.units[at] = unit;
  spelling.starts[at] = start;
  spelling.ends[at] = end;
  spelling.length++;
}

/** Short texts share one result, so it is good only until the next call. */
export function spell(text: string): Spelling {
  const spelling = text.length <= SHARED.units.length ? SHARED : emptySpelling(text.length);
  spelling.length = 0;
  for (let at = 0; at < text.length; ) {
    const unit = text.charCodeAt(at);
    NEXT_ESCAPE.lastIndex = at;
    const escaped = (unit === 0x25 || unit === 0x26 || unit === 0x5c) && NEXT_ESCAPE.exec(text)?.[0];
    const end = at + (escaped ? escaped.length : 1);
    if (escaped) for (const char of decode(escaped).split('')) addUnit(spelling, char.charCodeAt(0), at, end);
    else addUnit(spelling, unit, at, end);
    at = end;
  }
  return spelling;
}

const UTF16 = new TextDecoder('utf-16le');

/** Equal for two ways of writing one value. */
export function spelled(text: string): string {
  const { units, length } = spell(text);
  return UTF16.decode(units.subarray(0, length));
}

/** A text, and if it seems to hold escapes, the same with their first signs blanked, as `CORP\nancy` or `'%4242%'` needs. */
export const readingsOf = (text: string): string[] =>
  /%[\da-f]|\\[nrt]/i.test(text) ? [text, text.replace(/[%\\]/g, ' ')] : [text];

export type Span = [from: number, to: number];

/** Where these units were written. */
export const spanOf = ({ starts, ends }: Spelling, at: number, size: number): Span =>
  [starts[at], ends[at + size - 1]] as Span;

export const hasGapBefore = ({ starts, ends }: Spelling, at: number): boolean =>
  (starts[at] as number) > (ends[at - 1] as number);

/** Only letters that have case make a word here, because the other scripts may be written without spaces. */
const ALIKE = { number: /^\d\d$/, word: /^(\d\d|\p{Ll}\p{Ll})$/u };

/** Whether to cut before the unit `at` would split a number, or a word or number. */
export function splits(spelling: Spelling, at: number, what: keyof typeof ALIKE): boolean {
  if (at === 0 || at === spelling.length || hasGapBefore(spelling, at)) return false;
  return ALIKE[what].test(String.fromCharCode(...spelling.units.subarray(at - 1, at + 1)));
}

/** Where `text` first has one of these spellings, and not as part of a longer word or number. */
export function findSpelled(text: string, wanted: readonly string[]): Span | undefined {
  for (const reading of readingsOf(text)) {
    const spelling = spell(reading);
    const units = UTF16.decode(spelling.units.subarray(0, spelling.length));
    for (const value of wanted) {
      for (let at = units.indexOf(value); at >= 0; at = units.indexOf(value, at + 1)) {
        if (!splits(spelling, at, 'word') && !splits(spelling, at + value.length, 'word'))
          return spanOf(spelling, at, value.length);
      }
    }
  }
  return undefined;
}
