/** The AI SDK's model requests and replies, as a thread records them. */
import { type LanguageModelMiddleware, simulateStreamingMiddleware, type wrapLanguageModel } from 'ai';
import { type ModelRequest, type ReplyFormat, saidSinceReply } from '@/lib/sdk/thread/model-call';

export type Model = ReturnType<typeof wrapLanguageModel>;
export type Params = Parameters<Model['doGenerate']>[0];
export type Reply = Awaited<ReturnType<Model['doGenerate']>>;
export type Part = Awaited<ReturnType<Model['doStream']>>['stream'] extends ReadableStream<infer Item> ? Item : never;
type WrapStream = NonNullable<LanguageModelMiddleware['wrapStream']>;

export function requestOf(model: Model, params: Params): ModelRequest {
  // Headers and a provider's own options may hold credentials.
  const { prompt, abortSignal, headers: _, providerOptions: __, includeRawChunks: ___, ...settings } = params;
  const messages = prompt.filter(({ role }) => role !== 'system');
  return {
    model: model.modelId,
    system: prompt.flatMap((message) => (message.role === 'system' ? message.content : [])).join('\n\n') || undefined,
    settings,
    messages,
    question: saidSinceReply(messages),
    signal: abortSignal,
  };
}

/** Without the request and the raw response, which repeat the prompt and may hold credentials. */
export function keptPartOf({ request: _, response, ...reply }: Reply): Reply {
  return {
    ...reply,
    response: response && { id: response.id, modelId: response.modelId, timestamp: response.timestamp },
  };
}

function join(parts: Part[]): Reply {
  const reply: Partial<Reply> & Pick<Reply, 'content'> = { content: [], warnings: [] };
  const open = new Map<string, Extract<Reply['content'][number], { type: 'text' | 'reasoning' }>>();
  for (const part of parts) {
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        if (part.type.endsWith('start') || !open.has(type + part.id)) {
          const started = { type, text: '' } as const;
          reply.content.push(started);
          open.set(type + part.id, started);
        }
        const { type: _, id, delta = '', ...rest } = part as typeof part & { delta?: string };
        const block = open.get(type + id) as { text: string; providerMetadata?: unknown };
        const providerMetadata = rest.providerMetadata ?? block.providerMetadata;
        Object.assign(block, rest, { text: block.text + delta, providerMetadata });
        break;
      }
      case 'finish':
        Object.assign(reply, {
          usage: part.usage,
          finishReason: part.finishReason,
          providerMetadata: part.providerMetadata,
        });
        break;
      case 'response-metadata':
        reply.response = { id: part.id, modelId: part.modelId, timestamp: part.timestamp };
        break;
      case 'stream-start':
      case 'tool-input-start':
      case 'tool-input-delta':
      case 'tool-input-end':
      case 'error':
      case 'ping':
      case 'raw':
        break;
      default:
        reply.content.push(part);
    }
  }
  if (!reply.finishReason) throw new Error('The model’s stream ended before its reply did.');
  return reply as Reply;
}

export const REPLIES: ReplyFormat<Reply, Part> = {
  read: ({ content, usage }) => ({
    text: content.map((part) => (part.type === 'text' ? part.text : '')).join(''),
    calls: content.flatMap((part) =>
      part.type === 'tool-call' && !part.providerExecuted
        ? { name: part.toolName, id: part.toolCallId, input: part.input }
        : [],
    ),
    usage: { input_tokens: usage.inputTokens.total ?? 0, output_tokens: usage.outputTokens.total ?? 0 },
  }),
  ofText: (text) => ({
    content: [{ type: 'text', text }],
    finishReason: { unified: 'stop', raw: undefined },
    usage: {
      inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 0, text: 0, reasoning: 0 },
    },
    warnings: [],
  }),
  join,
  async split(reply) {
    const simulate = simulateStreamingMiddleware().wrapStream as WrapStream;
    const { stream } = await simulate({ doGenerate: async () => reply } as unknown as Parameters<WrapStream>[0]);
    return stream as unknown as AsyncIterable<Part>;
  },
};
