/** The Agents SDK's models, with each call going through the invoke that it is made for. */
import { type Model, type ModelRequest, type ModelResponse, type StreamEvent, Usage } from '@openai/agents';
import { DrydockError } from '@/lib/sdk/errors';
import type { Invoke } from '@/lib/sdk/thread/invoke';
import {
  callModel,
  type ReplyFormat,
  saidSinceReply,
  streamModel,
  type ModelRequest as ThreadRequest,
} from '@/lib/sdk/thread/model-call';
import { currentInvoke, isRecorded } from './tools';

type Reply = Extract<StreamEvent, { type: 'response_done' }>['response'];

function textOf({ output }: Reply): string {
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []));
  return parts.map((part) => (part.type === 'output_text' ? part.text : '')).join('');
}

const REPLIES: ReplyFormat<Reply, StreamEvent> = {
  read: (reply) => ({
    text: textOf(reply),
    calls: reply.output.flatMap((item) =>
      item.type === 'function_call' ? { name: item.name, id: item.callId, input: item.arguments } : [],
    ),
    usage: { input_tokens: reply.usage.inputTokens, output_tokens: reply.usage.outputTokens },
  }),
  ofText: (text) => ({
    id: '',
    usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 },
    output: [{ type: 'message', role: 'assistant', status: 'completed', content: [{ type: 'output_text', text }] }],
  }),
  join(events) {
    const done = events.findLast((event) => event.type === 'response_done');
    if (!done) throw new Error('The model’s stream ended before its reply did.');
    return keptPartOf(done.response);
  },
  split: (response) => [
    { type: 'response_started' },
    { type: 'output_text_delta', delta: textOf(response) },
    { type: 'response_done', response },
  ],
};

/** Without the provider's raw response, which repeats the prompt. */
const keptPartOf = ({ id, requestId, usage, output }: Reply): Reply => ({ id, requestId, usage, output });

function requestOf(name: string | undefined, request: ModelRequest): ThreadRequest {
  const { input, tools, handoffs, outputType, previousResponseId, prompt, modelSettings } = request;
  const unrecorded = tools.find((tool) => tool.type === 'function' && !isRecorded(tool));
  if (unrecorded) {
    const advice = 'Make it with `tool` from drydock/openai-agents or, if it changes nothing, pass it to `readTool`';
    throw new DrydockError('tool_undeclared', `Calls of ${unrecorded.name} would not be recorded. ${advice}.`);
  }
  const messages = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  // A provider's own options may hold credentials.
  const { providerData: _, ...settings } = modelSettings;
  return {
    model: name,
    system: request.systemInstructions,
    settings: { ...settings, tools, handoffs, outputType, prompt },
    messages: previousResponseId ? [{ after: previousResponseId }, ...messages] : messages,
    question: saidSinceReply(messages),
    signal: request.signal,
  };
}

async function respond(
  invoke: Invoke,
  model: Model,
  name: string | undefined,
  request: ModelRequest,
): Promise<ModelResponse> {
  const { id, usage, ...reply } = await callModel(invoke, requestOf(name, request), REPLIES, async () => {
    const response = await model.getResponse(request);
    return keptPartOf({ ...response, id: response.responseId ?? '' } as Reply);
  });
  return { ...reply, usage: new Usage(usage), responseId: id || undefined };
}

const durable = new WeakSet<Model>();

/** Outside a thread's invoke it is the model as it was. */
export function durableModel(model: Model, name?: string): Model {
  if (durable.has(model)) return model;
  const own: Model = {
    supportsPromptModelSelection: model.supportsPromptModelSelection,
    getRetryAdvice: model.getRetryAdvice?.bind(model),
    getResponse(request) {
      const invoke = currentInvoke.getStore();
      return invoke ? respond(invoke, model, name, request) : model.getResponse(request);
    },
    getStreamedResponse(request) {
      const invoke = currentInvoke.getStore();
      const live = (): AsyncIterable<StreamEvent> => model.getStreamedResponse(request);
      return invoke ? streamModel(invoke, requestOf(name, request), REPLIES, live) : live();
    },
  };
  durable.add(own);
  return own;
}
