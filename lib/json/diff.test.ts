import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sameJson } from './canonical';
import { diffJson } from './diff';
import { parseJson } from './parse';

const diff = (before, after) =>
  [...diffJson(parseJson(before), parseJson(after))].map((change) => [
    change.path,
    change.before?.text,
    change.after?.text,
  ]);

test('names each changed, removed and added member by its path', () => {
  expect(diff('{"a":{"b":1},"unit price":2}', '{"c":null,"a":{"b":2}}')).toEqual([
    ['$.a.b', '1', '2'],
    ['$["unit price"]', '2', undefined],
    ['$.c', undefined, 'null'],
  ]);
});

test('tells apart numbers that a double would merge, and keeps their digits', () => {
  expect(diff('[9007199254740993,1]', '[9007199254740992,1.0]')).toEqual([
    ['$[0]', '9007199254740993', '9007199254740992'],
    ['$[1]', '1', '1.0'],
  ]);
});

test('ignores key order and the spelling of a string', () => {
  expect(diff('{"a":"\\u9000","b":[{"x":1,"y":2}]}', '{"b":[{"y":2,"x":1}],"a":"退"}')).toEqual([]);
});

test('an item put in front of a list is one change', () => {
  expect(diff('[{"m":1},{"m":2}]', '[{"m":0},{"m":1},{"m":2}]')).toEqual([['$[0]', undefined, '{"m":0}']]);
});

test('is empty exactly when the values are equal', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(0, null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'b'), tie('value')),
    ),
  }));
  const json = value.map((item) => parseJson(JSON.stringify(item)));
  fc.assert(
    fc.property(json, json, (a, b) => ([...diffJson(a, b)].length === 0) === sameJson(a, b)),
    { seed: 1, numRuns: 2000 },
  );
});
