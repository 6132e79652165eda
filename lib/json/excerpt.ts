import { clip, headOf } from './clip';

/** Characters kept before the first difference. */
const CONTEXT = 80;

/** Two texts cut to about `length`. Long ones are cut from just before they first differ, so the difference is never what is lost. */
export function excerpts(
  before: string | undefined,
  after: string | undefined,
  length: number,
): { before?: string; after?: string } {
  let start = 0;
  if (before && after && Math.max(before.length, after.length) > length) {
    while (start < before.length && before[start] === after[start]) start++;
    start = headOf(before, Math.max(0, start - CONTEXT)).length;
  }
  const cut = (text: string | undefined): string | undefined =>
    text && (start > 0 ? '…' : '') + clip(text.slice(start), length);
  return { before: cut(before), after: cut(after) };
}
