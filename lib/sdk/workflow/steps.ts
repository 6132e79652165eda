/** The three kinds of step. A failure is recorded like any result. */
import { z } from 'zod';
import { readReply } from '@/lib/domain/log/model-reply';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { clip } from '@/lib/json/clip';
import { sha256 } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { printPath } from '@/lib/json/path';
import { toJson } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';
import type { CallResult, CurrentCall, Declaration, Report } from '@/lib/sdk/calls';
import { DrydockError, messageOf } from '@/lib/sdk/errors';
import { Declined, recordable } from '@/lib/sdk/outcome';
import { decode, encode } from '@/lib/sdk/values';
import type { LlmOptions, Model, ModelRequest, StepOptions, ToolDefinition } from './definitions';
import { checked, stepError } from './failures';
import type { Flow } from './flow';
import { jsonSchemaOf, parseWith, standsFor } from './recorded';
import { camelCase, type Registry } from './registry';
import { withTries } from './tries';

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

/** The input as the log holds it, or will. */
function inputJson({ recorder: { tape } }: Flow, name: string, input: unknown): Json {
  const { next } = tape;
  if (next?.kind === 'ToolCallRequested' && standsFor(next.payload.input, input)) return next.payload.input;
  try {
    return encode(input).json;
  } catch (error) {
    throw stepError(`The input for ${name} is not valid: ${messageOf(error)}.`);
  }
}

/** A write has happened whatever it gave, so an output that its schema refuses stops the run, and does not fail the step. */
function outputOf(flow: Flow, { name, output, effect }: ToolDefinition, { json, extra, seq }: CallResult): unknown {
  const value = decode(json, member(extra, 'kinds'));
  if (!output) return value;
  const first = parseWith(output, value);
  // A schema may describe the JSON, such as a string for a date.
  const result = first.success ? first : parseWith(output, decode(json));
  if (result.success) return result.data;
  if (effect === 'read' || !flow.live)
    return checked(output, value, 'WorkflowStepError', `The output of ${name} is not valid`);
  const where = clip(printPath(result.error.issues[0]?.path ?? []), 200);
  const mismatch = `${name} went through at seq ${seq}, and its output schema refuses its result at ${where}. Change the schema to go on.`;
  throw new DrydockError('divergence', mismatch, { run: flow.recorder.id, seq, mismatch });
}

export function callTool(flow: Flow, tool: ToolDefinition, given: unknown, options?: StepOptions): Promise<unknown> {
  const { name, effect = 'write' } = tool;
  const { racer } = flow.scope.origin;
  return flow.step(async (step) => {
    const limits = { ...tool, ...options };
    if (limits.retries && effect !== 'read') throw stepError(`${name} is not a read, so it cannot have retries.`);
    const input = checked(tool.input, given, 'WorkflowStepError', `The input for ${name} is not valid`);
    const call = { name, input: inputJson(flow, name, input), declaration: declarationOf(tool) };
    async function perform(current: CurrentCall): Promise<Report> {
      // The operator may have declared a write what the code calls a read.
      if (current.effect !== 'read')
        await racer?.claim().catch((error) => {
          throw new Declined(messageOf(error));
        });
      const value = await tool.run(input, current);
      const { json, kinds } = recordable(() => encode(value ?? null));
      return { value: json, extra: kinds || flow.scope.elapsed !== undefined ? { kinds, ...flow.stamp } : undefined };
    }
    const result = await withTries(flow, name, limits, async (attempt) => {
      if (effect !== 'read') await racer?.claim();
      const extra = { step, pass: effect === 'read' ? undefined : flow.pass, ...flow.stamp };
      return flow.recorder.tool({ ...call, extra, signal: attempt.signal }, (current) =>
        attempt.report(() => perform(current), current.signal, current.effect),
      );
    });
    return outputOf(flow, tool, result);
  });
}

/** A tool by name or by definition, if the workflow may use it. */
export async function callNamedTool(
  flow: Flow,
  wanted: ToolDefinition | string,
  input: unknown,
  options?: StepOptions,
): Promise<unknown> {
  const { origin, limits } = flow.scope;
  const tool = typeof wanted === 'string' ? origin.registry.tools.get(wanted) : wanted;
  if (!tool) throw stepError(`There is no tool named "${wanted}".`);
  if (limits.usesTools && !limits.usesTools.some((name) => camelCase(name) === camelCase(tool.name))) {
    throw stepError(`${limits.name} may not use "${tool.name}", which its usesTools does not list.`);
  }
  return callTool(flow, tool, input, options);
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

function replyOf(result: Json, schema: z.ZodType | undefined): unknown {
  const { text } = readReply(result);
  if (!schema) return text;
  const reply = tryParseJson(unfenced(text));
  if (reply instanceof JsonError) throw stepError(`The model's reply is not JSON: ${reply.message}.`);
  return checked(schema, decode(reply), 'WorkflowStepError', 'The model’s reply is not valid');
}

export function callModel(
  flow: Flow,
  prompt: string,
  { schema, ...options }: LlmOptions & StepOptions & { schema?: z.ZodType } = {},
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
    const hash = `sha256:${sha256(JSON.stringify(request))}`;
    const result = await withTries(flow, 'The model call', options, (attempt) => {
      async function perform(signal: AbortSignal): Promise<Report> {
        const report = await askModel(model as Model, { ...request, signal });
        const misfits =
          options.retries && 'value' in report && !unlessThrown(() => [replyOf(toJson(report.value), schema)]);
        return misfits ? { ...report, extra: attempt.again } : report;
      }
      const call = { hash, extra: { step, model: options.model, ...flow.stamp }, signal: attempt.signal };
      return flow.recorder.model(call, (signal) => attempt.report(() => perform(signal), signal, 'read'));
    });
    return replyOf(result.json, schema);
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
