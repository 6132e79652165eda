import fc from 'fast-check';
import { expect, test } from 'vitest';
import { alignPaths, pathSteps } from './path-alignment';

/** `model`, `answer`, or a tool and its input, such as `refund:7`. */
function path(words, side) {
  const events = words.flatMap((word, row) => {
    const model = word === 'model' || word === 'answer';
    const note = model
      ? { call: 'model', digest: `${side}${row}` }
      : { call: 'write', digest: word, toolVersion: word.split(':')[0] };
    return [
      { seq: 2 * row, row, kind: word, note },
      { seq: 2 * row + 1, row, kind: 'done', note: { outcome: word === 'answer' ? 'answer' : 'ok' } },
    ];
  });
  return pathSteps(events);
}

const aligned = (left, right) =>
  alignPaths(path(left.split(' '), 'l'), path(right.split(' '), 'r')).map(
    (pair) => `${pair.left?.kind ?? '-'} ${pair.right?.kind ?? '-'}`,
  );

test('a path that skips the refund still meets the other at the answer', () => {
  expect(aligned('model lookup:1 model refund:1 answer', 'model lookup:2 answer')).toEqual([
    'model model',
    'lookup:1 lookup:2',
    'model -',
    'refund:1 -',
    'answer answer',
  ]);
});

test('an equal call is preferred to an earlier call of the same tool', () => {
  expect(aligned('model refund:1 refund:2', 'model refund:2')).toEqual([
    'model model',
    'refund:1 -',
    'refund:2 refund:2',
  ]);
});

test('the steps at the fork pair whatever they are, and later different tools do not', () => {
  expect(aligned('model lookup:1', 'refund:1 email:1')).toEqual(['model refund:1', 'lookup:1 -', '- email:1']);
});

test('every step of both paths appears once, in order', () => {
  const words = fc.array(fc.constantFrom('model', 'answer', 'a:1', 'a:2', 'b:1'), { minLength: 1, maxLength: 25 });
  fc.assert(
    fc.property(words, words, (a, b) => {
      const [left, right] = [path(a, 'l'), path(b, 'r')];
      const pairs = alignPaths(left, right);
      expect(pairs.flatMap((pair) => pair.left ?? [])).toEqual(left);
      expect(pairs.flatMap((pair) => pair.right ?? [])).toEqual(right);
    }),
    { seed: 1 },
  );
});
