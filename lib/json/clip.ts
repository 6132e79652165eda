/** The first `length` UTF-16 units of `text`, or one fewer where that would split a character. */
export function headOf(text: string, length: number): string {
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);
}

/** `text`, ending in an ellipsis if it had to be cut to `length`. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${headOf(text, length - 1)}…` : text;
}
