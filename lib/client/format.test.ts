import { expect, test } from 'vitest';
import { formatBytes, formatDuration, formatExact, formatRelative } from './format';

const at = Date.UTC(2027, 0, 2, 15, 4, 5);

test('an exact time names its zone', () => {
  expect(formatExact(at, 'UTC')).toBe('2027-01-02 15:04:05 UTC');
  expect(formatExact(at, 'Asia/Tokyo')).toBe('2027-01-03 00:04:05 GMT+9');
});

test('a relative time rounds down, and forgives a clock that is a little behind', () => {
  const after = (seconds) => formatRelative(at, at + seconds * 1000);
  expect([-3, 59, 419, 47 * 3600, 49 * 3600, -120].map(after)).toEqual([
    'just now',
    '59 s ago',
    '6 min ago',
    '47 h ago',
    '2 days ago',
    'in 2 min',
  ]);
});

test('durations and sizes never round up into the next unit', () => {
  expect([0.2, 999.9, 59_999, 60_000].map(formatDuration)).toEqual(['<1 ms', '999 ms', '59.9 s', '1 min']);
  expect([999, 999_949, 999_999].map(formatBytes)).toEqual(['999 B', '999.9 kB', '1.0 MB']);
});
