/** Indents JSON text without reading its values, so numbers, escapes and repeated keys stay as written. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\}|\[\]|[{}[\],:]/g;

/** `compact` has no white space outside strings, like a `Json`'s `text`. It may be cut short. */
export function prettyJson(compact: string): string {
  let depth = 0;
  const newline = (): string => `\n${'  '.repeat(depth)}`;
  return compact.replace(TOKEN, (token) => {
    switch (token) {
      case '{':
      case '[':
        depth++;
        return token + newline();
      case '}':
      case ']':
        depth--;
        return newline() + token;
      case ',':
        return token + newline();
      case ':':
        return ': ';
      default:
        return token;
    }
  });
}

/** As it would stand in an indented list, from the line break before it. */
export function prettyItem(compact: string): string {
  return prettyJson(`[${compact}]`).slice(1, -2);
}
