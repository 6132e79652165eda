import { expect, test } from 'vitest';
import { toolFrom } from '@/lib/domain/tools/compiled-tool';
import { tomlToJson } from '@/lib/json/toml';
import { mistakesIn } from './declaration-checks';

const declaration = ({ name = 'refund', effect = 'write', top = '', input = '', output = '', table = '' }) => `
name = "${name}"
effect = "${effect}"
${top}
[input_schema]
required = ["order", "memo"]
properties.order = { type = "string" }
properties.cents = { type = "integer" }
properties.customer = { properties.id = {} }
${input}
[output_schema]
properties.id = { type = "string" }
properties.fee = { type = "integer" }
${output}
[console]
${table}`;

const money = (fields, more = 'currency = "USD"') => `money = { fields = ${fields}, unit = "minor", ${more} }`;

/** It goes through `toolFrom` first, so each of these still loads as a stored version. */
const mistakes = (parts) =>
  mistakesIn(toolFrom(tomlToJson(Buffer.from(declaration(parts))))).map(({ path, message }) => `${path} ${message}`);

test.each([
  ['$.input_schema.properties.n.maximun', { input: 'properties.n = { maximun = 5 }' }],
  ['$.input_schema.anyOf[0].items.requird', { input: 'anyOf = [{ items = { requird = ["a"] } }]' }],
  ['$.input_schema["$defs"].a.minlength', { input: '"$defs".a = { minlength = 1 }' }],
  ['$.input_schema.prefixItems', { input: '"$schema" = "http://json-schema.org/draft-07/schema#"\nprefixItems = []' }],
  ['$.input_schema.properties.n.format is "e-mail"', { input: 'properties.n = { format = "e-mail" }' }],
  ['$.input_schema.properties.n.maximum checks only', { input: 'properties.n = { type = "string", maximum = 5 }' }],
  ['$.input_schema.then', { input: 'then = { required = ["cents"] }' }],
  ['$.output_schema.on_crash', { output: 'on_crash = "park"' }],
  ['$.output_schema.properties.trust_completion', { output: 'properties.trust_completion = false' }],
  ['$.identity names "ordre"', { top: 'identity = ["ordre"]' }],
  ['$.identity names "customer.di"', { top: 'identity = ["customer.di"]' }],
  ['$.identity names "order.id"', { top: 'identity = ["order.id"]' }],
  ['$.console.summary names "cent"', { table: 'summary = "{cent} for {order}"' }],
  ['$.console.link names "id"', { table: 'link = "https://bank.example/{id}"' }],
  ['$.console.subject names "customer.id"', { table: 'subject = "customer.id"' }],
  ['$.console.provider_id names "order"', { table: 'provider_id = "order"' }],
  ['$.console.money.fields names "cent"', { table: money('["cent"]') }],
  ['$.console.money.currency_field', { table: money('["cents"]', 'currency_field = "iso"') }],
  ['$.console.money.currency is "UDS"', { table: money('["cents"]', 'currency = "UDS"') }],
  ['$.console.money.approval_above needs', { table: money('["fee"]', 'currency = "USD", approval_above = 1') }],
  ['$.console.money.approval_override', { table: money('["cents"]', 'currency = "USD", approval_override = false') }],
  ['$.name is "refund "', { name: 'refund ' }],
  ['$.console.mask names " card"', { table: 'mask = [" card"]' }],
  ['$.console.mask holds "cards[].number"', { table: 'mask = ["cards[].number"]' }],
  ['$.from_agent', { top: 'from_agent = true' }],
  ['$.identity does nothing', { effect: 'read', top: 'identity = ["order"]' }],
  ['$.declined does nothing', { effect: 'read', top: 'declined = ["no"]' }],
  ['$.on_crash does nothing', { effect: 'read', top: 'on_crash = "park"' }],
  ['$.on_repeat does nothing', { effect: 'idempotent', top: 'on_repeat = "hold"' }],
])('%s is a mistake', (start, parts) => {
  expect(mistakes(parts)).toEqual([expect.stringContaining(start)]);
});

test.each([
  ['an x- keyword', { input: 'x-ui = { maximun = 1 }' }],
  ['a field with any name', { input: 'properties.maximun = {}\nproperties.format = { default = { requird = 1 } }' }],
  ['annotations', { input: 'title = "a"\nexamples = []\ndeprecated = true\n"$comment" = "b"\n"$anchor" = "c"' }],
  ['known formats', { output: 'properties.at = { format = "date-time" }\nproperties.c = { format = "mcp-content" }' }],
  ['a field that is only required', { table: 'subject = "memo"' }],
  ['dotted paths', { top: 'identity = ["customer.id", "memo.line"]', table: 'summary = "{customer.id}"' }],
  ['a key in a link', { table: 'link = "https://bank.example/{idempotency_key}"' }],
  ['money in the output', { table: money('["cents", "fee"]', 'currency = "JPY", approval_above = 1') }],
  [
    'a field behind a reference',
    { input: 'allOf = [{ "$ref" = "#/$defs/a" }]\n"$defs".a.properties.sku = {}', table: 'subject = "sku"' },
  ],
])('%s is no mistake', (_, parts) => {
  expect(mistakes(parts)).toEqual([]);
});
