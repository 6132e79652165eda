/** Recorded text with nothing hidden: characters that draw nothing, or reorder their neighbours, appear as escapes. */
import type { ReactNode } from 'react';
import { unicodeEscaped } from '@/lib/domain/text';

/** Controls other than line feed, lone surrogates, and the zero-width and directional marks that no script needs to join letters. */
const HIDDEN =
  /([^\P{Cc}\n]|\p{Cs}|[\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}])/u;
const NAMED: Record<string, string> = { '\t': '\\t', '\r': '\\r' };

export function VisibleText({ text }: { text: string }): ReactNode {
  // Splitting on a group puts each match at an odd index.
  return text.split(HIDDEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string never move
      <span key={index} className="rounded-sm bg-line px-0.5 font-mono text-[0.9em] text-ink">
        {NAMED[part] ?? unicodeEscaped(part)}
      </span>
    ),
  );
}
