/** Numbers and times as people read them. The locale is fixed, so the server and the browser print the same text. */
import { countOf } from '@/lib/domain/counts';

export { countOf, formatCount } from '@/lib/domain/counts';

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

/** A rough length of time: "6 min". */
export function formatAge(ms: number): string {
  if (ms < MINUTE) return `${Math.max(0, Math.floor(ms / SECOND))} s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min`;
  if (ms < 2 * DAY) return `${Math.floor(ms / HOUR)} h`;
  return countOf(Math.floor(ms / DAY), 'day');
}

export function formatRelative(at: number, now: number): string {
  if (Math.abs(now - at) < 5 * SECOND) return 'just now';
  return at < now ? `${formatAge(now - at)} ago` : `in ${formatAge(at - now)}`;
}

/** How long a call took: "840 ms", "2.4 s". */
export function formatDuration(ms: number): string {
  if (ms < 1) return '<1 ms';
  if (ms < SECOND) return `${Math.floor(ms)} ms`;
  return ms < MINUTE ? `${(Math.floor(ms / 100) / 10).toFixed(1)} s` : formatAge(ms);
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_950 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1_000_000).toFixed(1)} MB`;
}

const clocks = new Map<string, Intl.DateTimeFormat>();

function partsOf(at: number, timeZone: string): Partial<Record<Intl.DateTimeFormatPartTypes, string>> {
  const two = '2-digit';
  const clock =
    clocks.get(timeZone) ??
    new Intl.DateTimeFormat('en-US', {
      timeZone,
      timeZoneName: 'short',
      hourCycle: 'h23',
      year: 'numeric',
      month: two,
      day: two,
      hour: two,
      minute: two,
      second: two,
    });
  clocks.set(timeZone, clock);
  return Object.fromEntries(clock.formatToParts(at).map(({ type, value }) => [type, value]));
}

/** "2027-01-02 17:39:36 GMT+9". */
export function formatExact(at: number, timeZone: string): string {
  const { year, month, day, hour, minute, second, timeZoneName } = partsOf(at, timeZone);
  return `${year}-${month}-${day} ${hour}:${minute}:${second} ${timeZoneName}`;
}

/** "17:39:36", for a column whose heading names the zone. */
export function formatClock(at: number, timeZone: string): string {
  const { hour, minute, second } = partsOf(at, timeZone);
  return `${hour}:${minute}:${second}`;
}

export function zoneLabel(at: number, timeZone: string): string {
  return partsOf(at, timeZone).timeZoneName ?? timeZone;
}

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

/** "1.2M". */
export function formatCompact(count: number): string {
  return compact.format(count);
}
