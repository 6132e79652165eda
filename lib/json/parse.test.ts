import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonTokens } from './json.fixture';
import { JsonError, parseJson, tryParseJson } from './parse';
import { printJson } from './print';
import { MOST_VALUES } from './value';

test('loses nothing but white space', () => {
  const space = fc.constantFrom('', ' ', '\r\n', '\t');
  const kept = fc.property(jsonTokens, space, (tokens, gap) => {
    expect(printJson({ value: parseJson(gap + tokens.join(gap) + gap) })).toBe(`{"value":${tokens.join('')}}`);
  });
  fc.assert(kept, { seed: 1, numRuns: 500 });
});

test('accepts exactly what the JSON grammar accepts', () => {
  const noise = fc.constantFrom(...',:[]{}"\\/*-+.e0x\'\n\v\f\0\u00a0\u2028\ufeff', '', '//', '/**/', 'NaN', '\\u12');
  const agrees = fc.property(jsonTokens, fc.nat(), fc.nat(1), noise, (tokens, place, cut, added) => {
    const whole = tokens.join('');
    const at = place % (whole.length + 1);
    const text = whole.slice(0, at) + added + whole.slice(at + cut);
    let valid = true;
    try {
      JSON.parse(text);
    } catch {
      valid = false;
    }
    expect(tryParseJson(text) instanceof JsonError, text).toBe(!valid);
  });
  fc.assert(agrees, { seed: 2, numRuns: 5000 });
});

test('reads the values that JSON.parse reads', () => {
  const plain = (json) => {
    if (json.type === 'object') return Object.fromEntries([...json.members].map(([key, one]) => [key, plain(one)]));
    return json.items?.map(plain) ?? json.value ?? JSON.parse(json.text);
  };
  const gaps = fc.infiniteStream(fc.constantFrom('', '', ' ', '\n'));
  const same = fc.property(jsonTokens, gaps, (tokens, gap) => {
    const text = tokens.map((token) => gap.next().value + token).join('');
    expect([plain(parseJson(text)), parseJson(text).text]).toEqual([JSON.parse(text), tokens.join('')]);
  });
  fc.assert(same, { seed: 3, numRuns: 1000 });
});

test('bounds the values of text from outside, and not of stored text', () => {
  const text = `[${'0,'.repeat(MOST_VALUES - 1)}0]`;
  expect(() => parseJson(text, 120)).toThrow(`more than ${MOST_VALUES} values`);
  expect(parseJson(text).items).toHaveLength(MOST_VALUES);
});

test('names the place of an error, and refuses depth before the stack does', () => {
  expect(() => parseJson('{"a":1,\n "b"}')).toThrow('colon expected at line 2, column 5');
  expect(() => parseJson('['.repeat(1_000_000), 120)).toThrow('more than 120 levels');
  expect(parseJson(`${'['.repeat(120)}${']'.repeat(120)}`, 120).type).toBe('array');
});
