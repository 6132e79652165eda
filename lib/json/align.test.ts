import fc from 'fast-check';
import { expect, test } from 'vitest';
import { align } from './align';

const itself = (item) => item;
const drawn = (pairs) => pairs.map(({ left = '-', right = '-' }) => left + right).join(' ');

test('an insertion leaves a gap and shifts nothing', () => {
  expect(drawn(align([...'abd'], [...'abcd'], [itself]))).toBe('aa bb -c dd');
});

test('what the first key leaves over is paired by the next, or stands alone', () => {
  expect(drawn(align([...'aBxd'], [...'abyd'], [itself, (item) => item.toLowerCase()]))).toBe('aa Bb x- -y dd');
});

test('every item appears once, in order', () => {
  const letters = fc.array(fc.constantFrom(...'abcAB'), { maxLength: 30 });
  fc.assert(
    fc.property(letters, letters, (left, right) => {
      const pairs = align(left, right, [itself, (item) => item.toLowerCase()]);
      expect(pairs.flatMap((pair) => pair.left ?? [])).toEqual(left);
      expect(pairs.flatMap((pair) => pair.right ?? [])).toEqual(right);
      for (const pair of pairs)
        if (pair.left && pair.right) expect(pair.left.toLowerCase()).toBe(pair.right.toLowerCase());
    }),
    { seed: 1 },
  );
});

test('sequences too far apart to search are paired by position', () => {
  const left = Array.from({ length: 3000 }, (_, at) => `${at}`);
  const pairs = align(left, left.toReversed(), [itself]);
  expect(pairs).toHaveLength(3000);
  expect(pairs[0]).toEqual({ left: '0', right: '2999' });
});
