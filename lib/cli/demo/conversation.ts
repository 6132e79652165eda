/** A scripted agent's thread. It is recorded by the layer that every framework's adapter uses, which is quicker with none. */
import type { CurrentCall } from '@/lib/sdk';
import { Invoke } from '@/lib/sdk/thread/invoke';
import { callModel, type ReplyFormat } from '@/lib/sdk/thread/model-call';
import { callTool } from '@/lib/sdk/thread/tool-call';
import type { Place } from '@/lib/server/ledger/place';
import type { Stage } from './stage';

export interface Agent {
  name: string;
  system: string;
}

/** What an agent can do in a turn. */
export interface Turn {
  /** Says `words`, and calls a tool. A tool's error is thrown, as the model would hear it. */
  use<Result>(words: string, tool: string, input: object, body: (call: CurrentCall) => Result): Promise<Result>;
}

/** Gives the answer. It may be replayed, so it must leave nothing to chance. */
export type Script = (turn: Turn) => Promise<string>;

type Reply = ReturnType<ReplyFormat<unknown, never>['read']>;

const AS_IT_IS: ReplyFormat<Reply, never> = {
  read: (reply) => reply,
  ofText: (text) => ({ text, calls: [], usage: { input_tokens: 0, output_tokens: 0 } }),
  join: () => AS_IT_IS.ofText(''),
  split: () => [],
};

const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);

export class Conversation {
  #history: object[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly agent: Agent,
    readonly thread: string,
    private readonly channel: string,
  ) {}

  /** Gives the case that the turn stopped at, if it did. The same turn again then goes on from there. */
  async turn(question: string, script: Script, { isLast = false } = {}): Promise<Place | undefined> {
    const { stage, agent, thread, channel } = this;
    const { calendar, client } = stage;
    const invoke = new Invoke(thread, { client, name: agent.name, labels: { channel }, recordPrompts: true }, {});
    invoke.isNewMessage = true;
    const message = { role: 'user', content: question };
    const messages = [...this.#history, message];

    async function say(text: string, calls: Reply['calls'] = []): Promise<void> {
      const asked = messages.at(-1) === message ? question : '';
      const request = {
        model: 'scripted',
        system: agent.system,
        settings: {},
        messages,
        question: asked,
        signal: undefined,
      };
      await callModel(invoke, request, AS_IT_IS, async () => {
        const usage = { input_tokens: tokensIn([agent.system, messages]), output_tokens: tokensIn([text, calls]) };
        await calendar.pass(400 + 15 * usage.output_tokens, 2400);
        return { text, calls, usage };
      });
      messages.push({ role: 'assistant', content: text });
    }

    const use: Turn['use'] = async (words, name, input, body) => {
      const callId = `call_${messages.length}`;
      await say(words, [{ name, id: callId, input: JSON.stringify(input) }]);
      const result = await callTool(invoke, { name, input, callId }, async (call) => {
        await (call.effect === 'write' ? calendar.pass(450, 1100) : calendar.pass(60, 320));
        return body(call);
      }).catch((error: Error) => {
        messages.push({ role: 'tool', content: error.message });
        throw error;
      });
      messages.push({ role: 'tool', content: JSON.stringify(result) });
      return result;
    };

    try {
      const answer = await script({ use });
      await say(answer);
      this.#history = messages;
      if (isLast) await invoke.step((run) => run.finish(answer));
    } catch (error) {
      const { run, seq } = invoke.stop?.facts ?? {};
      if (!run || !seq) throw error;
      return { runId: run, seq };
    } finally {
      await invoke.finish();
    }
  }
}
