import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip } from './clip';

test('leaves short text alone and marks a cut', () => {
  expect([clip('abcd', 4), clip('abcde', 4)]).toEqual(['abcd', 'abc…']);
});

test('never splits a character or passes the length', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('a', '退', '💸') }),
      fc.integer({ min: 1, max: 12 }),
      (text, length) => {
        const clipped = clip(text, length);
        return clipped.isWellFormed() && clipped.length <= length;
      },
    ),
    { seed: 1 },
  );
});
