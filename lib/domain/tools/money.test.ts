import { expect, test } from 'vitest';
import { contradicts, needsApproval } from '@/lib/domain/cases/casework';
import { failureOutput } from '@/lib/domain/log/events';
import { parseJson } from '@/lib/json/parse';
import { callWords } from './call-words';
import { parseAmount } from './money';
import { providerLink } from './provider-templates';

const table = (money) => ({
  summary: '{amount} to {to.name}',
  money: { fields: ['amount'], unit: 'minor', currency: 'USD', ...money },
});
const words = (input, money?) => callWords('pay', parseJson(input), table(money)).summary;

test('amounts are shown from their digits', () => {
  expect(words('{"amount":240000,"to":{"name":"A"}}')).toBe('$2,400.00 to A');
  expect(words('{"amount":900719925474099301}')).toBe('$9,007,199,254,740,993.01 to (not given)');
  expect(words('{"amount":"10.005"}', { unit: 'major' })).toMatch('$10.005 ');
  expect(words('{"amount":2400,"in":"jpy"}', { currency_field: 'in' })).toMatch('¥2,400 ');
  expect(words('{"amount":2400,"in":"coins"}', { currency_field: 'in' })).toMatch('2400 ');
  expect(words('{"amount":1e400}')).toMatch('1e400 ');
});

test('with no table, a call is still put in words', () => {
  const input = parseJson('{"order_id":"ORD-1","amount_cents":5,"meta":{}}');
  expect(callWords('refund_large', input, undefined)).toEqual({ summary: 'Refund large: ORD-1, amount cents 5' });
});

test.each([
  ['2,400', '240000'],
  [' $19.99 ', '1999'],
  ['0.1', '10'],
  ['90071992547409.93', '9007199254740993'],
  ['24,00', undefined],
  ['2.400', undefined],
  ['1e3', undefined],
])('typing %j records %s cents', (typed, cents) =>
  expect(parseAmount(typed, { currency: 'USD', scale: 2 })).toBe(cents),
);

test.each([
  ['1.250', 'EUR', undefined],
  ['1,250', 'EUR', '1250'],
  ['€1250.5', 'EUR', '1250.5'],
  ['$1250', 'EUR', undefined],
  ['1.250', 'JPY', undefined],
  ['1.250', 'KWD', '1.250'],
  ['1,250', 'KWD', undefined],
])('typing %j for %s in major units records %s', (typed, currency, amount) =>
  expect(parseAmount(typed, { currency, scale: 0 })).toBe(amount),
);

test('a value cannot change where the provider link goes', () => {
  const link = providerLink(
    { link: 'https://pay.example/o/{id}?k={idempotency_key}' },
    parseJson('{"id":"../x?y#\\ud800"}'),
    'sha256:1',
  );
  expect(link).toBe('https://pay.example/o/..%2Fx%3Fy%23%EF%BF%BD?k=sha256%3A1');
});

test('approval is needed above the threshold, and when the amount cannot be read', () => {
  const policy = table({ approval_above: parseJson('9007199254740992') });
  const needs = (amount) => needsApproval(policy, parseJson(`{"amount":${amount}}`));
  expect(['9007199254740992', '9007199254740993', '-9007199254740993', '"lots"'].map(needs)).toEqual([
    false,
    true,
    true,
    true,
  ]);
});

test('a report contradicts a record only where both speak', () => {
  const recorded = parseJson('{"id":"re_1","amount":10}');
  expect(contradicts(parseJson('{"amount":10.0,"id":"re_1","fee":1}'), recorded)).toBe(false);
  expect(contradicts(parseJson('{"id":"re_2"}'), recorded)).toBe(true);
  expect(contradicts(recorded, failureOutput('never sent'))).toBe(true);
  expect(contradicts(failureOutput('declined'), failureOutput('never sent'))).toBe(false);
});
