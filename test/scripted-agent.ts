/**
 * An agent with a scripted model that records itself over `/v1` as Salvor's stock LangChain middleware does. Each
 * invoke starts its cursor at 1, replays while the log matches, and otherwise jumps to the log's end.
 * It sends no heartbeats, and its payloads are ordinary JavaScript values.
 */
import { createHash } from 'node:crypto';
import { ask } from '@/lib/cli/remote';
import { LANGCHAIN_AGENT } from '@/lib/domain/log/events';
import { canonicalJson } from '@/lib/json/canonical';
import { toJson } from '@/lib/json/print';
import type { Remote } from '@/lib/sdk/http';
import { runIdForThread } from '@/lib/sdk/run-names';

export type Input = Record<string, unknown>;

export interface ToolCall {
  name: string;
  args: Input;
  id: string;
}

export interface Message {
  role: 'human' | 'ai' | 'tool';
  content: unknown;
  name?: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

/** Text ends the invoke. */
export type Reply = string | { tool: string; input: Input; say?: string };

export interface ScriptedAgent {
  system?: string;
  /** Rewrites what the model is sent, as another middleware might. */
  beforeModel?(messages: Message[]): Message[];
  model(messages: Message[]): Reply | Promise<Reply>;
  tools: Record<string, (input: Input, idempotencyKey: string) => unknown>;
  /** True unless set. */
  recordPrompts?: boolean;
}

/** Thrown by a model or a tool, it stands for the process dying: nothing more is sent, not even the release. */
export class Crash extends Error {}

export interface Outcome {
  run: string;
  /** `parked`: the log ends in a call that this client may not close. */
  ended: 'answered' | 'parked' | 'crashed';
  markers: ('replayed' | 'live' | 'forked')[];
  /** The conversation so far, to pass to the next turn. */
  messages: Message[];
}

interface Recorded {
  event: { kind: string; payload: { request_hash?: string; tool?: string; input?: unknown } };
}

interface Declared {
  name: string;
  effect: string;
  trust_completion: boolean;
  input_schema: unknown;
}

interface Answers {
  settled: boolean;
  idempotency_key: string;
  output: unknown;
  response: { data: { content: string; tool_calls: ToolCall[] } };
}

class Parked extends Error {}

const canonical = (value: unknown): string => canonicalJson(toJson(value));
const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const hashOf = (value: unknown): string => `sha256:${sha256(canonical(value))}`;
const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);

interface Drive {
  run: string;
  log: Recorded[];
  post(route: string, body?: unknown): Promise<Answers>;
}

async function open(remote: Remote, thread: string, recordPrompts: boolean): Promise<Drive> {
  const run = runIdForThread(thread);
  const opening = JSON.stringify({ run_id: run, record_prompts: recordPrompts });
  const { drive_token, log } = JSON.parse(await ask(remote, '/v1/client-runs', opening));
  const post: Drive['post'] = async (route, body = {}) =>
    JSON.parse(
      await ask(remote, `/v1/client-runs/${run}/${route}`, JSON.stringify(body), { 'x-drive-token': drive_token }),
    );
  const append = (seq: number, kind: string, payload: unknown): Promise<unknown> =>
    post('events', {
      events: [{ run_id: run, seq, schema_version: 1, recorded_at: '1970-01-01T00:00:00Z', event: { kind, payload } }],
    });
  if (log.length === 0) {
    await append(0, 'RunStarted', { agent_def_hash: LANGCHAIN_AGENT, input: { thread_id: thread } });
  }
  return { run, log, post };
}

/** One invoke of a thread: `question` is the person's words, after any `history`. */
export async function invoke(
  remote: Remote,
  agent: ScriptedAgent,
  thread: string,
  question: string,
  history: Message[] = [],
): Promise<Outcome> {
  const { recordPrompts = true } = agent;
  const declared: Declared[] = JSON.parse(await ask(remote, '/v1/client-tools')).client_tools;
  const { run, log, post } = await open(remote, thread, recordPrompts);
  const messages: Message[] = [...history, { role: 'human', content: question }];
  const markers: Outcome['markers'] = [];
  let cursor = 1;
  let forked = false;

  function nextSeq(matches: (payload: Recorded['event']['payload']) => boolean): number {
    const recorded = log[cursor];
    if (recorded && !matches(recorded.event.payload)) {
      if (log.at(-1)?.event.kind.endsWith('CallRequested')) throw new Parked();
      cursor = log.length;
      forked = true;
    }
    cursor += 2;
    return cursor - 2;
  }
  const mark = (settled: boolean): number => markers.push(settled ? 'replayed' : forked ? 'forked' : 'live');

  async function modelStep(): Promise<Answers['response']['data']> {
    const tools = declared
      .filter(({ name }) => name in agent.tools)
      .map(({ name, input_schema }) => ({ name, schema: input_schema }));
    const request = {
      model: { type: 'scripted' },
      system: agent.system,
      messages: agent.beforeModel?.(messages) ?? messages,
      tools,
    };
    const request_hash = hashOf(request);
    const seq = nextSeq((payload) => payload.request_hash === request_hash);
    const intent = await post('client-model-intent', {
      seq,
      request_hash,
      request_body: recordPrompts ? request : undefined,
    });
    mark(intent.settled);
    if (intent.settled) return intent.response.data;

    const reply = await agent.model(request.messages);
    const data =
      typeof reply === 'string'
        ? { content: reply, tool_calls: [] }
        : {
            content: reply.say ?? '',
            tool_calls: [{ name: reply.tool, args: reply.input, id: `call_${messages.length}`, type: 'tool_call' }],
          };
    const usage = { input_tokens: tokensIn(request), output_tokens: tokensIn(data) };
    await post('client-model-completion', { seq, response: { type: 'ai', data }, usage });
    return data;
  }

  async function toolStep({ name: tool, args: input }: ToolCall): Promise<unknown> {
    const seq = nextSeq((payload) => payload.tool === tool && canonical(payload.input) === canonical(input));
    const intent = await post('client-tool-intent', { seq, tool, input });
    mark(intent.settled);
    if (intent.settled) return intent.output;

    const { trust_completion: trusted, effect } = declared.find(({ name }) => name === tool) as Declared;
    if (!trusted && seq < log.length) throw new Parked();
    let output: unknown;
    try {
      output = await agent.tools[tool]?.(input, intent.idempotency_key);
    } catch (error) {
      if (trusted && effect === 'write' && !(error instanceof Crash)) {
        await post('client-tool-completion', { seq, error: { kind: 'handler', message: (error as Error).message } });
      }
      throw error;
    }
    if (!trusted) throw new Parked();
    await post('client-tool-completion', { seq, output });
    return output;
  }

  let ended: Outcome['ended'] = 'answered';
  try {
    for (;;) {
      const { content, tool_calls } = await modelStep();
      const calls = tool_calls.map(({ name, args, id }) => ({ name, args, id }));
      messages.push({ role: 'ai', content, tool_calls: calls.length > 0 ? calls : undefined });
      if (calls.length === 0) break;
      for (const call of calls)
        messages.push({ role: 'tool', name: call.name, tool_call_id: call.id, content: await toolStep(call) });
    }
  } catch (error) {
    if (error instanceof Crash) ended = 'crashed';
    else if (error instanceof Parked) ended = 'parked';
    else throw error;
  } finally {
    if (ended !== 'crashed') await post('release');
  }
  return { run, ended, markers, messages };
}
