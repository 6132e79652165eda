import { expect, test } from 'vitest';
import { axisStyles } from './time-axis';

test('each attempt fills the axis, however long after another it came', () => {
  const styles = axisStyles([
    { seq: 1, attempt: 1, at: 1000, durationMs: 100 },
    { seq: 3, attempt: 1, at: 1100, durationMs: 300 },
    { seq: 5, attempt: 2, at: 9e9, durationMs: 50 },
    { seq: 7, at: 9e10 },
  ]);
  expect([...styles.values()].map((style) => Object.values(style).join(' '))).toEqual([
    '0.0% 25.0%',
    '25.0% 75.0%',
    '0.0% 100.0%',
    '0.0% 0.0%',
  ]);
});
