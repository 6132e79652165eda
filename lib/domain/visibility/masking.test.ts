import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '@/lib/json/parse';
import { Mask, MaskedNames } from './masking';
import { SecretSet } from './secret-set';

const HERE = { project: 'shop', family: 'a' };
const NAMES = new MaskedNames(new Set(['email', 'card', 'name']));
const CARD = '4000056655665556';
const LETTER = `Dear all, ${'this is my whole story. '.repeat(20)}Yours`;

const secrets = new SecretSet();
for (const value of [
  'zoë@x.io',
  '4242',
  'abcd',
  'cdef',
  'nancy.smith',
  'Bo Li',
  "O'Brien & Co",
  CARD,
  '山田太郎',
  LETTER,
])
  secrets.add(value, HERE);
const maskIn = (scope = HERE, known = secrets) => new Mask(NAMES, { secrets: known, scope });
const envelope = (kind, payload) => parseJson(`{"seq":1,"event":{"kind":"${kind}","payload":${payload}}}`);

test.each([
  [
    'at any depth',
    '{"a":[{"card":{"n":1}}],"id":9007199254740993}',
    '{"a":[{"card":"[masked]"}],"id":9007199254740993}',
  ],
  ['inside JSON in a string', '"{\\"card\\": {\\"n\\": [12]}}"', '"{\\"card\\":\\"[masked]\\"}"'],
  ['under its name in another case', '[{"Email":"a"},"?EMAIL=b"]', '[{"Email":"[masked]"},"?EMAIL=[masked]"]'],
  ['behind a repeated key', '{"a":"zoë@x.io","a":1}', '{"a":1}'],
  ['as a key, in another case', '{"ZOË@X.IO":1}', '{"[masked]":1}'],
  ['as a whole number only', '[4242,"#4242","142420"]', '["[masked]","#[masked]","142420"]'],
  ['where two overlap', '"abcdef"', '"[masked]"'],
])('a value is hidden %s', (_, stored, shown) => {
  expect(maskIn().value(parseJson(stored)).text).toBe(shown);
});

test.each([
  ['to zo\\u00eb@x.io.', 'to [masked].'],
  ['to zo\\\\u00EB@x.io', 'to [masked]'],
  ['to zoe\u0308@x.io', 'to [masked]'],
  ['/c?e=zo%C3%AB%40x.io&n=1', '/c?e=[masked]&n=1'],
  ['?next=%3Fe%3Dzo%25C3%25AB%2540x.io', '?next=%3Fe%3D[masked]'],
  ['?q=Bo+Li%204242', '?q=[masked]%20[masked]'],
  ['<b>O&#39;Brien &amp; Co</b>', '<b>[masked]</b>'],
  ['4000 0566-5566 5556 12/30', '[masked] 12/30'],
  [`like '%${CARD}%'`, "like '%[masked]%'"],
  ['CORP\\nancy.smith', 'CORP\\[masked]'],
  ['nancy.\u200bsmith’s order', '[masked]’s order'],
  ['顧客は山田太郎です', '顧客は[masked]です'],
  [`> ${LETTER}!`, '> [masked]!'],
  ['metabolism, grab cd, 14242', 'metabolism, grab cd, 14242'],
])('the text %j shows as %j', (text, shown) => expect(maskIn().text(text)).toBe(shown));

test.each([
  [
    'Got {"card": {"number": "5555", "exp": [1, 2]}, "ok": 1}.',
    'Got {"card": "[masked]", "ok": 1}.',
    ['5555', '1', '2'],
  ],
  ['Got {\\"email\\": \\"a\\\\\\"b\\"} back', 'Got {\\"email\\": \\"[masked]\\"} back', ['a\\\\\\"b']],
  [`{'name': "D'Arcy", 'email': None}`, `{'name': '[masked]', 'email': None}`, ["D'Arcy"]],
  ["User(email='a@b.c', age=3)", 'User(email=[masked], age=3)', ['a@b.c']],
  ['/find?email=a%40b.c&filename=x', '/find?email=[masked]&filename=x', ['a%40b.c']],
  ['{"ok": 1, "card": {"number": "5555', '{"ok": 1, "card": "[masked]"', ['5555']],
  ['schema {"email": {"type": "string", "format": "email"}}', 'schema {"email": "[masked]"}', ['']],
])('the field in %j is hidden, and its values are noted', (text, shown, values) => {
  const hidden = [];
  expect(new Mask(NAMES).noting(hidden).text(text)).toBe(shown);
  expect(hidden.map(({ value }) => value)).toEqual(values);
});

test('a value is hidden in its whole project, but a short word or number only in its family', () => {
  const text = `abcd 4242 Bo Li ${CARD}`;
  expect(maskIn({ project: 'shop', family: 'b' }).text(text)).toBe('abcd 4242 [masked] [masked]');
  expect(maskIn({ project: 'bank', family: 'c' }).text(`${text} ${LETTER}`)).toBe(`${text} ${LETTER}`);
});

test('what was made before a value was known is stale if it has the value, or its start before a cut', () => {
  const stale = ['for nancy.smith', 'for nancy.s…', 'for nancy', 'for someone…'].map((title) =>
    maskIn().mayHide({ title }),
  );
  expect(stale).toEqual([true, true, false, false]);
});

test('any value is hidden however a program wraps it, and the words around it stay', () => {
  const known = new SecretSet();
  const wrap = fc.constantFrom(
    encodeURIComponent,
    (text) => JSON.stringify(text).slice(1, -1),
    (text) => text.toUpperCase(),
  );
  const value = fc.stringMatching(/^[a-z]{4}[a-z0-9 .@"'/+é中]{4,30}[a-z]$/u);
  const hides = (secret, first, second) => {
    known.add(secret, HERE);
    expect(maskIn(HERE, known).text(`<< ${second(first(secret))} >>`)).toBe('<< [masked] >>');
  };
  fc.assert(fc.property(value, wrap, fc.constantFrom(String), hides), { seed: 17, numRuns: 300 });
  fc.assert(fc.property(value, fc.constantFrom(encodeURIComponent), wrap, hides), { seed: 17, numRuns: 300 });
});

test('in a model’s reply, only a call’s arguments are fields', () => {
  const reply = envelope('ModelCallCompleted', '{"response":{"tool_calls":[{"name":"mail","args":{"name":"Zoë Q"}}]}}');
  expect(maskIn().secretsIn(reply)).toEqual([{ name: 'name', value: 'Zoë Q' }]);
  expect(maskIn().envelope(reply).text).toContain('{"name":"mail","args":{"name":"[masked]"}}');
});

test('an event’s place in the run is never masked', () => {
  const stored = envelope('ToolCallRequested', '{"seq":4242,"tool":"abcd","input":{"n":2.10}}');
  expect(maskIn().envelope(stored)).toBe(stored);
});

test('a dotted path masks a field only under its parent: at any depth, through arrays, and in a string of JSON', () => {
  const hidden = [];
  const mask = new Mask(new MaskedNames(new Set(['payee.id', 'payer.id']))).noting(hidden);
  const shown = (value) => JSON.parse(mask.value(parseJson(JSON.stringify(value))).text);
  expect(shown({ id: 1, a: { payee: [{ id: 2 }] }, copayee: { id: 3 }, text: '{"payee":{"id":4}}' })).toEqual({
    id: 1,
    a: { payee: [{ id: '[masked]' }] },
    copayee: { id: 3 },
    text: '{"payee":{"id":"[masked]"}}',
  });
  expect(shown('[1, {"id": [2, 3]}]')).toBe('[1, {"id": [2, 3]}]');
  expect(hidden.map(({ name }) => name)).toEqual(['payee.id', 'payee.id']);
});
