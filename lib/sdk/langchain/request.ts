/** A model request as the log knows it: what decides the answer, and nothing that differs between equal requests. */
import type { AIMessage, BaseMessage, ToolMessage } from '@langchain/core/messages';
import { toJsonSchema } from '@langchain/core/utils/json_schema';
import type { ModelRequest } from 'langchain';
import { clip } from '@/lib/json/clip';
import { fingerprint, sha256 } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import type { Extra, ModelCall } from '@/lib/sdk/calls';
import { LONGEST_QUESTION } from '@/lib/sdk/thread/model-call';

/** Listed by name, so that no credential on a model can reach the log. */
const SETTINGS =
  'model modelName modelId deploymentName temperature topP topK maxTokens maxOutputTokens maxCompletionTokens stop stopSequences seed presencePenalty frequencyPenalty reasoningEffort'.split(
    ' ',
  );

interface AnyModel extends Record<string, unknown> {
  bound?: AnyModel;
  _llmType?(): string;
  /** On a model that was named by a string. */
  _getModelInstance?(): Promise<AnyModel>;
}

async function describeModel(given: AnyModel): Promise<Record<string, unknown>> {
  if (given.bound) return describeModel(given.bound);
  const model = (await given._getModelInstance?.()) ?? given;
  const settings = SETTINGS.filter((name) => model[name] != null && typeof model[name] !== 'function');
  return { type: model._llmType?.(), ...Object.fromEntries(settings.map((name) => [name, model[name]])) };
}

function describeMessage(message: BaseMessage): Record<string, unknown> {
  const calls = (message as AIMessage).tool_calls?.map(({ name, args, id }) => ({ name, args, id: id ?? null }));
  const { type: role, content, name, tool_call_id } = message as ToolMessage;
  return { role, content, name: name || undefined, tool_calls: calls?.length ? calls : undefined, tool_call_id };
}

/** A history is hashed again at every step, so each message's part is remembered while its content stays the same. */
const digests = new WeakMap<BaseMessage, { content: unknown; calls: unknown; digest: string }>();

function digestOf(message: BaseMessage): string {
  const { content, tool_calls: calls } = message as AIMessage;
  const known = digests.get(message);
  if (known && known.content === content && known.calls === calls) return known.digest;
  const digest = fingerprint(JSON.stringify(describeMessage(message)));
  digests.set(message, { content, calls, digest });
  return digest;
}

/** Equal for two invokes that were given the same messages. A system message is left out, since it often holds the date. */
export function invokeDigest(messages: readonly BaseMessage[]): string {
  return fingerprint(messages.flatMap((message) => (message.type === 'system' ? [] : digestOf(message))).join(''));
}

const toolDescriptions = new WeakMap<object, unknown>();

function describeTool(tool: ModelRequest['tools'][number]): unknown {
  const { name, description, schema } = tool as {
    name: string;
    description?: string;
    schema?: Parameters<typeof toJsonSchema>[0];
  };
  if (!toolDescriptions.has(tool))
    toolDescriptions.set(tool, schema ? { name, description, schema: toJsonSchema(schema) } : tool);
  return toolDescriptions.get(tool);
}

/** A schema, a strategy that holds one, or a list of either. A strategy's own name is a counter, and is left out. */
function describeFormat(format: unknown): unknown {
  if (Array.isArray(format)) return format.map(describeFormat);
  const schema = (format as { schema?: unknown } | undefined)?.schema ?? format;
  return schema && toJsonSchema(schema as Parameters<typeof toJsonSchema>[0]);
}

/** A tool's result is shown as the value that it is, where its text is JSON. */
function readable(message: BaseMessage): Record<string, unknown> {
  const described = JSON.parse(JSON.stringify(describeMessage(message)));
  const value =
    message.type === 'tool' && typeof message.content === 'string' ? tryParseJson(message.content, 100) : undefined;
  return value && !(value instanceof JsonError) ? { ...described, content: value } : described;
}

export async function modelCallOf(request: ModelRequest, extra: Extra): Promise<ModelCall> {
  const { messages, systemMessage, tools, toolChoice, responseFormat, modelSettings } = request;
  const model = await describeModel(request.model as unknown as AnyModel);
  const setup = JSON.stringify({
    model,
    system: systemMessage.text || undefined,
    tools: tools.map(describeTool),
    tool_choice: toolChoice,
    response_format: describeFormat(responseFormat),
    // Headers may hold credentials, and do not decide the answer.
    model_settings: modelSettings && { ...modelSettings, headers: undefined },
  });
  const asked = messages.slice(messages.findLastIndex(({ type }) => type !== 'human') + 1);
  return {
    hash: `sha256:${sha256(setup + messages.map(digestOf).join(''))}`,
    body: () => ({ ...JSON.parse(setup), messages: messages.map(readable) }),
    extra: {
      ...extra,
      model: model.model ?? model.modelName,
      question: asked.length > 0 ? clip(asked.map(({ text }) => text).join('\n\n'), LONGEST_QUESTION) : undefined,
    },
    signal: request.runtime.signal,
  };
}
