/**
 * What search reads of an event, and the terms that text is found by. Text and query go through the same functions,
 * so no character has a special meaning: a query finds the whole words that it spells, whatever their case or accents.
 */

import { fieldsOf } from '@/lib/domain/log/event-kinds';
import { folded, NOT_PLAIN } from '@/lib/domain/text';
import { spelled, unescaped } from '@/lib/domain/visibility/spelling';
import { headOf } from '@/lib/json/clip';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';

/** Scripts written without spaces. Each of their characters is a word, as is each emoji. */
const UNSPACED = String.raw`[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{Extended_Pictographic}]`;
const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED}]`;
/** Bounded, because the engine's stack grows with each letter of a match. */
const WORD = new RegExp(`${LETTER}{1,256}|${UNSPACED}`, 'gv');
const [STARTS_WORD, ENDS_WORD] = [new RegExp(`^${LETTER}`, 'v'), new RegExp(`${LETTER}$`, 'v')];
/** What a sentence puts around a word. It is no part of what is searched for. */
const AROUND = /^[([{]{1,8}(?=.)|(?<=.)[.,;:!?)\]}。、]{1,8}$/g;
const EDGE_SIGNS = /^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu;
/** A value of up to this length can be an exact match. */
export const LONGEST_QUERY = 200;

/** The stretches of `text` between spaces, folded. */
export function piecesOf(text: string): string[] {
  return folded(text).match(/\S+/g) ?? [];
}

/** Each word of a piece, each two neighbours with what joins them, and any sign at either end with its word. */
export function* termsOf(written: string): Generator<string> {
  const piece = written.replace(AROUND, '');
  let [start, end] = [0, 0];
  for (const { 0: word, index } of piece.matchAll(WORD)) {
    yield word;
    if (index > 0) yield piece.slice(start, index + word.length);
    // So that 7781 finds ORD7781.
    const number = /^[a-z]{1,8}(\d{3,})$/.exec(word)?.[1];
    if (number) yield number;
    [start, end] = [index, index + word.length];
  }
  if (end < piece.length) yield piece.slice(start);
}

/** FNV-1a. Words are positive and tags negative, so a collision between the two cannot widen a filter. */
export function termCode(term: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193);
  return hash >>> 1;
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
  // Its last word may have been cut, and a sign at either end may be written otherwise.
  const pieces = piecesOf(text.replace(text.length < LONGEST_QUERY ? EDGE_SIGNS : /\s\S*$/, ''));
  const words = pieces.flatMap((piece) => [...termsOf(piece)].map(termCode));
  return [words, numberCodes(text)].filter((codes) => codes.length > 0);
}

/** Base64, perhaps after a `data:` prefix. An image would otherwise add more terms than a thousand runs. */
const isEncodedFile = (text: string): boolean => text.length > 2000 && !/[^A-Za-z\d+/=]/.test(text.slice(100));

/** As written, and if that differs, decoded. So an address is found inside a URL. */
const searchedForms = (text: string): Set<string> => new Set([text, unescaped(text)]);

function collect(value: Json, texts: string[]): void {
  if (value.type === 'number') texts.push(value.text);
  else if (value.type === 'array') for (const item of value.items) collect(item, texts);
  else if (value.type === 'object') {
    for (const [key, item] of value.members) {
      // A key that is not a field's name is data, as in a map of orders.
      if (/[^A-Za-z_$]/.test(key)) texts.push(...searchedForms(key));
      collect(item, texts);
    }
  } else if (value.type === 'string') {
    // An MCP result holds JSON in a string, with escapes of its own.
    const inner = /^[[{]/.test(value.value) ? tryParseJson(value.value) : undefined;
    if (inner && !(inner instanceof JsonError)) collect(inner, texts);
    else if (!isEncodedFile(value.value)) texts.push(...searchedForms(value.value));
  }
}

/** An envelope's decoded strings and its numbers. The tools that a prompt offers are left out: every run has them. */
export function textsOf(envelope: Json): string[] {
  const texts: string[] = [];
  for (const [field, value, { searched }] of fieldsOf(envelope)) {
    if (field === 'request_body' && value.type === 'object') {
      // What was said makes a better excerpt than the instructions.
      for (const key of new Set(['messages', ...value.members.keys()])) {
        const part = value.members.get(key);
        if (part && key !== 'tools') collect(part, texts);
      }
    } else if (searched) collect(value, texts);
  }
  return texts;
}

export interface SearchQuery {
  /** Folded. */
  text: string;
  /** A match has them all. */
  codes: number[];
  exact: number;
  /** One for each piece. */
  patterns: RegExp[];
}

function patternOf(piece: string): RegExp {
  const before = /^\d/.test(piece) ? String.raw`(?<!\d)` : STARTS_WORD.test(piece) ? `(?<!${LETTER})` : '';
  const literal = piece.replace(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`);
  return new RegExp(before + literal + (ENDS_WORD.test(piece) ? `(?!${LETTER})` : ''), 'v');
}

export function readQuery(typed: string): SearchQuery {
  const pieces = piecesOf(typed);
  return {
    text: folded(typed).trim(),
    codes: [...new Set(pieces.flatMap((piece) => [...termsOf(piece)].map(termCode)))],
    exact: exactCode(typed),
    patterns: pieces.map((piece) => patternOf(piece.replace(AROUND, ''))),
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
