import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { changeFeed } from './live-routes';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function feed(run, projects?) {
  const listeners = new Set();
  const subscribe = (listener) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  const reader = changeFeed({ subscribe }, { run, projects }).getReader();
  let waiting;
  return {
    listeners,
    reader,
    change(runId, project = 'default') {
      for (const listener of listeners) listener({ runId, project });
    },
    /** Reads for this long, and counts the messages. */
    async messagesIn(ms) {
      const over = Symbol();
      for (let count = 0; ; count++) {
        waiting ??= reader.read();
        const read = await Promise.race([waiting, vi.advanceTimersByTimeAsync(ms).then(() => over)]);
        if (read === over || read.done) return count;
        waiting = undefined;
      }
    },
  };
}

test('speaks on connecting, and then only of the run that it follows', async () => {
  const { change, messagesIn } = feed('a');
  expect(await messagesIn(100)).toBe(1);
  change('b');
  expect(await messagesIn(100)).toBe(0);
  change('a');
  expect(await messagesIn(100)).toBe(1);
});

test('says nothing of a change in a project that its reader does not see', async () => {
  const { change, messagesIn } = feed(undefined, ['billing']);
  await messagesIn(100);
  change('a', 'growth');
  expect(await messagesIn(100)).toBe(0);
  change('b', 'billing');
  expect(await messagesIn(100)).toBe(1);
});

test('changes that a slow reader missed become one message', async () => {
  const { change, reader, messagesIn } = feed(undefined);
  await reader.read();
  for (let count = 0; count < 10_000; count++) change(`run ${count}`);
  expect(await messagesIn(100)).toBe(1);
});

test('holds no listener or timer before it is read or after it is cancelled', async () => {
  const { listeners, reader, messagesIn } = feed(undefined);
  await vi.advanceTimersByTimeAsync(100);
  expect(listeners.size).toBe(0);
  await messagesIn(100);
  expect(listeners.size).toBe(1);
  await reader.cancel();
  expect([listeners.size, vi.getTimerCount()]).toEqual([0, 0]);
});
