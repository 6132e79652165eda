/** Keeps what an invoke was given, and invokes a thread again with it. */
import type { BaseMessage, StoredMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import { type BaseCheckpointSaver, Command } from '@langchain/langgraph';
import type { Extra } from '@/lib/sdk/calls';
import type { Client } from '@/lib/sdk/client';
import { dataIn, nothingKept, unfinishedInvoke } from '@/lib/sdk/thread/given';
import { checkpointerIn, digestOfAsked, pendingAt, resumeOf } from './interrupts';
import { restoreMessage, storeMessage } from './results';

type Config = RunnableConfig & { context?: unknown };

interface Given {
  state?: Extra;
  messages: StoredMessage[];
  digest: string;
  configurable?: Extra;
  context?: Extra;
}

interface Agent<Result> {
  checkpointer?: BaseCheckpointSaver | boolean;
  getState(config: RunnableConfig): unknown;
  invoke(input: never, config: never): Promise<Result>;
}

/** LangGraph adds these to `configurable` for each node. */
const LANGGRAPH_OWN = /^(__|checkpoint_|thread_id$)/;

/** In `configurable`: the digest of the invoke that is being made again, which its messages alone may not give. */
export const FIRST_DIGEST = '__drydock_digest';

export function givenOf({ messages, ...state }: { messages: BaseMessage[] }, config: Config, digest: string): Given {
  const { configurable = {}, context } = config;
  const own = Object.entries(configurable).filter(([name]) => !LANGGRAPH_OWN.test(name));
  // What comes up to the last reply is the checkpointer's, and the application did not pass it.
  const passed = checkpointerIn(config)
    ? messages.slice(messages.findLastIndex(({ type }) => type === 'ai') + 1)
    : messages;
  return {
    state: dataIn(state),
    messages: passed.map(storeMessage),
    digest,
    configurable: dataIn(Object.fromEntries(own)),
    context: dataIn(context),
  };
}

async function hasWorkLeft(agent: Agent<unknown>, thread_id: string): Promise<boolean> {
  return ((await agent.getState({ configurable: { thread_id } })) as { tasks: unknown[] }).tasks.length > 0;
}

/**
 * Goes on with a thread's unanswered invoke, with a person's answer if it was interrupted. `config` adds whatever could not
 * be kept, such as a connection in its `context`.
 */
export async function invokeAgain<Result>(
  agent: Agent<Result>,
  thread: string,
  { client, ...config }: Config & { client?: Client } = {},
): Promise<Result> {
  const { given, place, answer } = await unfinishedInvoke<Given>(thread, client);
  const invoke = (input: unknown, checkpoint_id?: string): Promise<Result> => {
    const configurable = {
      ...given?.configurable,
      ...config.configurable,
      thread_id: thread,
      [FIRST_DIGEST]: given?.digest,
    };
    const context = given?.context ? { ...given.context, ...(config.context as object) } : config.context;
    const whole = {
      ...config,
      context,
      configurable: checkpoint_id ? { ...configurable, checkpoint_id } : configurable,
    };
    return agent.invoke(input as never, whole as never);
  };

  const saver = typeof agent.checkpointer === 'object' ? agent.checkpointer : undefined;
  const latest = saver && (await pendingAt(saver, thread));
  // A message that came while the thread was parked has moved the checkpoint on, so it is taken back.
  const stoppedAt = typeof place.checkpoint === 'string' ? place.checkpoint : latest?.checkpoint;
  const earlier = stoppedAt === latest?.checkpoint ? undefined : stoppedAt;
  const saved = earlier ? saver && (await pendingAt(saver, thread, earlier)) : latest;
  if (saved && answer && place.asked === digestOfAsked(saved.interrupts))
    return invoke(new Command({ resume: resumeOf(saved.interrupts, answer.value) }), earlier);
  if (earlier ? saved : saved && (await hasWorkLeft(agent, thread))) return invoke(null, earlier);
  if (!given) throw nothingKept(thread);
  return invoke({ ...given.state, messages: given.messages.map(restoreMessage) });
}
