/** `refund_large` as "Refund large". */
export function humanize(identifier: string): string {
  const words = identifier
    .replace(/[_-]+/g, ' ')
    .replace(/([a-z])([A-Z])(?=[a-z])/g, (_, a, b) => `${a} ${b.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1).replace(/\bid$/, 'ID');
}

/** Each UTF-16 unit of `text` as JSON would escape it, such as `\u202e`. */
export const unicodeEscaped = (text: string): string =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const NOT_PLAIN = /[^ -~\n]/;

/** In lower case, without accents, and with plain quotation marks and hyphens. */
export function folded(text: string): string {
  if (!NOT_PLAIN.test(text)) return text.toLowerCase();
  return text
    .replace(/[‘’ʼ´′]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC')
    .toLowerCase()
    .replaceAll('ς', 'σ');
}
