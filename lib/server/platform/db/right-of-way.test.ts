import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { bulkPageSize, giveWay, withRightOfWay } from './right-of-way';

vi.useFakeTimers({ toFake: ['performance'] });
beforeEach(() => void vi.advanceTimersByTime(1000));
afterAll(() => void vi.useRealTimers());

function beginSearch() {
  let fail;
  const done = withRightOfWay(new Promise((_, reject) => (fail = reject))).catch(() => {});
  return () => {
    fail(new Error('over'));
    return done;
  };
}

test('only a crowd waits, and only while there is a search, even one that fails', async () => {
  const end = beginSearch();
  expect(giveWay(1)).toBeUndefined();
  expect(giveWay(32)).toBeInstanceOf(Promise);
  await end();
  expect(giveWay(32)).toBeUndefined();
});

test('a search that never ends does not stop commits', async () => {
  const end = beginSearch();
  await expect(giveWay(32)).resolves.toBeUndefined();
  await end();
});

test('bulk work takes smaller pages only while agents write', () => {
  expect(bulkPageSize(1000)).toBe(1000);
  giveWay(1);
  expect(bulkPageSize(1000)).toBe(50);
});
