/** Where a step's input and output are in its events. Every path in the graph is relative to these. */
import { readReply } from '@/lib/domain/log/model-reply';
import { childPath } from '@/lib/json/path';
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';
import { type Part, walk } from './atoms';

export function inputIn(payload: Json | undefined): Json | undefined {
  const extra = member(payload, 'drydock');
  return (
    member(payload, 'input') ?? member(payload, 'request_body') ?? member(extra, 'input') ?? member(extra, 'question')
  );
}

/** A loop task's output is its whole effect, with what it wrote to the channel and passed on. */
export function outputIn(payload: Json | undefined): Json | undefined {
  return member(payload, 'output') ?? member(payload, 'response') ?? member(payload, 'drydock');
}

export const whole = (value: Json | undefined, path = '$'): Part[] => (value ? [[path, value]] : []);

export function valueAt(root: Json, wanted: string): Json | undefined {
  let found: Json | undefined;
  walk('$', root, (path, value) => {
    if (path === wanted) found = value;
    return !found && wanted.startsWith(path);
  });
  return found;
}

/** What a message says, without its role, its ids or its provider's metadata. */
export function saidIn(given: Json, root: string): Part[] {
  if (given.type !== 'object') return whole(given, root);
  const data = member(given, 'data');
  const [message, path] = data ? [data, `${root}.data`] : [given, root];
  const content = member(message, 'content');
  if (!content && !member(message, 'tool_calls')) return whole(message, path);
  const parts: Part[] = content?.type === 'array' ? [] : whole(content, `${path}.content`);
  for (const [at, block] of itemsOf(content).entries()) {
    const key = member(block, 'type') && ['text', 'input', 'content'].find((name) => member(block, name));
    const place = childPath(`${path}.content`, at);
    parts.push(key ? [`${place}.${key}`, member(block, key) as Json] : [place, block]);
  }
  for (const [at, call] of itemsOf(member(message, 'tool_calls')).entries())
    parts.push(...whole(member(call, 'args'), `${path}.tool_calls[${at}].args`));
  return parts;
}

export function isReply(message: Json): boolean {
  const role = stringOf(member(message, 'role') ?? member(message, 'type'));
  return role === 'ai' || role === 'assistant';
}

/** The results that a message carries back to the model, in LangChain's shape or in Anthropic's. */
export function resultsIn(message: Json, path: string): { id: string; content: Json | undefined; path: string }[] {
  const id = stringOf(member(message, 'tool_call_id'));
  const { content } = readReply(message);
  if (id !== undefined) return [{ id, content, path: `${path}.content` }];
  return itemsOf(content).flatMap((block, at) => {
    const used = stringOf(member(block, 'tool_use_id'));
    return used === undefined
      ? []
      : { id: used, content: member(block, 'content'), path: `${path}.content[${at}].content` };
  });
}
