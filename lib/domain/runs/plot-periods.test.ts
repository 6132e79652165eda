import { expect, test } from 'vitest';
import { plotPeriods } from './plot-periods';

const lastStarts = (oldest, newest, zone) =>
  plotPeriods(Date.parse(oldest), Date.parse(newest), zone)
    .starts.slice(-3)
    .map((at) => new Date(at).toISOString().slice(5, 16));

test('days begin at local midnight, across a change of clocks', () => {
  expect(lastStarts('2026-10-20', '2026-11-03T05:00Z', 'America/Los_Angeles')).toEqual([
    '10-31T07:00',
    '11-01T07:00',
    '11-02T08:00',
  ]);
});

test('hours begin on the local hour, and the first period holds the oldest run however old it is', () => {
  expect(lastStarts('2026-11-02T12:00Z', '2026-11-03T05:00Z', 'Asia/Kolkata')).toEqual([
    '11-03T02:30',
    '11-03T03:30',
    '11-03T04:30',
  ]);
  expect(plotPeriods(0, Date.parse('2026-11-03'), 'Asia/Tokyo').starts[0]).toBeLessThanOrEqual(0);
});
