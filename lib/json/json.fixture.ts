import fc from 'fast-check';

const digits = fc.stringMatching(/^[0-9]{1,25}$/);

export const numberText = fc
  .tuple(fc.constantFrom('', '-'), digits, fc.option(digits), fc.option(fc.integer({ min: -400, max: 400 })))
  .map(
    ([sign, whole, fraction, power]) =>
      `${sign}${BigInt(whole)}${fraction ? `.${fraction}` : ''}${power === null ? '' : `e${power}`}`,
  );

const stringText = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 8 }).map((text) => JSON.stringify(text)),
  fc.constantFrom('"\\u0000"', '"\\ud800"', '"\\u9000\\u6b3e"', '"\\/"', '"2"', '"10"', '"__proto__"', '" a "'),
);

/** The tokens of a JSON text, with odd numbers, escapes and repeated keys. */
export const jsonTokens = fc.letrec<{ value: string[] }>((tie) => {
  const list = (open, item, close) =>
    fc
      .array<string[]>(item, { maxLength: 4 })
      .map((items) => [open, ...items.flatMap((one, at) => (at ? [',', ...one] : one)), close]);
  const member = fc.tuple(stringText, tie('value')).map(([key, value]) => [key, ':', ...value]);
  const scalar = fc.oneof(numberText, stringText, fc.constantFrom('true', 'false', 'null')).map((text) => [text]);
  return { value: fc.oneof({ maxDepth: 4 }, scalar, list('[', tie('value'), ']'), list('{', member, '}')) };
}).value;
