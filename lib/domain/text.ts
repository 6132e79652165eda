/** `refund_large` as "Refund large". */
export function humanize(identifier: string): string {
  const words = identifier
    .replace(/[_-]+/g, ' ')
    .replace(/([a-z])([A-Z])(?=[a-z])/g, (_, a, b) => `${a} ${b.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1).replace(/\bid$/, 'ID');
}
