import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toJson } from '@/lib/json/print';
import { textsOf } from './event-texts';
import { codesOf, excerptOf, piecesOf, readQuery, termsOf } from './search-text';

test('any piece of any text has only terms that the text has, and is found in it', () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.string({ unit: 'binary' }), fc.string()),
      fc.string({ unit: 'grapheme' }),
      (typed, other) => {
        const text = `${other} ${typed} end`;
        const codes = piecesOf(text).flatMap((piece) => [...codesOf(piece)]);
        const query = readQuery(typed);
        expect(codes).toEqual(expect.arrayContaining(query.codes));
        if (query.codes.length > 0) expect(excerptOf([text], query)).toBeDefined();
      },
    ),
    { numRuns: 500 },
  );
});

test('an excerpt marks the text as it was written, and is cut on whole characters', () => {
  expect(excerptOf(['ﬃ e\u0301 in the Cafe\u0301 now'], readQuery('CAFÉ'))).toEqual({
    before: 'ﬃ e\u0301 in the ',
    match: 'Cafe\u0301',
    after: ' now',
  });
  const { before, after } = excerptOf([`${'😀'.repeat(99)} ord ${'😀'.repeat(99)}`], readQuery('ord'));
  expect([before.isWellFormed(), after.isWellFormed(), before[0], after.at(-1)]).toEqual([true, true, '…', '…']);
});

test('a word of millions of letters has terms, and an encoded file has no text', () => {
  expect(new Set(termsOf('x'.repeat(256 * 20_000))).size).toBe(2);
  const image = `data:image/png;base64,${'iVBOR+w0/'.repeat(500)}`;
  expect(
    textsOf(toJson({ event: { kind: 'ToolCallCompleted', payload: { seq: 3, output: { image, alt: 'A receipt' } } } })),
  ).toEqual(['A receipt']);
});
