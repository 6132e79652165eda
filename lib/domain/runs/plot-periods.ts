/** The columns of a plot over time. Days begin at midnight in the reader's zone, however long a change of clocks makes them. */
import { dateIn, dayAfter, startOfDay } from '@/lib/domain/audit/period';

const COLUMNS = 30;
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const LENGTHS = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY];

function startsOf(periodMs: number, newest: number, timeZone: string): number[] {
  const today = dateIn(newest, timeZone);
  const midnight = startOfDay(today, timeZone);
  const last = newest - ((newest - midnight) % periodMs);
  return Array.from({ length: COLUMNS }, (_, nth) => {
    const back = COLUMNS - 1 - nth;
    return periodMs < DAY
      ? last - back * periodMs
      : startOfDay(dayAfter(today, 1 - ((back + 1) * periodMs) / DAY), timeZone);
  });
}

/** The shortest periods that cover these times, ending with the newest. */
export function plotPeriods(oldest: number, newest: number, timeZone: string): { periodMs: number; starts: number[] } {
  const longest = DAY * (1 + Math.ceil((newest - oldest) / DAY / (COLUMNS - 1)));
  const fits = (ms: number): boolean =>
    newest - oldest <= (COLUMNS + 1) * ms && (startsOf(ms, newest, timeZone)[0] as number) <= oldest;
  const periodMs = LENGTHS.find(fits) ?? longest;
  return { periodMs, starts: startsOf(periodMs, newest, timeZone) };
}
