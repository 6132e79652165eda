import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { follow } from './live-feed';

let sources;
let stop;

beforeEach(() => {
  sources = [];
  vi.useFakeTimers();
  vi.stubGlobal(
    'EventSource',
    class {
      close = vi.fn();
      constructor() {
        sources.push(this);
      }
    },
  );
});
afterEach(() => {
  stop();
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

function following() {
  const refresh = vi.fn(async () => {});
  stop = follow({ url: '/api/live', refresh, pauseMs: 100 });
  return refresh;
}

test('a burst of changes refreshes at once, and once more after the last', async () => {
  const refresh = following();
  for (let change = 0; change < 50; change++) sources[0].onmessage();
  expect(refresh).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(5000);
  expect(refresh).toHaveBeenCalledTimes(2);
});

test('polls while the feed is held back, and stops once it speaks', async () => {
  const refresh = following();
  await vi.advanceTimersByTimeAsync(3500);
  expect(refresh).toHaveBeenCalledTimes(3);
  sources[0].onmessage();
  await vi.advanceTimersByTimeAsync(5000);
  expect(refresh).toHaveBeenCalledTimes(4);
});

test('connects again after an error, and after a long silence', async () => {
  following();
  sources[0].onerror();
  await vi.advanceTimersByTimeAsync(1000);
  expect(sources).toHaveLength(2);
  sources[1].onmessage();
  await vi.advanceTimersByTimeAsync(23_000);
  expect(sources).toHaveLength(3);
  expect(sources[1].close).toHaveBeenCalled();
});
