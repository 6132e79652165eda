import { expect, test } from 'vitest';
import { z } from 'zod';
import { buildValue, typedFor } from './form-value';
import { fieldsOf } from './schema-form';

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

const controls = (fields) =>
  fields.map(({ label, control }) => `${label}: ${control.options?.map((option) => option.label) ?? control.type}`);

test('a schema from zod, with nullable and nested parts, gives values that zod accepts', () => {
  const refund = z.object({
    status: z.union([z.literal('paid'), z.literal('pending')]),
    reason: z.enum(['late', 'broken']).nullable(),
    bank: z.object({ kind: z.literal('iban'), code: z.string(), branch: z.int().nullish() }).nullable(),
    method: z.discriminatedUnion('type', [
      z.object({ type: z.literal('card'), last4: z.string() }),
      z.object({ type: z.literal('cash') }),
    ]),
    notes: z.array(z.string()).nullable(),
  });
  const fields = form(z.toJSONSchema(refund));
  expect(controls(fields).join(' | ')).toBe(
    'Status: paid,pending | Reason: late,broken | Bank: Kind: iban | Bank: Code: text | Bank: Branch: integer | Method: Type: card,cash | Method: Last4: text | Notes: lines',
  );
  const built = (typed) =>
    refund.parse(JSON.parse(buildValue(fields, { '$.status': '"paid"', '$.method.type': '"cash"', ...typed }).text));
  expect(built({})).toEqual({ status: 'paid', reason: null, bank: null, method: { type: 'cash' }, notes: null });
  expect(built({ '$.bank.code': 'DE1' }).bank).toEqual({ kind: 'iban', code: 'DE1' });
});

test('a schema as pydantic writes it: a Decimal, an enum behind allOf, and a title that names the stored unit', () => {
  const orNull = (schema) => ({ anyOf: [schema, { type: 'null' }], default: null });
  const properties = {
    amount_cents: { title: 'Amount Cents', type: 'integer' },
    fee: { anyOf: [{ type: 'number' }, { type: 'string' }, { type: 'null' }], title: 'Fee' },
    status: { allOf: [{ $ref: '#/$defs/Status' }], default: 'ok' },
    earlier: orNull({ $ref: '#/$defs/Status' }),
    count: { ...orNull({ type: 'integer' }), title: 'Count' },
  };
  const money = { fields: ['amount_cents'], denomination: { currency: 'USD', scale: 2 } };
  const fields = form(
    { $defs: { Status: { enum: ['ok', 'no'], title: 'Status', type: 'string' } }, properties },
    { money },
  );
  expect(controls(fields)).toEqual(['Amount: money', 'Fee: text', 'Status: ok,no', 'Earlier: ok,no', 'Count: integer']);
});

test('an edit made as JSON comes back to the form, unless the form would lose some of it', () => {
  const properties = { cents: { type: 'integer' }, id: { type: 'string' }, ok: { type: 'boolean' } };
  const fields = form({ properties }, { money: { fields: ['cents'], denomination: { currency: 'USD', scale: 2 } } });
  expect(typedFor(fields, '{"id": "re_1", "cents": 125050, "ok": true}')).toEqual({
    '$.cents': '1250.5',
    '$.id': 're_1',
    '$.ok': 'true',
  });
  for (const text of ['{"id": 7}', '{"other": 1}', '{"id":']) expect(typedFor(fields, text)).toBeUndefined();
});

test('a write whose declaration names no field of its result asks for the provider’s reference', () => {
  const fields = fieldsOf({ reference: 'refund_id', locked: [['order', '"A"']] });
  expect(buildValue(fields, { '$.refund_id': 're_1' }).text).toBe('{"refund_id":"re_1","order":"A"}');
  expect(form({ type: 'array' }, { reference: 'id' })).toEqual([]);
});
