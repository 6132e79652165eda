import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '@/lib/json/parse';
import { toJson } from '@/lib/json/print';
import { asRecorded, decode, encode } from './values';

test.each([
  [new Date(0), '"1970-01-01T00:00:00.000Z"'],
  [new Date(Number.NaN), 'null'],
  [new Map(Object.entries({ a: new Set([1n]) })), '{"a":[1]}'],
  [new Map([[1, 'one']]), '[[1,"one"]]'],
  [{ total: Number.NaN, most: -Infinity }, '{"total":"NaN","most":"-Infinity"}'],
  [[9007199254740993n, 10n ** 18n, 2 ** 60], '[9007199254740993,1000000000000000000,1152921504606847000]'],
  [Object.assign(new RangeError('x'), { code: 7 }), '{"name":"RangeError","message":"x","code":7}'],
  [[undefined, 'a\0\ud800'], '[null,"a\\u0000\\ud800"]'],
  [[Buffer.from('hi'), Uint8Array.of(1), new URL('https://example.com/')], '["aGk=","AQ==","https://example.com/"]'],
  [JSON.parse('{"__proto__":{"a":1}}'), '{"__proto__":{"a":1}}'],
])('%o is recorded as %s, and comes back', (value, text) => {
  const { json, kinds } = encode(value);
  expect(json.text).toBe(text);
  expect(decode(json, toJson(kinds))).toEqual(value);
});

test('any data comes back as it was', () => {
  const data = fc.anything({ withBigInt: true, withDate: true, withMap: true, withSet: true });
  const hasNegativeZero = (value) => /-0\b(?!\.)/.test(fc.stringify(value));
  fc.assert(
    fc.property(data, (value) => void (hasNegativeZero(value) || expect(asRecorded(value)).toEqual(value))),
    { seed: 1, numRuns: 500 },
  );
});

test('plain JSON needs no note, and is read without losing a digit', () => {
  expect(encode({ a: [1.5, null], b: undefined })).toMatchObject({
    json: { text: '{"a":[1.5,null]}' },
    kinds: undefined,
  });
  expect(decode(parseJson('[9007199254740993,1152921504606847000,1.0]'))).toEqual([9007199254740993n, 2 ** 60, 1]);
});

test('an instance comes back as its toJSON, or else its fields', () => {
  class Refund {
    id = 're_1';
    at = new Date(0);
  }
  expect(asRecorded([new Refund(), { toJSON: () => '1.50' }])).toStrictEqual([{ id: 're_1', at: new Date(0) }, '1.50']);
});

const circle = { next: [] };
circle.next.push(circle);

test.each([
  [circle, '$.next[0] contains itself'],
  [{ paid: Promise.resolve() }, '$.paid is a Promise'],
  [[() => 1], '$[0] is a Function'],
  [{ a: Symbol('a') }, '$.a is a Symbol'],
  [/a/, '$ is a RegExp'],
  [new Response('a'), 'Response'],
  [Float32Array.of(1), '$ is a Float32Array'],
])('%o is refused', (value, message) => {
  expect(() => encode(value)).toThrow(message);
});
