/** One tool request of the model's, from its recorded call to the result that the model is shown. */
import type Anthropic from '@anthropic-ai/sdk';
import { MCP_RESULT_SCHEMA } from '@/lib/domain/tools/mcp-result';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { toJson } from '@/lib/json/print';
import { compileSchema, type SchemaCheck } from '@/lib/json/schema';
import { type Json, member, plainText, stringOf } from '@/lib/json/value';
import type { CurrentCall, Report } from '@/lib/sdk/calls';
import type { Recorder } from '@/lib/sdk/recorder';
import type { Waits } from '@/lib/sdk/waits';
import type { McpTool } from './mcp';
import { shownResult } from './tool-result';

export type ToolResult = Pick<Anthropic.ToolResultBlockParam, 'content' | 'is_error'>;

const TRIES = 3;

export const refusedWith = (content: string): ToolResult => ({ content, is_error: true });

const inputChecks = new WeakMap<McpTool, SchemaCheck>();

/** A schema that cannot be compiled is left to the tool's server. */
function inputCheckOf(tool: McpTool): SchemaCheck {
  return unlessThrown(() => compileSchema(tool.inputSchema, { fromAgent: true })) ?? (() => []);
}

/**
 * A write is tried once, because an error does not prove that nothing happened. Its input is checked here first, since
 * a server's complaint about it may look like any other error.
 */
async function perform(tool: McpTool, input: Json, call: CurrentCall): Promise<Report> {
  if (call.effect === 'write') {
    if (!inputChecks.has(tool)) inputChecks.set(tool, inputCheckOf(tool));
    const [problem] = inputChecks.get(tool)?.(input) ?? [];
    if (problem) return { failure: `The input is not valid: ${problem.path} ${problem.message}.`, declined: true };
  }
  for (let tries = 1; ; tries++) {
    const report = await tool.call(input, call);
    if (!('failure' in report) || report.retry || call.effect === 'write' || tries === TRIES) return report;
  }
}

export async function answerToolRequest(
  run: Recorder,
  waits: Waits,
  tool: McpTool,
  { id: callId, input }: { id: string | undefined; input: Json },
  mostChars: number,
): Promise<ToolResult> {
  const { name, effect, keyPath } = tool;
  const keyed =
    keyPath === undefined || effect === 'read' ? undefined : (member(input, ...keyPath.split('.')) ?? toJson(null));
  const key = keyed && (keyed.type === 'number' ? keyed.text : (stringOf(keyed) ?? ''));
  if (key === '') return refusedWith(`The input must have ${keyPath}, as a number or a string that is not empty.`);

  const call = { name, input, callId, key, declaration: { effect, output_schema: MCP_RESULT_SCHEMA } };
  const step = await run.tool(call, (current) => perform(tool, input, current));
  if (step.failure !== undefined && member(step.extra, 'retry')) throw new Error(`${step.failure} Resume the run.`);
  if (step.failure !== undefined) return refusedWith(step.failure);

  const park = member(step.json, '_meta', 'salvor');
  const [suspend, wakeAt] = [member(park, 'suspend'), stringOf(member(park, 'sleep_until'))];
  if (suspend) {
    const [reason, input_schema, kind] = ['reason', 'input_schema', 'kind'].map((field) => member(suspend, field));
    return {
      content: plainText(
        await waits.ask('Suspended', { reason: reason ?? name, input_schema: input_schema ?? {}, kind }),
      ),
    };
  }
  if (wakeAt) await waits.sleepUntil(wakeAt);
  return { content: shownResult(step.json, mostChars) };
}
