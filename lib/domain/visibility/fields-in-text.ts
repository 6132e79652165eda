/**
 * Finds named fields inside a text that is not itself JSON: JSON in a sentence, escaped or cut short, a Python value as
 * it prints, or `name=value` as in a URL.
 */

export interface FieldInText {
  name: string;
  /** Where its value stands. */
  from: number;
  to: number;
  /** The quotation mark that a text in its place would take, with any backslashes before it. */
  quote: string;
  /** The texts and numbers in its value, as they are written. */
  scalars: string[];
}

const QUOTE = String.raw`\\{0,15}["']`;

/** For `fieldsIn`. */
export function fieldPattern(names: readonly string[]): RegExp {
  const name = names.map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`)).join('|');
  return new RegExp(String.raw`(${QUOTE})(${name})\1\s{0,99}:\s{0,99}|(?<![\w-])(${name})=(?!=)`, 'gi');
}

/** `pattern` is sticky or global. */
function matchFrom(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Where the text that `quote` opened stops, and where its closing mark ends. Each level of escaping doubles backslashes. */
function closingOf(text: string, quote: string, from: number): [stop: number, end: number] {
  const mark = quote.slice(-1);
  for (let at = text.indexOf(mark, from); at >= 0; at = text.indexOf(mark, at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % (2 * quote.length) === quote.length - 1) return [at + 1 - quote.length, at + 1];
  }
  return [text.length, text.length];
}

const VALUE_START = new RegExp(String.raw`${QUOTE}|[[{]|-?\d`, 'y');
const TOKEN = new RegExp(String.raw`(${QUOTE})|([[{])|([\]}])|-?\d[\d.]*`, 'g');
const [COLON, BARE_VALUE] = [/\s{0,99}:/y, /[^\s&#"'\\,;)<>]+/y];

/** A text, a number, or an object or array up to its closing bracket. One that never closes takes the rest. */
function readValue(text: string, from: number): Pick<FieldInText, 'to' | 'scalars'> {
  const scalars: string[] = [];
  let [to, depth] = [from, 0];
  do {
    const token = matchFrom(TOKEN, text, to);
    if (!token) return { to: text.length, scalars };
    const [written, quote, opens, closes] = token;
    to = token.index + written.length;
    if (quote) {
      const [stop, end] = closingOf(text, quote, to);
      const isKey = depth > 0 && matchFrom(COLON, text, end);
      if (!isKey) scalars.push(text.slice(to, stop));
      to = end;
    } else if (opens || closes) depth += opens ? 1 : -1;
    else scalars.push(written);
  } while (depth > 0);
  return { to, scalars };
}

export function fieldsIn(text: string, pattern: RegExp): FieldInText[] {
  const fields: FieldInText[] = [];
  for (let at = 0, match = matchFrom(pattern, text, 0); match; match = matchFrom(pattern, text, at)) {
    const [written, quote = '', key, assigned] = match;
    const [name, from] = [(key ?? assigned) as string, match.index + written.length];
    const bare = assigned && !/[[{]/.test(text.charAt(from)) && matchFrom(BARE_VALUE, text, from)?.[0];
    if (bare) fields.push({ name, from, to: from + bare.length, quote, scalars: [bare] });
    else if (matchFrom(VALUE_START, text, from)) fields.push({ name, from, quote, ...readValue(text, from) });
    at = Math.max(from, fields.at(-1)?.to ?? 0);
  }
  return fields;
}
