/** Telegram's limit. Counting UTF-16 units never gives fewer than its count of characters. */
const LONGEST_MESSAGE = 4096;

/** Cuts after a line where it can, and never inside a surrogate pair. Blank parts, which cannot be sent, are dropped. */
export function splitText(text: string): string[] {
  const parts: string[] = [];
  let rest = text;
  while (rest.length > LONGEST_MESSAGE) {
    const inPair = (rest.codePointAt(LONGEST_MESSAGE - 1) ?? 0) > 0xffff;
    const end = rest.lastIndexOf('\n', LONGEST_MESSAGE - 1) + 1 || LONGEST_MESSAGE - Number(inPair);
    parts.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [...parts, rest].filter((part) => part.trim());
}
