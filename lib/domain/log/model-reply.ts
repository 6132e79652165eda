/** Reads a recorded model response, whether LangChain's stored message or Anthropic's. Every field is optional. */
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';

export interface RequestedCall {
  name: string;
  args: Json | undefined;
  id: string | undefined;
}

export interface ModelReply {
  content: Json | undefined;
  text: string;
  toolCalls: RequestedCall[];
}

/** The text of a message's `content`: a string, or a list of blocks. */
export function contentText(content: Json | undefined): string {
  const blocks = itemsOf(content).map((block) => stringOf(block) ?? stringOf(member(block, 'text')) ?? '');
  return stringOf(content) ?? blocks.filter(Boolean).join('\n');
}

export function readReply(response: Json): ModelReply {
  const message = member(response, 'data') ?? response;
  const content = response.type === 'string' ? response : member(message, 'content');
  const listed = itemsOf(member(message, 'tool_calls'));
  const blocks = itemsOf(content).filter((block) => stringOf(member(block, 'type')) === 'tool_use');
  const toolCalls = (listed.length > 0 ? listed : blocks).map((call) => ({
    name: stringOf(member(call, 'name')) ?? '',
    args: member(call, 'args') ?? member(call, 'input'),
    id: stringOf(member(call, 'id')),
  }));
  return { content, text: contentText(content), toolCalls };
}

/** A reply as its reader saw it. A provider splits a sentence into blocks wherever it cites something. */
export function replyProse(response: Json): string {
  const { content, text } = readReply(response);
  if (content?.type !== 'array') return text;
  const pieces = content.items.map((block) => stringOf(block) ?? stringOf(member(block, 'text')));
  const apart = (at: number): boolean =>
    pieces[at - 1] === undefined || (/[.!?]$/.test(pieces[at - 1] ?? '') && /^\p{Lu}/u.test(pieces[at] ?? ''));
  return pieces
    .map((piece, at) => (piece === undefined ? '' : (apart(at) ? '\n\n' : '') + piece))
    .join('')
    .trim();
}
