import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, sameJson, sameValue } from './canonical';
import { jsonTokens, numberText } from './json.fixture';
import { compareNumbers, isMultiple } from './number';
import { parseJson } from './parse';

const canonical = (text) => canonicalJson(parseJson(text));

test.each([
  ['1e2', '100.0'],
  ['2400.10', '2400.1'],
  ['-0', '-0.0'],
  ['1e15', '1000000000000000.0'],
  ['1e16', '1e+16'],
  ['1e-5', '0.00001'],
  ['12e-7', '1.2e-6'],
  ['18446744073709551616', '18446744073709551616'],
  ['0.10000000000000000001', '0.10000000000000000001'],
  ['{"b":"\\u00e9\\/","10":1,"2":1,"b":"\\u001F"}', '{"10":1,"2":1,"b":"\\u001f"}'],
  ['{"😀":1,"\uffff":2}', '{"\uffff":2,"😀":1}'],
])('%s is canonically %s', (text, expected) => expect(canonical(text)).toBe(expected));

test('canonical text is the same value, and is its own canonical text', () => {
  const stable = fc.property(jsonTokens, (tokens) => {
    const once = canonical(tokens.join(''));
    expect(canonical(once)).toBe(once);
    expect(sameValue(parseJson(once), parseJson(tokens.join('')))).toBe(true);
  });
  fc.assert(stable, { seed: 3, numRuns: 500 });
});

test('numbers compare as the exact fractions that they are', () => {
  const scaled = (text) => {
    const [mantissa, power = '0'] = text.split('e');
    const [whole, fraction = ''] = mantissa.split('.');
    return BigInt(whole + fraction) * 10n ** BigInt(500 + Number(power) - fraction.length);
  };
  const exact = fc.property(numberText, numberText, fc.constantFrom('0.01', '3', '2.5', '64'), (a, b, step) => {
    expect(Math.sign(compareNumbers(a, b)) + 0).toBe(Math.sign(Number(scaled(a) - scaled(b))));
    expect(isMultiple(a, step)).toBe(scaled(a) % scaled(step) === 0n);
  });
  fc.assert(exact, { seed: 4, numRuns: 2000 });
});

test('10 and 10.0 are one value, but two in the protocol', () => {
  const [whole, float] = [parseJson('{"a":10,"b":0.0}'), parseJson('{"b":-0.0,"a":10.0}')];
  expect([sameValue(whole, float), sameJson(whole, float)]).toEqual([true, false]);
  expect(sameValue(parseJson('9007199254740993'), parseJson('9007199254740992'))).toBe(false);
});
