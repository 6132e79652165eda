/** Sound input with one thing wrong, which gets far deeper into a parser than noise does. */
import fc from 'fast-check';
import { jsonTokens } from './json.fixture';

const ODD_VALUES = [
  ...['null', 'true', '[]', '{}', '[null]', '{"__proto__":{"a":1}}', `${'['.repeat(200)}${']'.repeat(200)}`],
  ...['0', '-0', '-1', '1.5', '2147483648', '9007199254740993', '18446744073709551615', '1e19', '1e400', '1e-400'],
  ...['""', '"\\u0000"', '"\\ud800"', '"constructor"', '"__proto__"', `"'%_\\\\"`, `"${'é'.repeat(900)}"`],
  ...['"0000-01-01T00:00:00Z"', '"9999-12-31T23:59:59.999999999-23:59"', '"00000000-0000-0000-0000-000000000000"'],
];

export const oddValue = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom(...ODD_VALUES) },
  { weight: 1, arbitrary: jsonTokens.map((tokens) => tokens.join('')) },
);

const place = fc.noBias(fc.nat());

/** A function from JSON text to that text with one string, number or literal replaced. */
export const changedValue = fc.tuple(place, oddValue).map(([place, odd]) => {
  const change = (text: string) => {
    const values = [...text.matchAll(/"(?:[^"\\]|\\.)*":?|[\w.+-]+/g)].filter(([token]) => !token.endsWith(':'));
    const { 0: old, index } = values[place % values.length];
    return text.slice(0, index) + odd + text.slice(index + old.length);
  };
  return change;
});

/** A function from bytes to those bytes with a few overwritten, or with their end cut off. */
export const changedBytes = fc
  .tuple(place, fc.option(fc.uint8Array({ minLength: 1, maxLength: 4 }), { freq: 6 }))
  .map(([place, noise]) => (given: string | Buffer) => {
    const bytes = Buffer.from(given);
    const at = place % bytes.length;
    // The zeros that pad a database file are not worth a run.
    const start = at + Math.max(0, bytes.subarray(at).findIndex(Boolean));
    if (noise) Buffer.from(noise).copy(bytes, start);
    return noise ? bytes : bytes.subarray(0, start);
  });

export const damage = fc.oneof({ weight: 5, arbitrary: changedValue }, { weight: 1, arbitrary: changedBytes });

/** `FUZZ=20 npx vitest run fuzz` tries twenty times as many cases, from another seed. */
const SCALE = Number(process.env.FUZZ ?? 1);
export const cases = <Case>(arbitrary: fc.Arbitrary<Case>, count: number): Case[] =>
  fc.sample(arbitrary, { seed: SCALE, numRuns: count * SCALE });
