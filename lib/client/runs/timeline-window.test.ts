import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OPENING_ROWS, openingRow, openingWindows, windowOf } from './timeline-window';

test('a linked row is on the first screen, and every row of that screen is prefetched', () => {
  const place = fc.integer({ min: 1, max: 300 }).chain((rows) => fc.tuple(fc.constant(rows), fc.nat(rows - 1)));
  fc.assert(
    fc.property(place, ([rows, target]) => {
      const top = openingRow(target, rows);
      expect(target - top).toBeGreaterThanOrEqual(0);
      expect(target - top).toBeLessThan(OPENING_ROWS / 2);
      for (let row = top; row < Math.min(rows, top + OPENING_ROWS); row++)
        expect(openingWindows(target, rows)).toContain(windowOf(row));
    }),
    { seed: 1, numRuns: 500 },
  );
});
