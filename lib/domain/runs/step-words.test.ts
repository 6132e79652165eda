import { expect, test } from 'vitest';
import { questionOf } from '@/lib/domain/log/event-wording';
import { failureOutput } from '@/lib/domain/log/events';
import { parseJson } from '@/lib/json/parse';
import { toJson } from '@/lib/json/print';
import { eventWords, stepWords, substanceOf } from './step-words';

const intent = (input) =>
  eventWords({ kind: 'ToolCallRequested', payload: { tool: 'pay', input: parseJson(input) } }, undefined);
const result = (output) => eventWords({ kind: 'ToolCallCompleted', payload: { output } }, undefined);
const reply = (response) => ({ kind: 'ModelCallCompleted', payload: { response: toJson(response) } });

test('a result keeps its digits and leaves out what only echoes the request', () => {
  const words = stepWords(
    intent('{"order":"A"}'),
    result(parseJson('{"order":"A","id":9007199254740993,"fee":2.10}')),
    true,
  );
  expect(words).toEqual({ title: 'Pay: A', text: 'id: 9007199254740993 · fee: 2.10' });
});

test('a failure reads as its message, and an MCP result as its text', () => {
  expect(result(failureOutput('Card\ndeclined')).facts).toEqual(['Card declined']);
  expect(result(toJson({ content: [{ type: 'text', text: 'Saved' }], isError: false })).facts).toEqual(['Saved']);
});

test('a reply is titled by the tools that it calls, or else by its words', () => {
  const blocks = [
    { type: 'text', text: 'One moment.' },
    { type: 'tool_use', name: 'pay', input: {} },
  ];
  expect(eventWords(reply({ content: blocks }), undefined)).toEqual({
    title: 'Model calls pay',
    facts: ['One moment.'],
  });
  expect(eventWords(reply({ data: { content: 'Paid.' } }), undefined).title).toBe('Paid.');
});

test('a line stays short and well formed however large its payload', () => {
  const { title } = eventWords(reply({ content: '💸'.repeat(500_000) }), undefined);
  expect(title).toBe(`${'💸'.repeat(79)}…`);
});

test('the question is the last thing that a person said, not a tool result sent in their role', () => {
  const messages = [
    { role: 'user', content: 'First' },
    { role: 'user', content: 'Second' },
    { role: 'user', content: [{ type: 'tool_result', content: 'ok' }] },
  ];
  expect(questionOf(toJson({ messages }))).toBe('First\n\nSecond');
});

test('replies that differ only in their ids have the same substance', () => {
  const withId = (id) =>
    substanceOf(reply({ data: { id, content: '', tool_calls: [{ id, name: 'pay', args: { n: 1 } }] } })).text;
  expect(withId('a')).toBe(withId('b'));
});
