import { expect, test } from 'vitest';
import { buildValue, fieldsOf } from './schema-form';

const form = (schema, more = {}) => fieldsOf({ schema: JSON.stringify(schema), locked: [], ...more });

test('locks required-equal fields, preselects a single value and keeps digits', () => {
  const schema = {
    required: ['amount_cents', 'id', 'status', 'fee_cents'],
    properties: {
      amount_cents: { type: 'integer' },
      id: { type: 'integer' },
      status: { enum: ['ok'] },
      fee_cents: { type: 'integer' },
      memo: { type: 'string' },
    },
  };
  const money = { fields: ['amount_cents', 'fee_cents'], denomination: { currency: 'USD', scale: 2 } };
  const fields = form(schema, { locked: [['amount_cents', '240000']], money });
  expect(fields[0]).toMatchObject({ label: 'Amount', control: { option: { label: '$2,400.00' } } });
  expect(buildValue(fields, { '$.amount_cents': '1', '$.id': ' 9007199254740993 ', '$.fee_cents': '0.29' })).toEqual({
    text: '{"amount_cents":240000,"id":9007199254740993,"status":"ok","fee_cents":29}',
    errors: {},
  });
  expect(Object.keys(buildValue(fields, { '$.id': '1.0' }).errors)).toEqual(['$.id', '$.fee_cents']);
});

test('an optional group is left out until it is typed into', () => {
  const bank = { required: ['name', 'code'], properties: { name: { type: 'string' }, code: { type: 'number' } } };
  const fields = form({
    $defs: { bank },
    properties: { bank: { anyOf: [{ $ref: '#/$defs/bank' }, { type: 'null' }] } },
  });
  expect(buildValue(fields, {})).toEqual({ text: '{}', errors: {} });
  expect(buildValue(fields, { '$.bank.name': 'a"b' }).errors).toEqual({ '$.bank.code': 'This is required.' });
  expect(buildValue(fields, { '$.bank.name': 'a"b', '$.bank.code': '1.10' }).text).toBe(
    '{"bank":{"name":"a\\"b","code":1.10}}',
  );
});

test('booleans, lists, nulls and a bare value', () => {
  const properties = {
    ok: { type: 'boolean' },
    to: { items: { type: 'string' }, type: 'array' },
    at: { type: ['string', 'null'] },
  };
  const fields = form({ required: ['ok', 'to', 'at'], properties });
  expect(buildValue(fields, { '$.ok': 'false', '$.to': 'a\r\n\r\nb\n' }).text).toBe(
    '{"ok":false,"to":["a","b"],"at":null}',
  );
  expect(buildValue(form({ type: 'string' }), { $: 'sent' }).text).toBe('"sent"');
});

test('a schema that says nothing gives no fields, and one that holds itself gives few', () => {
  expect([form({}), form({ type: 'object' }), fieldsOf({ locked: [] })]).toEqual([[], [], []]);
  expect(form({ $defs: { n: { properties: { next: { $ref: '#/$defs/n' } } } }, $ref: '#/$defs/n' })).toHaveLength(1);
});
