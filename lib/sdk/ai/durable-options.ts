/** The options of one `generateText` or `streamText` call, with its model and its tools going through the invoke. */
import { gateway, type generateText, isStepCount, type LanguageModel, type ToolSet, wrapLanguageModel } from 'ai';
import type { Invoke } from '@/lib/sdk/thread/invoke';
import { callModel, streamModel } from '@/lib/sdk/thread/model-call';
import { callTool } from '@/lib/sdk/thread/tool-call';
import { keptPartOf, type Model, type Part, REPLIES, requestOf } from './replies';

export type Options = Parameters<typeof generateText>[0];

/** An error before the first part is thrown here, where the AI SDK retries it. A later one is the stream's last part. */
async function streamOf(parts: AsyncGenerator<Part>): Promise<ReadableStream<Part>> {
  let first: IteratorResult<Part> | undefined = await parts.next();
  return new ReadableStream({
    async pull(stream) {
      try {
        const { done, value } = first ?? (await parts.next());
        first = undefined;
        if (done) stream.close();
        else stream.enqueue(value);
      } catch (error) {
        stream.enqueue({ type: 'error', error });
        stream.close();
      }
    },
  });
}

function durableModel(invoke: Invoke, given: LanguageModel): Model {
  return wrapLanguageModel({
    model: typeof given === 'string' ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(given) : given,
    middleware: {
      specificationVersion: 'v4',
      wrapGenerate: ({ model, params, doGenerate }) =>
        callModel(invoke, requestOf(model, params), REPLIES, async () => keptPartOf(await doGenerate())),
      async wrapStream({ model, params, doStream }) {
        async function* live(): AsyncGenerator<Part> {
          for await (const part of (await doStream()).stream as unknown as AsyncIterable<Part>) {
            if (part.type === 'error') throw part.error;
            yield part;
          }
        }
        return { stream: await streamOf(streamModel(invoke, requestOf(model, params), REPLIES, live)) };
      },
    },
  });
}

/** A tool may yield results as it goes. Its last is the one that counts. */
async function finalResult(returned: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(returned))) return returned;
  let last: unknown;
  for await (const result of returned as AsyncIterable<unknown>) last = result;
  return last;
}

function durableTools(invoke: Invoke, tools: ToolSet): ToolSet {
  const durable = Object.entries(tools).map(([name, tool]) => {
    const execute = (input: never, options: Parameters<NonNullable<typeof tool.execute>>[1]): Promise<unknown> =>
      callTool(invoke, { name, input, callId: options.toolCallId, signal: options.abortSignal }, () =>
        finalResult(tool.execute?.(input, options as never)),
      );
    return [name, tool.execute ? { ...tool, execute } : tool];
  });
  return Object.fromEntries(durable);
}

export function durableOptions(invoke: Invoke, options: Options): Options {
  const { model, tools, prepareStep, stopWhen = isStepCount(1) } = options;
  const conditions = [stopWhen].flat();
  const own = durableModel(invoke, model);
  return {
    ...options,
    model: own,
    tools: tools && durableTools(invoke, tools),
    // A tool's error goes to the model. So a stopped invoke ends at its next model call, and there must be one.
    stopWhen: async (steps) =>
      !invoke.stop && (await Promise.all(conditions.map((isMet) => isMet(steps)))).some(Boolean),
    prepareStep:
      prepareStep &&
      (async (step) => {
        const prepared = await prepareStep({ ...step, model });
        return prepared?.model ? { ...prepared, model: durableModel(invoke, prepared.model) } : prepared;
      }),
  } as Options;
}
