/** `drydock/ai`: the Vercel AI SDK's `generateText` and `streamText`, made durable for one thread. */
import { generateText, type ModelMessage, type StepResult, streamText, type ToolSet } from 'ai';
import { approvalQuestion, approvalsIn } from '@/lib/sdk/thread/approvals';
import { dataIn, nothingKept, unfinishedInvoke } from '@/lib/sdk/thread/given';
import { Invoke, threadHere } from '@/lib/sdk/thread/invoke';
import { digestOfMessages } from '@/lib/sdk/thread/model-call';
import type { ThreadOptions } from '@/lib/sdk/thread/options';
import { durableOptions, type Options } from './durable-options';

export { currentToolCall } from '@/lib/sdk/calls';
export { drydockError } from '@/lib/sdk/errors';
export { Declined } from '@/lib/sdk/outcome';
export { runIdForThread } from '@/lib/sdk/run-names';
export { finishThread } from '@/lib/sdk/threads';
export type { ThreadOptions };

type WithoutPrompt = Omit<Options, 'prompt' | 'messages'>;

export interface AiThread {
  generateText: typeof generateText;
  streamText: typeof streamText;
  /** Goes on with the thread's unanswered invoke. Give it the same options, less the prompt and the messages. */
  invokeAgain(options: WithoutPrompt): ReturnType<typeof generateText>;
}

type Given = Pick<Options, 'runtimeContext' | 'toolsContext'> & { messages: ModelMessage[] };
type Ending = { content: StepResult<ToolSet>['content']; responseMessages: ModelMessage[] };

function messagesOf({ prompt, messages = [] }: Options): ModelMessage[] {
  return typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : (prompt ?? messages);
}

function givenOf(options: Options, messages: ModelMessage[]): Given {
  return {
    messages,
    runtimeContext: dataIn(options.runtimeContext),
    toolsContext: dataIn(options.toolsContext),
  } as Given;
}

/** The ids of the calls that the last reply asked for. They are the same however often one approval is sent. */
function callIdsOf(messages: readonly ModelMessage[]): string[] {
  const { content = '' } = messages.findLast(({ role }) => role === 'assistant') ?? {};
  return typeof content === 'string'
    ? []
    : content.flatMap((part) => (part.type === 'tool-call' ? part.toolCallId : []));
}

function begin(thread: string, own: ThreadOptions, options: Options): Invoke {
  const invoke = new Invoke(threadHere(thread), own, { kind: 'ai' });
  const messages = messagesOf(options);
  invoke.isNewMessage = messages.at(-1)?.role !== 'tool';
  if (!invoke.isNewMessage)
    invoke.digest = digestOfMessages([messages.filter(({ role }) => role === 'user'), callIdsOf(messages)]);
  invoke.keep(() => givenOf(options, messages));
  return invoke;
}

function end(invoke: Invoke, options: Options, { content, responseMessages }: Ending): Promise<void> {
  const answered = content.flatMap((part) => (part.type === 'tool-approval-response' ? part.approvalId : []));
  const pending = content.flatMap((part) =>
    part.type === 'tool-approval-request' && !answered.includes(part.approvalId) ? part : [],
  );
  if (pending.length === 0 || invoke.stop) return invoke.finish();
  invoke.keep(() => givenOf(options, [...messagesOf(options), ...responseMessages]));
  const calls = pending.map(({ toolCall }) => ({ name: toolCall.toolName, input: toolCall.input }));
  return invoke.end(approvalQuestion(calls, { approvals: pending.map(({ approvalId }) => approvalId) }));
}

export function drydockThread(thread: string, own: ThreadOptions = {}): AiThread {
  async function generate(options: Options): ReturnType<typeof generateText> {
    const invoke = begin(thread, own, options);
    const result = await generateText(durableOptions(invoke, options)).catch(async (error) => {
      await invoke.end();
      throw error;
    });
    await end(invoke, options, result);
    return result;
  }

  function stream(options: Parameters<typeof streamText>[0]): ReturnType<typeof streamText> {
    const invoke = begin(thread, own, options as Options);
    const onEnd = options.onEnd ?? options.onFinish;
    return streamText({
      ...(durableOptions(invoke, options as Options) as typeof options),
      async onEnd(event) {
        await end(invoke, options as Options, event);
        await onEnd?.(event);
      },
    });
  }

  async function invokeAgain(options: WithoutPrompt): ReturnType<typeof generateText> {
    const { given, place, answer } = await unfinishedInvoke<Given>(thread, own.client);
    if (!given) throw nothingKept(thread);
    const ids = answer ? (place.approvals as string[]) : [];
    const content = approvalsIn(answer?.value, ids.length).map(({ approved, message }, at) => ({
      type: 'tool-approval-response' as const,
      approvalId: ids[at] as string,
      approved,
      reason: message,
    }));
    const messages = answer ? [...given.messages, { role: 'tool' as const, content }] : given.messages;
    return generate({ ...given, ...options, messages } as Options);
  }

  return { generateText: generate as typeof generateText, streamText: stream as typeof streamText, invokeAgain };
}
