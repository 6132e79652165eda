/** An event in a few words, and the part of it that two paths are compared by. Every line is bounded, whatever the payload's size. */

import { flowWords, kindRule } from '@/lib/domain/log/event-kinds';
import type { Wording } from '@/lib/domain/log/event-wording';
import { failureOf, isCompletion, type RunEvent, resultOf } from '@/lib/domain/log/events';
import { contentText, readReply } from '@/lib/domain/log/model-reply';
import { callWords } from '@/lib/domain/tools/call-words';
import type { ConsoleTable } from '@/lib/domain/tools/tool';
import { clip } from '@/lib/json/clip';
import { toJson } from '@/lib/json/print';
import { type Json, member, plainText } from '@/lib/json/value';

export interface EventWords extends Omit<Wording, 'value'> {
  /** Short facts, such as `status: paid`. */
  facts: string[];
  /** What a tool call has at stake, as people read it. */
  money?: string;
}

const LINE = 160;
const FACTS = 8;

/** One line. The first cut spares the search a huge text. */
function short(text: string, length = LINE): string {
  return clip(
    clip(text, 4 * length)
      .replace(/[ \t\r\n]+/g, ' ')
      .trim(),
    length,
  );
}

function factsOf(value: Json): string[] {
  if (value.type !== 'object') return value.type === 'null' ? [] : [short(plainText(value))];
  // An MCP result wraps its words in blocks.
  const content = member(value, 'content');
  const words = content?.type === 'array' && contentText(content);
  if (words) return [short(words)];
  return [...value.members].slice(0, FACTS).map(([key, item]) => `${short(key, 40)}: ${short(plainText(item), 60)}`);
}

const fact = (text: string | undefined): string[] => (text ? [short(text)] : []);

export function eventWords(event: RunEvent, table: ConsoleTable | undefined): EventWords {
  const failure = isCompletion(event) ? failureOf(resultOf(event)) : undefined;
  if (failure !== undefined) return { facts: fact(failure) };
  const {
    title,
    facts = [],
    value,
    question,
    ...marks
  } = flowWords(event) ?? kindRule(event.kind).words(event.payload);
  const call = event.kind === 'ToolCallRequested' && callWords(event.payload.tool, event.payload.input, table);
  return {
    ...marks,
    title: call ? call.summary : title && short(title),
    money: call ? call.money?.text : undefined,
    facts: [...facts.flatMap(fact), ...(value ? factsOf(value) : [])],
    question: fact(question)[0],
  };
}

/** A step's line. A result leaves out the facts that only echo its request. */
export function stepWords(
  first: EventWords,
  result: EventWords | undefined,
  isCall: boolean,
): { title: string; text: string } {
  const facts = isCall ? (result?.facts ?? []).filter((item) => !first.facts.includes(item)) : first.facts;
  return { title: result?.title ?? first.title ?? '', text: clip(facts.join(' · '), LINE) };
}

/** What no two runs share, however alike: ids that they made up, readings of the clock or the dice, and who called. */
const INCIDENTAL = new Set(['child_run', 'wake_at', 'now', 'caller', 'elapsed_ms', 'span']);

const essential = (members: Iterable<[string, unknown]>): Map<string, unknown> =>
  new Map([...members].filter(([key, value]) => value !== undefined && !INCIDENTAL.has(key)));

function eventSubstance({ kind, payload: { drydock, ...payload } }: RunEvent): Json {
  const noted = essential(drydock?.type === 'object' ? drydock.members : []);
  const fields = essential(kind === 'RandomObserved' ? [] : Object.entries(payload));
  return toJson({ kind, ...Object.fromEntries(fields), drydock: noted.size > 0 ? noted : undefined });
}

/** What an event says, without the positions, keys and message ids that differ between any two calls. */
export function substanceOf(event: RunEvent): Json {
  if (event.kind === 'ModelCallRequested') return toJson({ request_hash: event.payload.request_hash });
  if (event.kind === 'ToolCallRequested') return toJson({ tool: event.payload.tool, input: event.payload.input });
  if (!isCompletion(event)) return eventSubstance(event);
  if (event.kind === 'ToolCallCompleted') return event.payload.output;
  const { content, toolCalls } = readReply(event.payload.response);
  if (content === undefined) return event.payload.response;
  return toJson({ text: contentText(content), tool_calls: toolCalls.map(({ name, args }) => ({ name, args })) });
}
