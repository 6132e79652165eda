/** At most `length` characters, cut between whole ones, with an ellipsis if anything was dropped. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const last = new Intl.Segmenter().segment(text.slice(0, length + 16)).containing(length - 1);
  return `${text.slice(0, last?.index)}…`;
}

/** `refund_large` as "Refund large". */
export function humanize(identifier: string): string {
  const words = identifier
    .replace(/[_-]+/g, ' ')
    .replace(/([a-z])([A-Z])(?=[a-z])/g, (_, a, b) => `${a} ${b.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1).replace(/\bid$/, 'ID');
}
