import { diffArrays } from 'diff';

/** A stretch of text that is on one side only, or with no `side`, on both. */
export interface WordChange {
  text: string;
  side?: 'before' | 'after';
}

/** The search costs the square of this. */
const MOST_EDITS = 300;

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });
const wordsOf = (text: string): string[] => Array.from(segmenter.segment(text), ({ segment }) => segment);

/** Undefined if the two have too little in common to be read that way. */
export function diffWords(before: string, after: string): WordChange[] | undefined {
  return diffArrays(wordsOf(before), wordsOf(after), { maxEditLength: MOST_EDITS })?.map(
    ({ value, added, removed }) => ({ text: value.join(''), side: added ? 'after' : removed ? 'before' : undefined }),
  );
}
