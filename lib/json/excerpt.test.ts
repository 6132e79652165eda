import { expect, test } from 'vitest';
import { excerpts } from './excerpt';

test('short texts are left whole', () => {
  expect(excerpts('"a"', undefined, 200)).toEqual({ before: '"a"', after: undefined });
});

test('a difference deep in two long texts is in both excerpts, cut on whole characters', () => {
  const around = (word) => `${'💸'.repeat(5000)}x${word}${'y'.repeat(5000)}`;
  const { before, after } = excerpts(around('paid'), around('void'), 200);
  expect(before).toMatch(/^…(💸)+xpaidy+…$/);
  expect(after).toMatch(/^…(💸)+xvoidy+…$/);
  expect(before.length).toBeLessThanOrEqual(201);
});
