/**
 * What search reads of an event, and the terms that text is found by. Text and query go through the same functions,
 * so no character has a special meaning: a query finds the words that it spells, whatever their case or accents, and
 * its last word may be only the start of one.
 */

import { folded, NOT_PLAIN } from '@/lib/domain/text';
import { spelled, unescaped } from '@/lib/domain/visibility/spelling';
import { headOf } from '@/lib/json/clip';

/** Scripts written without spaces. Each of their characters is a word, as is each emoji. */
const UNSPACED = String.raw`[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{Extended_Pictographic}]`;
const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED}]`;
/** Bounded, because the engine's stack grows with each letter of a match. */
const WORD = new RegExp(`${LETTER}{1,256}|${UNSPACED}`, 'gv');
const [STARTS_WORD, ENDS_WORD] = [new RegExp(`^${LETTER}`, 'v'), new RegExp(`${LETTER}$`, 'v')];
const IN_WORD = `[${LETTER}${UNSPACED}]`;
const CORE = new RegExp(`${IN_WORD}(?:.*${IN_WORD})?`, 'v');
/** How many characters of a word's start find it. After a joining sign, as in `ORD-7`, one is enough. */
const START = { shortest: 3, longest: 16 };
/** A value of up to this length can be an exact match. */
export const LONGEST_QUERY = 200;

/** The stretches of `text` between spaces, folded. */
export function piecesOf(text: string): string[] {
  return folded(text).match(/\S+/g) ?? [];
}

/** Each word of a piece, and with it the word before and what joins them, if there is one. */
function* wordsOf(piece: string): Generator<[word: string, pair: string | undefined]> {
  let before: number | undefined;
  for (const { 0: word, index } of piece.matchAll(WORD)) {
    yield [word, before === undefined ? undefined : piece.slice(before, index + word.length)];
    before = index;
  }
}

/** Each word of a piece, and each two neighbours with what joins them. Signs at either end are no part of it. */
export function* termsOf(piece: string): Generator<string> {
  for (const [word, pair] of wordsOf(piece)) {
    yield word;
    if (pair) yield pair;
    // So that 7781 finds ORD7781.
    const number = /^[a-z]{1,8}(\d{3,})$/.exec(word)?.[1];
    if (number) yield number;
  }
}

const FNV_START = 0x811c9dc5;
const mixIn = (hash: number, text: string, at: number): number => Math.imul(hash ^ text.charCodeAt(at), 0x01000193);

/** FNV-1a. Words are positive and tags negative, so a collision between the two cannot widen a filter. */
export function termCode(term: string): number {
  let hash = FNV_START;
  for (let at = 0; at < term.length; at++) hash = mixIn(hash, term, at);
  return hash >>> 1;
}

/** The code of a term's start is not that of the same letters as a whole term. */
const asStart = (code: number): number => code ^ 0x2aaaaaaa;

/** All that the index keeps of a piece: its terms, and each start of a word or a pair. */
export function* codesOf(piece: string): Generator<number> {
  for (const term of termsOf(piece)) yield termCode(term);
  for (const [word, pair] of wordsOf(piece)) {
    for (const term of pair ? [word, pair] : [word]) {
      const ahead = term.length - word.length;
      const [shortest, longest] = [
        ahead ? ahead + 1 : START.shortest,
        ahead + Math.min(word.length - 1, START.longest),
      ];
      for (let size = 1, hash = FNV_START; size <= longest; size++) {
        hash = mixIn(hash, term, size - 1);
        if (size >= shortest) yield asStart(hash >>> 1);
      }
    }
  }
}

export const exactCode = (value: string): number => termCode(`= ${folded(value).trim()}`);
export const tagCode = (kind: 'tool' | 'agent' | 'label' | 'number', name: string): number =>
  ~termCode(`${kind} ${name}`);

/** A tag for each long number, such as a card's, which is the same however its digits are grouped. */
export function numberCodes(text: string): number[] {
  return Array.from(text.matchAll(/\d(?:[ ()-]{0,2}\d){7,30}/g), ([number]) => tagCode('number', spelled(number)));
}

/** Sets of codes, one of which the index has wherever it holds this value. */
export function tracesOf(value: string): number[][] {
  const text = headOf(unescaped(value), LONGEST_QUERY);
  // Its last word may have been cut.
  const pieces = piecesOf(text.length < LONGEST_QUERY ? text : text.replace(/\s\S*$/, ''));
  const words = pieces.flatMap((piece) => [...termsOf(piece)].map(termCode));
  return [words, numberCodes(text)].filter((codes) => codes.length > 0);
}

export interface SearchQuery {
  /** Folded. */
  text: string;
  /** A match has them all. */
  codes: number[];
  /** Or else all of these, which take its last word as the start of one. Empty if it is too short or too long for that. */
  startCodes: number[];
  exact: number;
  /** One for each piece. */
  patterns: RegExp[];
}

function patternOf(piece: string, mayGoOn = false): RegExp {
  const before = /^\d/.test(piece) ? String.raw`(?<!\d)` : STARTS_WORD.test(piece) ? `(?<!${LETTER})` : '';
  const literal = piece.replace(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`);
  return new RegExp(before + literal + (ENDS_WORD.test(piece) && !mayGoOn ? `(?!${LETTER})` : ''), 'v');
}

function startCodesOf(pieces: readonly string[]): number[] {
  const last = pieces.at(-1) ?? '';
  const [word, pair] = [...wordsOf(last)].at(-1) ?? [''];
  // Long numbers that are issued in order differ only at their ends.
  const isTooLong = word.length > START.longest && /^\d+$/.test(word);
  if (word.length < (pair ? 1 : START.shortest) || isTooLong || !ENDS_WORD.test(word)) return [];
  const start = (pair ?? word).slice(0, (pair ?? word).length - Math.max(0, word.length - START.longest));
  const whole = [...pieces.slice(0, -1), last.slice(0, -word.length)].flatMap((piece) => [...termsOf(piece)]);
  return [...whole.map(termCode), asStart(termCode(start))];
}

export function readQuery(typed: string): SearchQuery {
  const pieces = piecesOf(typed).flatMap((piece) => CORE.exec(piece)?.[0] ?? []);
  const startCodes = startCodesOf(pieces);
  return {
    text: folded(typed).trim(),
    codes: [...new Set(pieces.flatMap((piece) => [...termsOf(piece)].map(termCode)))],
    startCodes,
    exact: exactCode(typed),
    patterns: pieces.map((piece, at) => patternOf(piece, at === pieces.length - 1 && startCodes.length > 0)),
  };
}

export function holdsAll(texts: readonly string[], { patterns }: SearchQuery): boolean {
  const all = folded(texts.join('\n'));
  return patterns.every((pattern) => pattern.test(all));
}

/** A match with the words around it. */
export interface Excerpt {
  before: string;
  match: string;
  after: string;
}

/** Folding can change a text's length, so this finds the longest start of `text` that folds to `length`. */
function unfoldedLength(text: string, length: number): number {
  if (!NOT_PLAIN.test(text)) return length;
  let [low, high] = [0, Math.min(text.length, 4 * length + 16)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (folded(text.slice(0, middle)).length <= length) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function excerptAt(text: string, from: number, to: number): Excerpt {
  const [start, end] = [headOf(text, Math.max(0, from - 40)).length, headOf(text, to + 100).length];
  return {
    before: (start > 0 ? '…' : '') + text.slice(start, from),
    match: text.slice(from, to),
    after: text.slice(to, end) + (end < text.length ? '…' : ''),
  };
}

/** Of the text that is the query, else the first that holds it as typed, else the first that holds a piece of it. */
export function excerptOf(texts: readonly string[], query: SearchQuery): Excerpt | undefined {
  const plain = texts.map(folded);
  const whole = texts[plain.indexOf(query.text)];
  if (whole) return excerptAt(whole, 0, whole.length);
  for (const pattern of [patternOf(query.text), ...query.patterns]) {
    for (const [nth, text] of texts.entries()) {
      const found = pattern.exec(plain[nth] as string);
      if (!found) continue;
      return excerptAt(text, unfoldedLength(text, found.index), unfoldedLength(text, found.index + found[0].length));
    }
  }
  return undefined;
}
