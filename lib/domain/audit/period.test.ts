import { expect, test } from 'vitest';
import { dayAfter, quarterOf, rangeEnd, startOfDay } from './period';

test.each([
  ['2026-10-01', 'Asia/Tokyo', '2026-09-30T15:00:00.000Z'],
  ['2026-03-09', 'America/New_York', '2026-03-09T04:00:00.000Z'],
  ['2027-03-15', 'America/New_York', '2027-03-15T04:00:00.000Z'],
  ['2027-04-04', 'Australia/Sydney', '2027-04-03T13:00:00.000Z'],
  ['2018-11-04', 'America/Sao_Paulo', '2018-11-04T03:00:00.000Z'],
])('%s starts in %s at %s', (date, zone, instant) => {
  expect(new Date(startOfDay(date, zone)).toISOString()).toBe(instant);
  expect([date, instant, '2027-02-30'].map((text) => rangeEnd('from', text, zone))).toEqual([
    instant,
    instant,
    '2027-02-30',
  ]);
  expect(rangeEnd('to', dayAfter(date, -1), zone)).toBe(instant);
});

test('the quarter before January is in the year before', () => {
  expect(quarterOf('2027-01-02', 1)).toEqual({ from: '2026-10-01', to: '2026-12-31' });
});
