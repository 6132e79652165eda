import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PAYMENT_TOOLS } from '@/test/payments';
import { scratchDir } from '@/test/store';
import { readDeclarations } from './declaration-file';

const GOOD = PAYMENT_TOOLS['pay.toml'];

function load(text) {
  const file = join(scratchDir(), 'tool.toml');
  writeFileSync(file, text);
  return readDeclarations([file])[0];
}

test('a BOM, CRLF and blank lines change nothing', () => {
  expect(load(`\ufeff\r\n${GOOD.replaceAll('\n', '\r\n\r\n')}`).version).toBe(load(GOOD).version);
});

test('numbers keep their kind and their digits', () => {
  const { input_schema } = load('name = "a"\neffect = "read"\ninput_schema = { enum = [1, 1.0, 9007199254740993] }');
  expect(input_schema.text).toBe('{"enum":[1,1.0,9007199254740993]}');
});

test.each([
  ['effect = "write"', 'effect = "writes"', '$.effect'],
  ['trust_completion', 'trust_completon', '$.trust_completon is not a known key'],
  ['trust_completion = true', 'trust_completion = "yes"', '$.trust_completion must be of type boolean'],
  ['require_equal = ["order"', 'require_equal = ["ordre"', '"ordre", which input_schema must require'],
  ['require_equal', 'idempotency_key = ["run"]\nrequire_equal', 'a field named "run"'],
  ['type = "string"', 'type = "text"', 'output_schema is not a JSON Schema'],
  ['https://bank.example', 'javascript:alert(1)//', '$.console.link'],
  ['unit = "minor", ', '', '$.console.money.unit'],
  ['name = "pay"', 'name = pay', 'name = pay'],
])('%s as %s is refused, naming the file and %s', (from, to, cause) => {
  expect(() => load(GOOD.replace(from, to))).toThrow(cause);
  expect(() => load(GOOD.replace(from, to))).toThrow('tool.toml');
});
