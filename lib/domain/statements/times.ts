/** Times as statements spell them. A date that could be read two ways gives both, and the reader decides or refuses. */
import { unlessThrown } from '@/lib/domain/unless-thrown';

export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

/** Hours ahead of UTC. Names that several zones share, such as CST and IST, are left out. */
// biome-ignore format: a table
const ZONE_HOURS: Record<string, number> = {
  Z: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, SGT: 8, HKT: 8, JST: 9, AEST: 10, AEDT: 11,
  NZST: 12, NZDT: 13, BRT: -3, EST: -5, EDT: -4, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7,
};

/** Turns what a clock showed, counted as if it were UTC, into an instant. */
export type Clock = (shown: number) => number;

function clockOfPlace(timeZone: string): Clock {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  const aheadAt = (at: number): number => Date.parse(`${format.format(at).replace(' ', 'T')}Z`) - at;
  const ahead = new Map<number, number>();
  return (shown) => {
    const hour = Math.floor(shown / HOUR_MS) * HOUR_MS;
    if (!ahead.has(hour)) ahead.set(hour, aheadAt(hour - aheadAt(hour)));
    return shown - (ahead.get(hour) as number);
  };
}

/** For `CET`, `+02:00` or `Europe/Amsterdam`. */
export function clockOf(zone: string): Clock | undefined {
  const [, sign, hours, minutes = '0'] = /^(?:UTC|GMT)?([+-])([01]?\d):?([0-5]\d)?$/i.exec(zone) ?? [];
  const ahead = sign
    ? Number(`${sign}1`) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS)
    : (ZONE_HOURS[zone.toUpperCase()] ?? Number.NaN) * HOUR_MS;
  if (!Number.isNaN(ahead)) return (shown) => shown - ahead;
  return zone.includes('/') ? unlessThrown(() => clockOfPlace(zone)) : undefined;
}

/** For the zone that a person chose, where even `CET` is a place that keeps summer time. */
export const clockOfChoice = (zone: string): Clock => (zone === 'UTC' ? (shown) => shown : clockOfPlace(zone));

function dayOf(year: number, month: number, day: number): number | undefined {
  const at = Date.UTC(year, month - 1, day);
  const exists = month >= 1 && month <= 12 && day >= 1 && at < Date.UTC(year, month, 1);
  return exists && year >= 1970 && year < 2200 ? at : undefined;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const monthOf = (name: string): number => MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
const yearOf = (digits: string): number => Number(digits) + (digits.length === 2 ? 2000 : 0);

/** What a clock showed under each order of day and month that fits. */
export interface TimeReadings extends Partial<Record<DateOrder, number>> {
  zone?: string;
  /** Its year has two digits, and so could stand first. Only a person can say. */
  shortYear?: boolean;
}

const either = (shown: number | undefined): TimeReadings => ({ dmy: shown, mdy: shown });

function readDate(text: string): TimeReadings {
  const iso = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text) ?? /^(\d{4})(\d\d)(\d\d)$/.exec(text);
  if (iso) return either(dayOf(Number(iso[1]), Number(iso[2]), Number(iso[3])));

  const [, first, mark, second, year] = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/.exec(text) ?? [];
  if (year) {
    const dmy = dayOf(yearOf(year), Number(second), Number(first));
    // Nobody who writes dates with points puts the month first.
    const mdy = mark === '.' ? dmy : dayOf(yearOf(year), Number(first), Number(second));
    return { dmy, mdy, shortYear: year.length === 2 && mark !== '.' };
  }
  const bare = text.replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i, '').replace(/(?<=\d)(st|nd|rd|th)\b/i, '');
  const { groups: named } =
    /^(?<day>\d\d?)[-. /]+(?<month>[a-z]{3,9})[-., /]+(?<year>\d{4}|\d\d)$/i.exec(bare) ??
    /^(?<month>[a-z]{3,9})[-. ]+(?<day>\d\d?)[-, ]+(?<year>\d{4})$/i.exec(bare) ??
    {};
  return named ? either(dayOf(yearOf(named.year ?? ''), monthOf(named.month ?? ''), Number(named.day))) : {};
}

const WITH_TIME = /^(.+?)(?:T|,? +(?:at )?)(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)? *([ap]\.?m\b\.?)? *(\S*)$/i;

export function readTime(given: string): TimeReadings {
  if (given.length > 80) return {};
  if (/^\d{10}(\d{3})?$/.test(given)) return { ...either(Number(given.padEnd(13, '0'))), zone: 'UTC' };
  const text = given.replace(/\s/g, ' ');
  const [, date, hours, minutes, seconds = '0', fraction = '', half, zone] = WITH_TIME.exec(text) ?? [];
  if (date === undefined) return readDate(text);
  if (Number(hours) > (half ? 12 : 23)) return {};
  const hour = half ? (Number(hours) % 12) + (/^p/i.test(half) ? 12 : 0) : Number(hours);
  const since =
    hour * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3));
  const { dmy, mdy, shortYear } = readDate(date);
  const add = (day: number | undefined): number | undefined => (day === undefined ? undefined : day + since);
  return { dmy: add(dmy), mdy: add(mdy), shortYear, zone: zone || undefined };
}

/** A workbook counts days from the end of 1899 or, if it says so, from 1904. */
export function readSheetTime(stored: string, from1904: boolean): TimeReadings {
  const days = Number(stored) + (from1904 ? 1462 : 0) - 25_569;
  return days >= 0 && days < 84_000 ? either(Math.round(days * 86_400) * 1000) : readTime(stored);
}
