/**
 * Recorded text with nothing hidden and nothing moved. Characters that draw nothing, or reorder their neighbours, appear
 * as escapes, and right-to-left words stay in their own place.
 */
import type { ReactNode } from 'react';
import { unicodeEscaped } from '@/lib/domain/text';

/** Some scripts and emoji need a joiner or a selector after a character. After a plain one, it only hides. */
const NEEDED = String.raw`(?<=[^\0-\u02ff])[\u200c\u200d\ufe0e\ufe0f]|(?<=[©®])\ufe0f|\ufe0f\u20e3`;
const HIDDEN = String.raw`(?!${NEEDED})(?:[^\P{Cc}\n]|[\p{Cs}\p{Default_Ignorable_Code_Point}\u2028\u2029])`;
const RIGHT_TO_LEFT = String.raw`[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]`;
/** A phrase ends where a key or a value does. */
const PHRASE = String.raw`${RIGHT_TO_LEFT}(?:(?:(?!${HIDDEN})[^":·\n]){0,200}?${RIGHT_TO_LEFT})*`;
const [SPECIAL, EVERY_HIDDEN] = [new RegExp(`(${HIDDEN})|(${PHRASE})`, 'u'), new RegExp(HIDDEN, 'gu')];
const NAMED: Record<string, string> = { '\t': '\\t', '\r': '\\r' };

/** For text that is drawn in another way. Tabs and line ends stay as they are. */
export const withHiddenEscaped = (text: string): string =>
  text.replace(EVERY_HIDDEN, (hidden) => (hidden in NAMED ? hidden : unicodeEscaped(hidden)));

export function VisibleText({ text }: { text: string }): ReactNode {
  // Splitting gives the text before each match, and then its two groups.
  return text.split(SPECIAL).map((part: string | undefined, index) => {
    if (index % 3 === 0 || !part) return part;
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string never move
    if (index % 3 === 2) return <bdi key={index}>{part}</bdi>;
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string never move
      <span key={index} className="rounded-sm bg-line px-0.5 font-mono text-[0.9em] text-ink">
        {NAMED[part] ?? unicodeEscaped(part)}
      </span>
    );
  });
}
