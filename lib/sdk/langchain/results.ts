/**
 * LangChain's results to the log and back. The log holds the reply or the output, as Salvor's middleware records it,
 * and under `drydock` whatever else a replay needs to give the agent exactly what it had the first time.
 */
import {
  AIMessage,
  BaseMessage,
  coerceMessageLikeToMessage,
  mapStoredMessageToChatMessage,
  RemoveMessage,
  type StoredMessage,
  ToolMessage,
} from '@langchain/core/messages';
import { Command, isCommand } from '@langchain/langgraph';
import { LIMITS } from '@/lib/domain/limits';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { verbatim } from '@/lib/json/print';
import { plainText } from '@/lib/json/value';
import type { CallResult, Extra, Report } from '@/lib/sdk/calls';

/** With structured output, the model's node gives the reply and the messages that close it. */
export type ModelResult = AIMessage | Command | { structuredResponse: unknown; messages: BaseMessage[] };
export type ToolResult = ToolMessage | Command;

const REPLY_FIELDS = [
  'id',
  'name',
  'tool_calls',
  'invalid_tool_calls',
  'additional_kwargs',
  'response_metadata',
  'usage_metadata',
] as const;

interface Update {
  messages?: BaseMessage[];
}

const plain = <Value>(value: Value): Value => value && JSON.parse(JSON.stringify(value));
export const storeMessage = (message: BaseMessage): StoredMessage => plain(message.toDict());

/** LangChain stores a `RemoveMessage`, and cannot read it back. */
export function restoreMessage(stored: StoredMessage): BaseMessage {
  return stored.type === 'remove'
    ? new RemoveMessage({ id: stored.data.id as string })
    : mapStoredMessageToChatMessage(stored);
}

function updateOf(result: ModelResult | ToolResult): Update {
  if (BaseMessage.isInstance(result)) return { messages: [result] };
  const update = (isCommand(result) ? result.update : result) as Update | undefined;
  return { ...update, messages: update?.messages && [update.messages].flat().map(coerceMessageLikeToMessage) };
}

/** What surrounds `main` in a result that is more than one message. `main` stands in it as null. */
function wrapperOf(result: ModelResult | ToolResult, main: BaseMessage | undefined): Extra | undefined {
  if (BaseMessage.isInstance(result)) return undefined;
  const { messages, ...rest } = updateOf(result);
  const update = {
    ...plain(rest),
    messages: messages?.map((message) => (message === main ? null : storeMessage(message))),
  };
  return isCommand(result) ? { update, command: plain({ goto: result.goto, graph: result.graph }) } : { update };
}

function unwrap(main: BaseMessage, { update, command }: Extra): unknown {
  if (!update) return main;
  const { messages, ...rest } = update as { messages?: (StoredMessage | null)[] };
  const restored = {
    ...rest,
    ...(messages && { messages: messages.map((message) => (message ? restoreMessage(message) : main)) }),
  };
  return command ? new Command({ ...command, update: restored }) : restored;
}

const extraOf = ({ extra }: CallResult): Extra => (extra ? JSON.parse(extra.text) : {});

export function mark(message: BaseMessage | undefined, { marker }: CallResult): void {
  if (!message) return;
  message.response_metadata = { ...message.response_metadata, drydock: marker };
  message.lc_kwargs.response_metadata = message.response_metadata;
}

export function replyOf(result: ModelResult): AIMessage | undefined {
  return updateOf(result).messages?.find(AIMessage.isInstance);
}

export function reportReply(result: ModelResult): Report {
  const reply = replyOf(result);
  const { input_tokens = 0, output_tokens = 0 } = reply?.usage_metadata ?? {};
  // A streamed reply is a chunk, whose own stored form is not a message's.
  const data = {
    content: reply?.content ?? '',
    ...Object.fromEntries(REPLY_FIELDS.map((name) => [name, reply?.[name]])),
  };
  return {
    value: { type: 'ai', data: plain(data) },
    usage: { input_tokens, output_tokens },
    extra: wrapperOf(result, reply),
  };
}

/** A reply whose id the conversation already holds would replace that message, so it is given none. */
export function restoreReply(step: CallResult, history: readonly BaseMessage[]): ModelResult {
  const { data } = JSON.parse(step.json.text);
  const id = history.some((message) => message.id === data.id) ? undefined : data.id;
  return unwrap(new AIMessage({ ...data, id }), extraOf(step)) as ModelResult;
}

export function toolMessageOf(result: ToolResult): ToolMessage | undefined {
  return updateOf(result).messages?.findLast(ToolMessage.isInstance);
}

/** Text that is JSON is recorded as its value, for the schema and for people, and kept too if the value would print otherwise. */
function outputOf(content: ToolMessage['content']): { value: unknown; extra: Extra } {
  if (typeof content !== 'string') return { value: plain(content), extra: { blocks: true } };
  const value = content.isWellFormed() ? tryParseJson(content, LIMITS.jsonDepth - 1) : undefined;
  if (!value || value instanceof JsonError || value.type === 'string') return { value: content, extra: {} };
  return { value: verbatim(value.text), extra: { text: value.text === content ? undefined : content } };
}

export function reportOutput(result: ToolResult): Report {
  const message = toolMessageOf(result);
  const output = outputOf(message?.content ?? 'null');
  const extra = { ...output.extra, artifact: plain(message?.artifact), ...wrapperOf(result, message) };
  if (message?.status === 'error')
    return { failure: message.text, extra: { ...wrapperOf(result, message), told_model: true } };
  return { value: output.value, extra: Object.values(extra).some((part) => part !== undefined) ? extra : undefined };
}

/** Undefined for a failure that was thrown, and not told to the model. */
export function restoreOutput(step: CallResult, call: { name: string; id?: string }): ToolResult | undefined {
  const extra = extraOf(step);
  if (step.failure !== undefined && !extra.told_model) return undefined;
  const content = extra.text ?? step.failure ?? (extra.blocks ? JSON.parse(step.json.text) : plainText(step.json));
  const status = step.failure === undefined ? 'success' : 'error';
  return unwrap(
    new ToolMessage({ content, status, artifact: extra.artifact, name: call.name, tool_call_id: call.id ?? '' }),
    extra,
  ) as ToolResult;
}
