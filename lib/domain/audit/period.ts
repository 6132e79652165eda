/** Calendar days in a time zone, as instants. */
const DAY_MS = 86_400_000;

/** `2027-01-02`. */
export function dateIn(at: number, timeZone: string): string {
  return new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short' }).format(at);
}

export function dayAfter(date: string, days = 1): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

/** The first instant of a day. It is searched for, since where clocks change at midnight a day has no 00:00. */
export function startOfDay(date: string, timeZone: string): number {
  let [before, within] = [Date.parse(date) - DAY_MS, Date.parse(date) + DAY_MS];
  while (within - before > 1) {
    const middle = Math.floor((before + within) / 2);
    if (dateIn(middle, timeZone) < date) before = middle;
    else within = middle;
  }
  return within;
}

const isDate = (text: string): boolean =>
  /^(19|2\d)\d\d-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && dayAfter(text, 0) === text;

/** The instant that a date means as one end of a range, which includes both its days. Any other text is left as it is. */
export function rangeEnd(end: 'from' | 'to', text: string | null, timeZone: string): string | null {
  if (text === null || !isDate(text)) return text;
  return new Date(startOfDay(end === 'to' ? dayAfter(text) : text, timeZone)).toISOString();
}

/** The first and last day of the quarter that is `back` before the one that holds `date`. */
export function quarterOf(date: string, back = 0): { from: string; to: string } {
  const [year = 0, month = 1] = date.split('-').map(Number);
  const first = (quarters: number): string =>
    new Date(Date.UTC(year, month - 1 - ((month - 1) % 3) + 3 * quarters)).toISOString().slice(0, 10);
  return { from: first(-back), to: dayAfter(first(1 - back), -1) };
}
