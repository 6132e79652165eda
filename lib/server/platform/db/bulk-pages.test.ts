import { expect, onTestFinished, test, vi } from 'vitest';
import { bulkPageSize, noteCommit } from './bulk-pages';

test('bulk work takes smaller pages only while agents write', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  noteCommit();
  expect(bulkPageSize(1000)).toBe(50);
  vi.advanceTimersByTime(1000);
  expect(bulkPageSize(1000)).toBe(1000);
});
