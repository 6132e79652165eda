/** The wording of the events that take more than a line to tell. Nothing here is cut to length yet. */
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';
import type { EventOf } from './events';
import { contentText, readReply, replyProse } from './model-reply';

export interface Wording {
  title?: string;
  facts?: (string | undefined)[];
  /** Data whose members are further facts. */
  value?: Json;
  /** What the person had last said, if the prompt was recorded. */
  question?: string;
  /** It opens a workflow's phase or a loop's pass. */
  group?: true;
  /** A pass, a branch or a run ended with an error. */
  failed?: true;
  /** It starts this run, as one of its branches. */
  child?: string;
}

/** The last messages that the person sent in a row, in a recorded prompt. */
export function questionOf(prompt: Json | undefined): string | undefined {
  const texts = itemsOf(member(prompt, 'messages')).map((message) =>
    ['human', 'user'].includes(stringOf(member(message, 'role')) ?? '') ? contentText(member(message, 'content')) : '',
  );
  const end = texts.findLastIndex(Boolean) + 1;
  return texts.slice(texts.slice(0, end).lastIndexOf('') + 1, end).join('\n\n') || undefined;
}

/** What the person had last said before a model call: as the SDK noted it, or else from the prompt. */
export function askedIn(payload: EventOf<'ModelCallRequested'>['payload']): string | undefined {
  return stringOf(member(payload.drydock, 'question')) ?? questionOf(payload.request_body);
}

/** A line has no use for Markdown's headings, bold or code. */
const withoutMarkdown = (text: string): string => text.replace(/^#{1,6} |\*\*(?=\S)|(?<=\S)\*\*|`/gm, '');

/** An output that is text is worded as a reply is. */
export function outputWords(output: Json): Pick<Wording, 'facts' | 'value'> {
  const text = stringOf(output);
  return text === undefined ? { value: output } : { facts: [withoutMarkdown(text)] };
}

export function replyWords(response: Json): Wording {
  const { toolCalls } = readReply(response);
  const text = withoutMarkdown(replyProse(response));
  const names = [...new Set(toolCalls.map(({ name }) => name))].join(', ');
  if (toolCalls.length > 0) return { title: `Model calls ${names}`, facts: [text] };
  return text.trim() ? { title: text } : { title: 'Model replied', value: response };
}

export function spanWords(node: string, note: Json): Wording | undefined {
  const text = (key: string): string | undefined => member(note, key)?.text;
  switch (stringOf(member(note, 'kind'))) {
    case 'phase':
      return { title: `Phase: ${node}`, group: true };
    case 'script':
      return { title: 'Script written by a model', facts: [stringOf(member(note, 'digest'))], group: true };
    case 'task': {
      const [most, retry] = [text('max_cycles'), text('retry')];
      const title = `${node}, cycle ${text('cycle')}${most ? ` of ${most}` : ''}`;
      return { title, facts: [retry && `retry ${retry}`], value: member(note, 'input'), group: true };
    }
    default:
      return undefined;
  }
}

export function endWords(name: string, note: Json): Wording {
  const error = member(note, 'error', 'message');
  if (error) return { title: name, facts: [plainText(error)], failed: true };
  const stopped = stringOf(member(note, 'terminated') ?? member(note, 'canceled'));
  const next = itemsOf(member(note, 'jumps')).map((jump) => stringOf(member(jump, 'task')));
  return {
    title: `${name} done`,
    facts: [
      member(note, 'replaced') && 'result replaced by a person',
      stopped !== undefined ? `ends the loop: ${stopped}` : undefined,
      next.length > 0 ? `next: ${next.join(', ')}` : undefined,
    ],
    value: member(note, 'output'),
  };
}
