import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isEarlierTry } from './earlier';
import { WRITE_OUTCOMES } from './outcome';
import { mayHaveHappened, ruleOnWrite } from './ruling';

const WRITE = { effect: 'write', declared: true, onRepeat: 'hold', repeatsSince: 100 };
const equal = { outcome: 'done', at: 200, sameIdentity: true, sameTerms: true };
const other = { outcome: 'done', at: 200 };
const [undeclared, allow, idempotent] = [{ declared: false }, { onRepeat: 'allow' }, { effect: 'idempotent' }];

/** The ruling in words, with each earlier write named by its index. */
function ruled(write, earlier) {
  const { action, of, like, reason, retryOf, repeats } = ruleOnWrite({ ...WRITE, ...write }, earlier);
  const named = (word, one) => one && `${word} ${earlier.indexOf(one)}`;
  const parts = [
    action,
    reason,
    named('of', of),
    named('like', like),
    named('retrying', retryOf),
    named('repeating', repeats),
  ];
  return parts.filter(Boolean).join(' ');
}

// biome-ignore format: one case to a line
test.each([
  ['the first of its kind', {}, [], 'make'],
  ['another amount under one identity', {}, [{ ...equal, sameTerms: false }], 'hold other_terms like 0'],
  ['another amount, in a retry', {}, [{ ...equal, sameTerms: false, retried: true, sameKey: true }], 'hold other_terms like 0'],
  ['another amount, long after', {}, [{ ...equal, sameTerms: false, at: 1 }], 'hold other_terms like 0'],
  ['another amount, though repeats are allowed', allow, [{ ...equal, sameTerms: false }], 'hold other_terms like 0'],
  ['another amount than one that was declined', {}, [{ ...equal, sameTerms: false, outcome: 'declined' }], 'make'],
  ['a retry', {}, [{ ...equal, retried: true }], 'copy of 0'],
  ['a retry of two equal writes, one received', undeclared, [{ ...equal, retried: true, seen: true }, { ...equal, retried: true }], 'copy of 1'],
  ['a second equal write in a turn, undeclared', undeclared, [{ ...equal, retried: true, seen: true, ofEarlierTurn: true }], 'make'],
  ['a second equal write in a turn, declared', {}, [{ ...equal, retried: true, seen: true }], 'hold repeat like 0'],
  ['a second write under a declared key', {}, [{ ...equal, sameKey: true, seen: true, at: 1 }], 'copy of 0'],
  ['a retry of the second amount, once that was sent', {}, [{ ...equal, sameTerms: false }, { ...equal, sameKey: true }], 'copy of 1'],
  ['other words than an unseen write', undeclared, [{ ...other, retried: true }], 'hold maybe_reworded like 0'],
  ['other words than a write that was received', undeclared, [{ ...other, retried: true, seen: true }], 'make'],
  ['another subject than an unseen write', {}, [{ ...other, retried: true, toldApart: true }], 'make'],
  ['other words, where repeats are allowed', allow, [{ ...other, retried: true }], 'make'],
  ['a declared identity in another run', {}, [equal], 'hold repeat like 0'],
  ['a declared identity that is still unknown elsewhere', {}, [{ ...equal, outcome: 'unknown' }], 'hold repeat like 0'],
  ['a declared identity that is about to be sent', {}, [{ ...equal, outcome: 'released' }], 'hold repeat like 0'],
  ['a declared identity that is itself held', {}, [{ ...equal, outcome: 'held' }], 'make'],
  ['a declared identity before the window', {}, [{ ...equal, at: 99 }], 'make'],
  ['a declared identity that was declined', {}, [{ ...equal, outcome: 'declined' }], 'make'],
  ['a declared identity whose decline is disputed', {}, [{ ...equal, outcome: 'declined', disputed: true }], 'hold repeat like 0'],
  ['a repeat that is allowed', allow, [equal], 'make repeating 0'],
  ['an undeclared identity in an earlier turn', undeclared, [{ ...equal, ofEarlierTurn: true }], 'hold repeat like 0'],
  ['an undeclared identity in another branch', undeclared, [equal], 'make'],
  ['a declined write again', {}, [{ ...equal, outcome: 'declined', retried: true }], 'make retrying 0'],
  ['a declined write again, paid elsewhere meanwhile', {}, [{ ...equal, outcome: 'declined', retried: true }, equal], 'hold repeat like 1'],
  ['a declined write that was worked around', {}, [{ ...equal, outcome: 'declined', retried: true, failureStands: true }], 'copy of 0'],
  ['an unknown write that may be sent again', {}, [{ ...equal, outcome: 'unknown', retried: true, mayResend: true }], 'make retrying 0'],
  ['an unknown write that may not', allow, [{ ...equal, outcome: 'unknown', retried: true }], 'hold unknown like 0'],
  ['a release that is disputed', {}, [{ ...equal, outcome: 'released', retried: true, releasedAt: 1, disputed: true }], 'hold unknown like 0 retrying 0'],
  ['an unknown write that was escalated', {}, [{ ...equal, outcome: 'unknown', retried: true, mayResend: true, disputed: true }], 'hold unknown like 0'],
  ['a retry of a write that was corrected', {}, [{ ...equal, retried: true, disputed: true }], 'hold repeat like 0'],
  ['a key whose write was erased', allow, [{ ...equal, sameKey: true, erased: true }], 'hold repeat like 0'],
  ['a write that a person let through', {}, [equal, { ...equal, outcome: 'released', retried: true, releasedAt: 300 }], 'make retrying 1'],
  ['the same, with another paid since', {}, [{ ...equal, outcome: 'released', retried: true, releasedAt: 300 }, { ...equal, at: 301 }], 'hold repeat like 1'],
  ['a retry of one that a person called the same', {}, [{ ...equal, sameTerms: false }, { ...equal, outcome: 'same', retried: true }], 'copy of 1'],
  ['a retry of one that a person refused', {}, [equal, { ...equal, outcome: 'refused', retried: true }], 'copy of 1'],
  ['a new request for one that a person refused', {}, [equal, { ...equal, outcome: 'refused' }], 'hold repeat like 0'],
  ['a write that a fork was told to repeat', {}, [{ ...equal, acknowledged: true }], 'make'],
  ['the same, above the threshold', { needsSecondPerson: true }, [{ ...equal, acknowledged: true }], 'hold fork like 0'],
  ['an idempotent call that repeats one', idempotent, [equal, { ...equal, sameTerms: false }], 'make'],
  ['an idempotent call in a retry', idempotent, [{ ...equal, retried: true }], 'copy of 0'],
])('%s', (_, write, earlier, expected) => expect(ruled(write, earlier)).toBe(expected));

const FLAGS =
  'sameIdentity sameTerms toldApart retried sameKey seen ofEarlierTurn triedAgain mayResend disputed erased'.split(' ');
const anyEarlier = fc.array(
  fc.record({
    outcome: fc.constantFrom(...WRITE_OUTCOMES.filter((outcome) => outcome !== 'copied')),
    at: fc.integer({ min: 100, max: 300 }),
    ...Object.fromEntries(FLAGS.map((flag) => [flag, fc.boolean()])),
  }),
  { maxLength: 4 },
);

test('by default, a declared write gets a new key only if none like it may have happened, and is copied only from its equal', () => {
  fc.assert(
    fc.property(anyEarlier, (earlier) => {
      const ruling = ruleOnWrite(WRITE, earlier);
      if (ruling.action === 'copy') expect(ruling.of).toMatchObject({ sameIdentity: true, sameTerms: true });
      if (ruling.action === 'make' && !ruling.retryOf)
        expect(earlier.filter((one) => one.sameIdentity && mayHaveHappened(one))).toEqual([]);
      expect(ruleOnWrite({ ...WRITE, ...idempotent }, earlier).action).not.toBe('hold');
    }),
    { seed: 15, numRuns: 3000 },
  );
});

// biome-ignore format: one case to a line
test.each([
  [[['a', 0]], [['a', 1]], true],
  [[['a', 1]], [['a', 1]], false],
  [[['a', 0]], [['b', 1]], false],
  [[['a', 0], ['x', 2]], [['a', 1], ['x', 0]], true],
  [[['a', 1], ['x', 0]], [['a', 1], ['x', 1]], true],
  [[['a', 1], ['x', 0]], [['a', 1]], false],
  [undefined, [['a', 1]], false],
])('the tries %j come before %j: %s', (earlier, later, expected) => expect(isEarlierTry(earlier, later)).toBe(expected));
