/** The Anthropic Messages API, as the agent file's `[llm]` table sets it up. The key goes to that API and nowhere else. */
import Anthropic from '@anthropic-ai/sdk';
import { Stream } from '@anthropic-ai/sdk/core/streaming';
import { MessageStream } from '@anthropic-ai/sdk/lib/MessageStream';
import type { Usage } from '@/lib/domain/log/events';
import { JsonError, parseJson, tryParseJson } from '@/lib/json/parse';
import { printJson, toJson } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';
import { unlessAborted } from '@/lib/sdk/abort';
import { messageOf } from '@/lib/sdk/errors';
import { whyNotRun } from '@/lib/sdk/stop-reason';
import { type AgentFile, badAgent } from './agent-file';

/** A body for the API. Any `Json` in it is sent as written. */
export interface ModelRequest {
  model: string;
  max_tokens: number;
  system: string | undefined;
  tools: object[] | undefined;
  messages: object[];
}

/** Gives the reply, with each tool's input as the model wrote it. */
export type Model = (request: ModelRequest, signal: AbortSignal) => Promise<Json>;

/** The API counts cached input apart from the rest. */
export function usageOf(reply: Json): Usage {
  const count = (field: string): number => Number(member(reply, 'usage', field)?.text) || 0;
  return {
    input_tokens: count('input_tokens') + count('cache_creation_input_tokens') + count('cache_read_input_tokens'),
    output_tokens: count('output_tokens'),
  };
}

/** The SDK puts the reply together. It reads numbers as floats, so each tool's input is taken from the stream's own text. */
async function readStream(events: Stream<unknown>): Promise<Json> {
  const inputs: string[] = [];
  const reply = await MessageStream.fromReadableStream(events.toReadableStream())
    .on('streamEvent', (event) => {
      if (event.type === 'content_block_delta' && event.delta.type === 'input_json_delta')
        inputs[event.index] = (inputs[event.index] ?? '') + event.delta.partial_json;
    })
    .finalMessage();
  const content = reply.content.map((block, at) => {
    const input = inputs[at] ? tryParseJson(inputs[at]) : undefined;
    if (!(input instanceof JsonError)) return input ? { ...block, input } : block;
    if (whyNotRun(reply.stop_reason, at === reply.content.length - 1)) return block;
    throw new Error(`a tool’s input is not JSON: ${input.message}`);
  });
  return toJson({ ...reply, content, parsed_output: undefined });
}

export function keyVariable({ llm }: AgentFile): string {
  return llm.api_key_env ?? 'ANTHROPIC_API_KEY';
}

export function connectModel(file: AgentFile): Model {
  const { base_url, base_url_env, api_key_kind, max_retries, timeout_seconds = 300 } = file.llm;
  const baseURL = (base_url_env && process.env[base_url_env]) || base_url;
  const key = process.env[keyVariable(file)]?.trim() || null;
  // A model at another address, such as a local one, may need no key.
  if (!key && !baseURL) throw badAgent(file, `llm.api_key_env: the variable ${keyVariable(file)} holds no API key`);
  const oauth = api_key_kind === 'oauth';
  const silenceMs = Math.ceil(timeout_seconds * 1000);
  const client = new Anthropic({
    baseURL: baseURL ?? 'https://api.anthropic.com',
    apiKey: oauth ? null : (key ?? 'none'),
    authToken: oauth ? (key ?? 'none') : null,
    defaultHeaders: oauth ? { 'anthropic-beta': 'oauth-2025-04-20' } : undefined,
    maxRetries: max_retries,
    timeout: silenceMs,
    streamIdleTimeout: silenceMs,
  });
  // Streamed, because Node gives up on an answer that has not begun in 300 s, and the SDK would then ask again.
  async function ask(request: ModelRequest, signal: AbortSignal): Promise<Json> {
    const body = printJson({ ...request, stream: true });
    const response = await client
      .post('/v1/messages', { body, headers: { 'content-type': 'application/json' }, stream: true, signal })
      .asResponse();
    // Not every server at a `base_url` streams.
    const reply = response.headers.get('content-type')?.includes('json')
      ? parseJson(await response.text())
      : await unlessAborted(
          readStream(Stream.fromSSEResponse(response, new AbortController(), client, undefined, silenceMs)),
          signal,
        );
    if (member(reply, 'content')?.type !== 'array') throw new Error('its answer is not a message');
    return reply;
  }
  return (request, signal) =>
    // The SDK would leave a listener on the run's own signal for every call.
    ask(request, AbortSignal.any([signal])).catch((error) => {
      const message = `The model call failed: ${messageOf(error)}`;
      throw new Error(key ? message.replaceAll(key, '[the API key]') : message);
    });
}
