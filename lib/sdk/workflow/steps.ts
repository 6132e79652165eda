/** The three kinds of step. A failure is recorded like any result, and no step is retried by itself. */
import { z } from 'zod';
import type { Effect } from '@/lib/domain/log/events';
import { readReply } from '@/lib/domain/log/model-reply';
import { sha256 } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { unlessAborted } from '@/lib/sdk/abort';
import type { CallResult, CurrentCall, Declaration, Report } from '@/lib/sdk/calls';
import { messageOf } from '@/lib/sdk/errors';
import { isDeclined, recordable } from '@/lib/sdk/outcome';
import type { LlmOptions, Model, ModelRequest, ToolDefinition } from './definitions';
import { asRecorded, checked, stepError } from './failures';
import { type Flow, isHalt } from './flow';
import { camelCase, type Registry } from './registry';

const jsonSchemas = new WeakMap<z.ZodType, object>();

/** What a person or a model has to give for `schema` to accept it. */
export function jsonSchemaOf(schema: z.ZodType): object {
  const known = jsonSchemas.get(schema) ?? z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  jsonSchemas.set(schema, known);
  return known;
}

/**
 * The error of a call that is safe to make again is its result, unless the body was cut short by a limit or stopped for
 * a person. A write's error is the recorder's to judge.
 */
async function report(work: () => Promise<Report>, signal: AbortSignal, effect: Effect): Promise<Report> {
  try {
    // A call that changes something is waited for, so that its result is still heard of.
    return await (effect === 'read' ? unlessAborted(work(), signal) : work());
  } catch (error) {
    if (effect === 'write' || signal.aborted || isHalt(error) || isDeclined(error)) throw error;
    return { failure: messageOf(error) };
  }
}

function resultOf({ failure: failed, json }: CallResult, what: string): unknown {
  if (failed !== undefined) throw stepError(`${what} failed: ${failed}`);
  return JSON.parse(json.text);
}

/** What the server goes by, if the operator has not declared the tool. */
export function declarationOf({
  effect = 'write',
  output,
  identity,
  declined,
  onCrash,
  onRepeat,
}: Omit<ToolDefinition, 'run'>): Declaration {
  return {
    effect,
    output_schema: output && jsonSchemaOf(output),
    identity,
    declined,
    on_crash: onCrash,
    on_repeat: onRepeat,
  };
}

export function callTool(flow: Flow, tool: ToolDefinition, given: unknown): Promise<unknown> {
  const { name, output } = tool;
  return flow.step(async (step) => {
    const input = checked(tool.input, given, 'WorkflowStepError', `The input for ${name} is not valid`);
    const call = {
      name,
      input: asRecorded(input),
      declaration: declarationOf(tool),
      extra: { step, pass: tool.effect === 'read' ? undefined : flow.pass, ...flow.stamp },
      signal: flow.scope.timeout,
    };
    const perform = (current: CurrentCall): Promise<Report> =>
      report(
        async () => {
          const value = await tool.run(input, current);
          return {
            value: recordable(() => asRecorded(value)),
            extra: flow.scope.elapsed === undefined ? undefined : flow.stamp,
          };
        },
        current.signal,
        current.effect,
      );
    const result = resultOf(await flow.recorder.tool(call, perform), name);
    return checked(output, result, 'WorkflowStepError', `The output of ${name} is not valid`);
  });
}

/** A tool by name or by definition, if the workflow may use it. */
export async function callNamedTool(flow: Flow, wanted: ToolDefinition | string, input: unknown): Promise<unknown> {
  const { origin, limits } = flow.scope;
  const tool = typeof wanted === 'string' ? origin.registry.tools.get(wanted) : wanted;
  if (!tool) throw stepError(`There is no tool named "${wanted}".`);
  if (limits.usesTools && !limits.usesTools.some((name) => camelCase(name) === camelCase(tool.name))) {
    throw stepError(`${limits.name} may not use "${tool.name}", which its usesTools does not list.`);
  }
  return callTool(flow, tool, input);
}

async function askModel(model: Model, request: ModelRequest): Promise<Report> {
  if (typeof model === 'function') return { value: await model(request) };
  const { system, prompt, signal } = request;
  const { text, usage_metadata: used } = await model.invoke(
    [...(system ? [['system', system] as [string, string]] : []), ['human', prompt]],
    { signal },
  );
  return { value: text, usage: used && { input_tokens: used.input_tokens, output_tokens: used.output_tokens } };
}

/** The first fenced block of a reply, or else all of it. */
export function unfenced(reply: string): string {
  return (/```[^\n]*\n([\s\S]*?)```/.exec(reply)?.[1] ?? reply).trim();
}

export function callModel(
  flow: Flow,
  prompt: string,
  { schema, ...options }: LlmOptions & { schema?: z.ZodType } = {},
): Promise<unknown> {
  return flow.step(async (step) => {
    const model = flow.scope.origin.registry.model(options.model);
    if (!model)
      throw stepError(options.model ? `There is no model named "${options.model}".` : 'The app has no model.');
    const shape = schema && `Reply with JSON alone, matching this JSON Schema: ${JSON.stringify(jsonSchemaOf(schema))}`;
    const request = {
      model: options.model,
      system: [options.system, shape].filter(Boolean).join('\n\n') || undefined,
      prompt,
    };
    const call = {
      hash: `sha256:${sha256(JSON.stringify(request))}`,
      extra: { step, model: options.model, ...flow.stamp },
      signal: flow.scope.timeout,
    };
    const result = await flow.recorder.model(call, (signal) =>
      report(() => askModel(model, { ...request, signal }), signal, 'read'),
    );
    resultOf(result, 'The model call');
    const { text } = readReply(result.json);
    if (!schema) return text;
    const reply = tryParseJson(unfenced(text));
    if (reply instanceof JsonError) throw stepError(`The model's reply is not JSON: ${reply.message}.`);
    return checked(schema, JSON.parse(reply.text), 'WorkflowStepError', 'The model’s reply is not valid');
  });
}

/** The tool that hands a prompt to a subagent. */
export function subagentTool(registry: Registry, type: string): ToolDefinition {
  const subagent = registry.subagent(type);
  if (!subagent) throw stepError(`There is no subagent named "${type}".`);
  return {
    name: 'task',
    effect: subagent.effect,
    output: z.string(),
    async run(input, { run, signal }) {
      const content = (input as { prompt: string }).prompt;
      const { messages } = await subagent.agent.invoke(
        { messages: [{ role: 'user', content }] },
        { configurable: { thread_id: run }, signal },
      );
      return messages.findLast(({ type: from, text }) => from === 'ai' && text.trim())?.text ?? '';
    },
  };
}
