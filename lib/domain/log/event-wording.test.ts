import { expect, test } from 'vitest';
import { toJson } from '@/lib/json/print';
import { questionOf, replyWords } from './event-wording';
import { replyProse } from './model-reply';

test('a question is every message that the person last sent in a row', () => {
  const said = ['human:old', 'ai:Done.', 'human:It broke.', 'user:Refund it.', 'ai:', 'tool:ok'].map((line) =>
    line.split(':'),
  );
  expect(questionOf(toJson({ messages: said.map(([role, content]) => ({ role, content })) }))).toBe(
    'It broke.\n\nRefund it.',
  );
});

test('a reply’s blocks join into its sentences, and a line of it has no Markdown', () => {
  const text = (...parts) => parts.map((part) => ({ type: 'text', text: part }));
  const reply = toJson({
    content: [...text('We refund ', '**within 30 days**', '.'), { type: 'thinking' }, ...text('Anything else?')],
  });
  expect(replyProse(reply)).toBe('We refund **within 30 days**.\n\nAnything else?');
  expect(replyWords(reply).title).toBe('We refund within 30 days.\n\nAnything else?');
});
