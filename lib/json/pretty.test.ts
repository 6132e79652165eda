import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prettyJson } from './pretty';

test('indents as JSON.stringify does', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => prettyJson(JSON.stringify(value)) === JSON.stringify(value, null, 2)),
    { seed: 1, numRuns: 500 },
  );
});

test('keeps numbers, escapes and repeated keys as written', () => {
  expect(prettyJson('{"a":2400.10,"a":"\\u0000,{"}')).toBe('{\n  "a": 2400.10,\n  "a": "\\u0000,{"\n}');
});

test('indents text that was cut inside a string', () => {
  expect(prettyJson('{"a":"x}},y')).toBe('{\n  "a": "x}},y');
});
