/** An event in a few words, and the part of it that two paths are compared by. Every line is bounded, whatever the payload's size. */

import { type EventOf, failureOf, isCompletion, type RunEvent, resultOf } from '@/lib/domain/log/events';
import { contentText, readReply } from '@/lib/domain/log/model-reply';
import { humanize } from '@/lib/domain/text';
import { callWords } from '@/lib/domain/tools/call-words';
import type { ConsoleTable } from '@/lib/domain/tools/tool';
import { clip } from '@/lib/json/clip';
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';
import { flowWords } from './flow-words';

export interface EventWords {
  title?: string;
  /** Short facts, such as `status: paid`. */
  facts: string[];
  /** What the person had last said, if the prompt was recorded. */
  question?: string;
  /** It opens a workflow's phase or a loop's pass. */
  group?: true;
  /** A pass or a branch ended with an error. */
  failed?: true;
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

/** The last human message of a recorded prompt. */
export function questionOf(prompt: Json | undefined): string | undefined {
  const texts = itemsOf(member(prompt, 'messages'))
    .filter((message) => ['human', 'user'].includes(stringOf(member(message, 'role')) ?? ''))
    .map((message) => contentText(member(message, 'content')));
  return texts.findLast(Boolean);
}

/** What the person had last said before a model call: as the SDK noted it, or else from the prompt. */
export function askedIn({ payload }: EventOf<'ModelCallRequested'>): string | undefined {
  return stringOf(member(payload.drydock, 'question')) ?? questionOf(payload.request_body);
}

function factsOf(value: Json): string[] {
  if (value.type !== 'object') return value.type === 'null' ? [] : [short(plainText(value))];
  // An MCP result wraps its words in blocks.
  const content = member(value, 'content');
  const words = content?.type === 'array' && contentText(content);
  if (words) return [short(words)];
  return [...value.members].slice(0, FACTS).map(([key, item]) => `${short(key, 40)}: ${short(plainText(item), 60)}`);
}

function replyWords(response: Json): EventWords {
  const { text, toolCalls } = readReply(response);
  const names = short([...new Set(toolCalls.map(({ name }) => name))].join(', '));
  if (toolCalls.length > 0) return { title: `Model calls ${names}`, facts: text ? [short(text)] : [] };
  return text.trim() ? { title: short(text), facts: [] } : { title: 'Model replied', facts: factsOf(response) };
}

const fact = (text: string | undefined): string[] => (text ? [short(text)] : []);

export function eventWords(event: RunEvent, table: ConsoleTable | undefined): EventWords {
  const failure = isCompletion(event) ? failureOf(resultOf(event)) : undefined;
  if (failure !== undefined) return { facts: fact(failure) };
  const flow = flowWords(event);
  if (flow) {
    const { title, facts, value, ...marks } = flow;
    return { ...marks, title: short(title), facts: [...facts.flatMap(fact), ...(value ? factsOf(value) : [])] };
  }
  switch (event.kind) {
    case 'RunStarted':
    case 'GraphRunStarted':
      return { title: 'Run started', facts: factsOf(event.payload.input) };
    case 'ModelCallRequested':
      return { title: 'Model call', facts: [], question: fact(askedIn(event))[0] };
    case 'ModelCallCompleted':
      return replyWords(event.payload.response);
    case 'ToolCallRequested':
      return {
        title: callWords(event.payload.tool, event.payload.input, table).summary,
        facts: factsOf(event.payload.input),
      };
    case 'ToolCallCompleted':
      return { facts: factsOf(event.payload.output) };
    case 'RunCompleted':
      return { title: 'Run finished', facts: factsOf(event.payload.output) };
    case 'RunFailed':
      return { title: 'Run failed', facts: fact(event.payload.error) };
    case 'RunAbandoned':
      return { title: 'Run abandoned', facts: fact(event.payload.reason) };
    case 'Suspended':
      return { title: 'Suspended', facts: fact(event.payload.reason) };
    case 'Resumed':
      return { title: 'Resumed', facts: factsOf(event.payload.input) };
    case 'BudgetExceeded': {
      const { budget, observed } = event.payload;
      return { title: 'Budget exceeded', facts: fact(`${budget.kind}: ${observed.text} of ${budget.limit.text}`) };
    }
    case 'NodeEntered':
      return { title: short(`Node ${event.payload.node}`), facts: [] };
    case 'NodeExited':
      return { title: short(`Left ${event.payload.node}`), facts: [] };
    case 'NodeSkipped':
      return { title: short(`Skipped ${event.payload.node}`), facts: fact(event.payload.reason) };
    case 'BranchTaken':
      return { title: short(`Took the ${event.payload.case} branch`), facts: fact(event.payload.node) };
    case 'MapFannedOut': {
      const { items, node } = event.payload;
      // Once erased, the list is no longer there to count.
      const title = items.type === 'array' ? `Map over ${items.items.length} items` : 'Parallel branches';
      return { title, facts: fact(node) };
    }
    case 'MapIterationStarted':
    case 'MapIterationJoined':
    case 'FoldIterationStarted':
    case 'FoldIterationJoined': {
      const nth = `${event.kind.startsWith('Map') ? 'Item' : 'Pass'} ${event.payload.index + 1}`;
      return { title: event.kind.endsWith('Joined') ? `${nth} done` : nth, facts: fact(event.payload.node) };
    }
    case 'FoldConverged':
      return { title: `Fold settled on pass ${event.payload.winner_index + 1}`, facts: fact(event.payload.reason) };
    case 'NowObserved':
      return { title: 'Read the clock', facts: [] };
    case 'RandomObserved':
      return { title: 'Drew a random number', facts: [] };
    case 'Unknown':
      return { title: short(event.payload.kind), facts: factsOf(event.payload.value) };
    default:
      return { title: humanize(event.kind), facts: factsOf(toJson({ ...event.payload, drydock: undefined })) };
  }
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

/** What an event says, without the positions, keys and message ids that differ between any two calls. */
export function substanceOf(event: RunEvent): Json {
  switch (event.kind) {
    case 'ModelCallRequested':
      return toJson({ request_hash: event.payload.request_hash });
    case 'ModelCallCompleted': {
      const { content, toolCalls } = readReply(event.payload.response);
      if (content === undefined) return event.payload.response;
      return toJson({ text: contentText(content), tool_calls: toolCalls.map(({ name, args }) => ({ name, args })) });
    }
    case 'ToolCallRequested':
      return toJson({ tool: event.payload.tool, input: event.payload.input });
    case 'ToolCallCompleted':
      return event.payload.output;
    default:
      return toJson({ kind: event.kind, ...event.payload });
  }
}
