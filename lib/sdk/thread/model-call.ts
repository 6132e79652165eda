/** A thread's model calls, whole or streamed, for a framework whose replies are plain data. */
import { PassThrough } from 'node:stream';
import type { Usage } from '@/lib/domain/log/events';
import { clip } from '@/lib/json/clip';
import { fingerprint, sha256 } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { toJson } from '@/lib/json/print';
import type { CallResult, ModelCall, Report } from '@/lib/sdk/calls';
import { DrydockError } from '@/lib/sdk/errors';
import type { Invoke } from './invoke';

export const LONGEST_QUESTION = 500_000;

export interface ModelRequest {
  model: string | undefined;
  system: unknown;
  /** All else that decides the answer. It must hold no credential. */
  settings: object;
  /** The conversation, less its system messages. */
  messages: readonly unknown[];
  /** What the user has said since the last reply. */
  question: string;
  signal: AbortSignal | undefined;
}

/** How an adapter's replies are read and made. */
export interface ReplyFormat<Reply, Part> {
  /** What the console shows of a reply. A call's input is JSON text, as the model wrote it. */
  read(reply: Reply): { text: string; calls: { name: string; id: string; input: string }[]; usage: Usage };
  ofText(text: string): Reply;
  /** It throws if the stream did not end well. */
  join(parts: Part[]): Reply;
  split(reply: Reply): Promise<Iterable<Part> | AsyncIterable<Part>> | Iterable<Part>;
}

export const digestOfMessages = (messages: readonly unknown[]): string =>
  fingerprint(JSON.stringify(messages, (_, value) => (typeof value === 'bigint' ? String(value) : value)));

/** The text of the user's messages that end a conversation. Their content is a string, or parts that may have a `text`. */
export function saidSinceReply(messages: readonly object[]): string {
  const all = messages as readonly { role?: string; content?: string | { text?: string }[] }[];
  const said = all.slice(all.findLastIndex(({ role }) => role !== 'user') + 1);
  return said
    .flatMap(({ content = [] }) => (typeof content === 'string' ? content : content.flatMap(({ text }) => text ?? [])))
    .join('\n\n');
}

export function requireAnswered(run: string, { seq, failure }: CallResult): void {
  if (failure !== undefined)
    throw new DrydockError('model_failed', `The model call at seq ${seq} is recorded as failed: ${failure}`, {
      run,
      seq,
    });
}

function callOf(invoke: Invoke, { model, system, settings, messages, question, signal }: ModelRequest): ModelCall {
  const setup = JSON.stringify({ model, system, ...settings });
  const digest = digestOfMessages(messages);
  if (invoke.isNewMessage) invoke.digest ??= digest;
  return {
    hash: `sha256:${sha256(setup + digest)}`,
    body: () => ({ ...JSON.parse(setup), messages: JSON.parse(JSON.stringify(messages)) }),
    extra: { invoke: invoke.digest, model, question: clip(question, LONGEST_QUESTION) || undefined },
    signal,
  };
}

function reportOf<Reply>(reply: Reply, format: ReplyFormat<Reply, unknown>): Report {
  const { text, calls, usage } = format.read(reply);
  const tool_calls = calls.map(({ name, id, input }) => {
    const args = tryParseJson(input, 100);
    return { name, id, args: args instanceof JsonError ? toJson(input) : args };
  });
  return { value: { content: text, tool_calls, reply }, usage };
}

/** The reply: made by `generate`, given from the log, or the application's own while the thread waits for a person. */
export async function callModel<Reply, Part>(
  invoke: Invoke,
  request: ModelRequest,
  format: ReplyFormat<Reply, Part>,
  generate: () => PromiseLike<Reply>,
): Promise<Reply> {
  try {
    if (invoke.stop) throw invoke.stop;
    return await invoke.step(async (run) => {
      const step = await run.model(callOf(invoke, request), async () => reportOf(await generate(), format));
      requireAnswered(run.id, step);
      [invoke.digest, invoke.isNewMessage] = [undefined, false];
      return (step.value as { reply: Reply }).reply;
    });
  } catch (error) {
    const text = invoke.parkedReply(error);
    if (text === undefined) throw error;
    return format.ofText(text);
  }
}

/** Passes each part on as it comes, and ends once the reply is recorded. A reply that was not made now is streamed whole. */
export async function* streamModel<Reply, Part>(
  invoke: Invoke,
  request: ModelRequest,
  format: ReplyFormat<Reply, Part>,
  stream: () => PromiseLike<AsyncIterable<Part>> | AsyncIterable<Part>,
): AsyncGenerator<Part> {
  const live = new PassThrough({ objectMode: true });
  const parts: Part[] = [];
  const reply = callModel(invoke, request, format, async () => {
    for await (const part of await stream()) {
      parts.push(part);
      live.write(part);
    }
    return format.join(parts);
  });
  reply.catch(() => {}).finally(() => live.end());
  yield* live;
  const recorded = await reply;
  if (parts.length === 0) yield* await format.split(recorded);
}
