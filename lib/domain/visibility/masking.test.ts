import { expect, test } from 'vitest';
import { parseJson } from '@/lib/json/parse';
import { Mask } from './masking';

function maskOf(...values) {
  const mask = new Mask(new Set(['email', 'card', 'name']));
  for (const value of values) mask.learn(value);
  return mask;
}
const envelope = (kind, payload) => parseJson(`{"seq":1,"event":{"kind":"${kind}","payload":${payload}}}`);

test.each([
  [
    'at any depth',
    '{"a":[{"card":{"n":1}}],"id":9007199254740993}',
    '{"a":[{"card":"[masked]"}],"id":9007199254740993}',
  ],
  ['inside JSON in a string', '"{\\"card\\": 12}"', '"{\\"card\\": \\"[masked]\\"}"'],
  ['behind a repeated key', '{"a":"zoë@x.io","a":1}', '{"a":1}'],
  ['as a key, in another case', '{"ZOË@X.IO":1}', '{"[masked]":1}'],
  ['as another program escaped it', '"to zo\\\\u00eb@x.io."', '"to [masked]."'],
  ['as a whole number only', '[4242,"#4242","142420"]', '["[masked]","#[masked]","142420"]'],
  ['where two overlap', '"abcdef"', '"[masked]"'],
])('a value is hidden %s', (_, stored, shown) => {
  expect(maskOf('zoë@x.io', '4242', 'abcd', 'cdef').value(parseJson(stored)).text).toBe(shown);
});

test('in a model’s reply, only a call’s arguments are fields', () => {
  const reply = envelope('ModelCallCompleted', '{"response":{"tool_calls":[{"name":"mail","args":{"name":"Zoë Q"}}]}}');
  expect(maskOf().secretsIn(reply)).toEqual(['Zoë Q']);
  expect(maskOf().envelope(reply).text).toContain('{"name":"mail","args":{"name":"[masked]"}}');
});

test('an event’s place in the run is never masked', () => {
  const stored = envelope('ToolCallRequested', '{"seq":4242,"tool":"mail","input":{"n":2.10}}');
  expect(maskOf('mail', '4242').envelope(stored)).toBe(stored);
});

test('a dotted path masks a field only under its parent: at any depth, through arrays, and in a string of JSON', () => {
  const mask = new Mask(new Set(['payee.id', 'payer.id']));
  const shown = (value) => JSON.parse(mask.value(parseJson(JSON.stringify(value))).text);
  expect(shown({ id: 1, a: { payee: [{ id: 2 }] }, copayee: { id: 3 }, text: '{"payee":{"id":4}}' })).toEqual({
    id: 1,
    a: { payee: [{ id: '[masked]' }] },
    copayee: { id: 3 },
    text: '{"payee":{"id":"[masked]"}}',
  });
  expect(shown('[1, {"id": [2, 3]}]')).toBe('[1, {"id": [2, 3]}]');
  expect([...mask.namesHeld]).toEqual(['payee.id']);
});
