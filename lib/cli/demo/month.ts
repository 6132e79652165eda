/** When things happened in the demo's past month. Days and hours are this machine's, as its browser will show them. */
import { signCheckpoint } from '@/lib/server/features/audit/checkpoints';
import { BackOffice } from './back-office';
import { HOUR, MINUTE, SECOND, type Story, scene } from './calendar';
import { between, chance } from './chance';
import type { Stage } from './stage';
import { askedTwice, declinedRefund, everydayTicket, largeRefund } from './tickets';

/** With today. It is as many as a plot has columns. */
const DAYS = 30;
/** From Sunday. Monday has the weekend's post to answer. */
const TICKETS_BY_WEEKDAY = [3, 13, 11, 10, 10, 8, 4];

/** The midnight that began a day, so many days ago. */
function midnight(daysAgo: number): Date {
  const today = new Date();
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - daysAgo);
}

export const monthStart = (): number => midnight(DAYS - 1).getTime();

const isWorkingDay = (day: Date): boolean => day.getDay() % 6 !== 0;

/** Between these hours, and more often in the middle of them. */
const sometime = (day: Date, from: number, to: number): number =>
  day.getTime() + (from + ((to - from) * (chance() + chance())) / 2) * HOUR + between(0, 59) * SECOND;

/** What needed a person, or might have: one for each working day, of which there are 20 before yesterday. */
function incidents(stage: Stage, office: BackOffice): Story[] {
  return [
    largeRefund(stage, 0, 14 * MINUTE),
    office.settledByBank(),
    scene(() => declinedRefund(stage)),
    askedTwice(stage, 7 * MINUTE),
    office.settledByTwo(1_284_000, [18 * MINUTE, 71 * MINUTE]),
    largeRefund(stage, 1, 38 * MINUTE, { mistyped: true }),
    scene(() => office.payInvoice('short delivery')),
    office.settledByBank(),
    office.neverArrived(25 * HOUR),
    largeRefund(stage, 2, 2 * MINUTE),
    scene(() => declinedRefund(stage)),
    office.settledByTwo(765_000, [9 * MINUTE, 26 * MINUTE]),
    askedTwice(stage, 22 * MINUTE),
    largeRefund(stage, 3, 2.4 * HOUR),
    office.settledByBank(),
    scene(() => declinedRefund(stage)),
    office.settledByTwo(918_000, [31 * MINUTE, 2 * HOUR]),
    largeRefund(stage, 4, 11 * MINUTE),
    office.reconcile(),
  ];
}

/** Puts the month on the calendar, with nothing begun after `until`. */
export function planMonth(stage: Stage, until: number): void {
  const office = new BackOffice(stage);
  const days = Array.from({ length: DAYS }, (_, nth) => midnight(DAYS - 1 - nth));
  const { calendar } = stage;

  for (const day of days) {
    const tickets = (TICKETS_BY_WEEKDAY[day.getDay()] ?? 0) + between(-1, 1);
    const times = Array.from({ length: tickets }, () => sometime(day, 7, 20));
    for (const at of times) if (at < until) calendar.addApart(at, everydayTicket(stage));
    const [night, morning] = [sometime(day, 2, 2), sometime(day, 9, 12)];
    if (night < until)
      calendar.addApart(
        night,
        scene(() => office.checkStock()),
      );
    if (morning < until && isWorkingDay(day))
      calendar.add(
        morning,
        scene(() => office.payInvoice()),
      );
  }
  const stories = incidents(stage, office);
  const workingDays = days.slice(0, -2).filter(isWorkingDay).slice(-stories.length);
  for (const [nth, day] of workingDays.entries()) calendar.add(sometime(day, 9, 15), stories[nth] as Story);
  calendar.add(
    until + 10 * MINUTE,
    scene(() => signCheckpoint(stage.services)),
  );
}
