import { expect, test } from 'vitest';
import { parseJson } from '@/lib/json/parse';
import { rulesOfUndeclared } from './from-log';
import { identify } from './identity';

const money = { fields: ['cents'], unit: 'minor', currency_field: 'currency' };
const DECLARED = {
  identity: { identity: ['order.id', 'cents'], idempotency_key: ['memo'] },
  key: { idempotency_key: ['order'] },
  subject: { console: { subject: 'order', money } },
  'subject alone': { console: { subject: 'order' } },
  nothing: {},
};

/** `same`, the same identity with `other terms`, or `apart`. */
function compare(declared, left, right, lineage = 'a') {
  const rules = { ...rulesOfUndeclared('refund'), ...DECLARED[declared] };
  const [a, b] = [
    identify(rules, parseJson(left), { project: 'default', lineage: 'a' }),
    identify(rules, parseJson(right), { project: 'default', lineage }),
  ];
  return a.identity !== b.identity ? 'apart' : a.terms === b.terms ? 'same' : 'other terms';
}

// biome-ignore format: one case to a line
test.each([
  ['identity', '{"order":{"id":"A"},"cents":5,"memo":"x"}', '{"cents":5.0,"order":{"id":"A "},"memo":"y"}', 'same'],
  ['identity', '{"order":{"id":"A"},"cents":5}', '{"order":{"id":"A"},"cents":6}', 'apart'],
  ['key', '{"order":1042,"why":"broken"}', '{"order":"1042","why":"damaged"}', 'same'],
  ['key', '{"order":"01042"}', '{"order":"1042"}', 'apart'],
  ['key', '{"order":"A","amount":10}', '{"order":"A","amount":5}', 'other terms'],
  ['key', '{"order":"A","lines":[{"amount":"10.00"}]}', '{"order":"A","lines":[{"amount":"5.00"}]}', 'other terms'],
  ['subject', '{"order":"A","cents":5,"currency":"usd","why":"x"}', '{"order":"A","cents":"5","currency":"USD"}', 'same'],
  ['subject', '{"order":"A","cents":5,"currency":"USD"}', '{"order":"A","cents":5,"currency":"EUR"}', 'apart'],
  ['subject', '{"cents":5,"currency":"USD","to":"x"}', '{"cents":5,"currency":"USD","to":"y"}', 'apart'],
  ['subject alone', '{"order":"A","text":"Shipped"}', '{"order":"A","text":"Delayed"}', 'apart'],
  ['nothing', '{"a":10,"b":1}', '{"b":1,"a":10.0}', 'same'],
  ['nothing', '{"a":9007199254740993}', '{"a":9007199254740992}', 'apart'],
])('with %s declared, %s and %s are %s', (declared, left, right, expected) => expect(compare(declared, left, right)).toBe(expected));

test('only a declared identity means the same in another run', () => {
  const input = '{"order":"A","cents":5,"currency":"USD"}';
  const inAnotherRun = (declared) => compare(declared, input, input, 'b');
  expect(['key', 'subject', 'subject alone', 'nothing'].map(inAnotherRun)).toEqual(['same', 'same', 'same', 'apart']);
});
