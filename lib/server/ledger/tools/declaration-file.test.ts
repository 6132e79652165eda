import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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
  ['title = "Amount"', 'maximun = 5', '$.output_schema.properties.cents.maximun'],
  ['subject = "order"', 'on_crash = "park"', '$.console.on_crash'],
  ['properties.status = { enum = ["succeeded"] }', 'properties.on_crash = "park"', 'properties/on_crash'],
  ['name = "pay"', 'name = pay', 'name = pay'],
])('%s as %s is refused, naming the file and %s', (from, to, cause) => {
  expect(() => load(GOOD.replace(from, to))).toThrow(cause);
  expect(() => load(GOOD.replace(from, to))).toThrow('tool.toml');
});

function folderOf(files) {
  const folder = scratchDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}
const namesIn = (...paths) => readDeclarations(paths).map(({ name }) => name);

test('subfolders are read, other files are left alone, and a file that is given twice counts once', () => {
  const folder = folderOf({ 'bank/eu/pay.toml': GOOD, 'README.md': `Like this:\n${GOOD}`, '.pay.toml.swp': GOOD });
  symlinkSync(folder, join(folder, 'bank', 'ring'));
  expect(namesIn(folder, join(folder, 'bank/eu/pay.toml'))).toEqual(['pay']);
});

test('a Kubernetes ConfigMap mount gives each file once', () => {
  const folder = folderOf({ '..2027_01/pay.toml': GOOD, '..2027_01/more/post.toml': PAYMENT_TOOLS['post.toml'] });
  symlinkSync('..2027_01', join(folder, '..data'));
  for (const name of ['pay.toml', 'more']) symlinkSync(`..data/${name}`, join(folder, name));
  expect(namesIn(folder)).toEqual(['post', 'pay']);
});

test.each(['pay.toml.txt', 'old/pay.TOML~', 'pay.tml', 'pay'])('a declaration in %s is refused', (name) => {
  expect(() => namesIn(folderOf({ 'post.toml': PAYMENT_TOOLS['post.toml'], [name]: GOOD }))).toThrow(`${name} looks`);
});

test('two files with one name, in any case, are both named', () => {
  const folder = folderOf({ 'a.toml': GOOD, 'b.toml': GOOD.replace('"pay"', '"Pay"') });
  expect(() => namesIn(folder)).toThrow(/b\.toml: \$\.name is "Pay", and .*a\.toml declares "pay"/);
});
