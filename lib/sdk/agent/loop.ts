import { type Amounts, addAmounts, budgetUse, readAmounts } from '@/lib/domain/log/budgets';
import { readReply } from '@/lib/domain/log/model-reply';
import { sha256 } from '@/lib/json/hash';
import { printJson, toJson } from '@/lib/json/print';
import { compileSchema } from '@/lib/json/schema';
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';
import type { Recorder } from '@/lib/sdk/recorder';
import { whyNotRun } from '@/lib/sdk/stop-reason';
import type { Waits } from '@/lib/sdk/waits';
import type { AgentFile } from './agent-file';
import type { McpTool } from './mcp';
import { type Model, type ModelRequest, usageOf } from './model';
import { ANSWER_TOOL, byOfferedName, offeredTool } from './offered-tools';
import { answerToolRequest, refusedWith, type ToolResult } from './tool-request';

/** Thinking counts against it, so it leaves room for that. */
const DEFAULT_RESPONSE_TOKENS = 32_000;
/** In a row, that neither make a call nor give the answer. */
const MOST_IDLE_REPLIES = 3;
/** After these the same conversation would only stop again. */
const DEAD_ENDS = ['refusal', 'model_context_window_exceeded', 'schema_enforcement_failed'];

/** The model cannot or will not go on, and asking it again would not change that. */
export class ReplyStopped extends Error {}

export interface Agent {
  file: AgentFile;
  model: Model;
  tools: ReadonlyMap<string, McpTool>;
}

function setupOf(file: AgentFile, tools: ReadonlyMap<string, McpTool>): Omit<ModelRequest, 'messages'> {
  const offered = Array.from(tools, ([name, tool]) => offeredTool(name, tool.description, tool.inputSchema));
  // Some models refuse a `tool_choice` that forces a call, so the model is only told.
  const onlyWay = 'Give the final answer, once the work is done. It is the only way to finish: text is not read.';
  if (file.output_schema) offered.push(offeredTool(ANSWER_TOOL, onlyWay, file.output_schema));
  return {
    model: file.model,
    max_tokens: file.max_response_tokens ?? DEFAULT_RESPONSE_TOKENS,
    system: file.system_prompt,
    tools: offered.length > 0 ? offered : undefined,
  };
}

/** Why the run cannot go on from a reply, if it cannot. `idle` counts this reply too. */
function deadEnd(reply: Json, hasCalls: boolean, idle: number): string | undefined {
  const reason = stringOf(member(reply, 'stop_reason')) ?? '';
  const details = stringOf(member(reply, 'stop_details', 'explanation'));
  if (DEAD_ENDS.includes(reason))
    return `The model’s reply stopped for ${reason}${hasCalls ? ', so its calls were not run' : ''}.${details ? ` ${details}` : ''}`;
  if (reason === 'max_tokens' && (!hasCalls || idle >= MOST_IDLE_REPLIES))
    return 'The model’s reply was cut off. Raise max_response_tokens.';
  return idle >= MOST_IDLE_REPLIES ? `The model replied ${idle} times without calling ${ANSWER_TOOL}.` : undefined;
}

/** Gives the run's output, or throws `Parked` or `ReplyStopped`. */
export async function runLoop(agent: Agent, run: Recorder, waits: Waits, input: Json): Promise<unknown> {
  const { file, model } = agent;
  const tools = byOfferedName([...agent.tools.values()]);
  const setup = setupOf(file, tools);
  const checkAnswer = file.output_schema && compileSchema(file.output_schema);
  const budgets = readAmounts(toJson(file.budgets));
  const usage = { input_tokens: 0, output_tokens: 0 };
  const messages: object[] = [];
  let idle = 0;
  let extended: Amounts | undefined;
  let started: number | undefined;
  const waited = budgets?.wall_time === undefined ? 0 : run.tape.waitedForPeople();
  // Each hash covers the one before and a new message, so a step's cost does not grow with the conversation.
  let hash = '';
  const say = (message: { role: 'user' | 'assistant'; content: unknown }): void => {
    messages.push(message);
    hash = sha256(hash + printJson(message));
  };
  say({ role: 'user', content: plainText(input) });

  for (let steps = 0; ; steps++) {
    const now = (await run.now()).getTime();
    started ??= now;
    for (;;) {
      const use = budgetUse({
        budgets,
        extended,
        pricing: file.pricing,
        steps,
        usage,
        seconds: Math.max(0, now - started - waited) / 1000,
      });
      const spent = use.find(({ observed, limit }) => observed >= limit);
      // Time is not counted alike in every attempt, so a replay stops only where the log did.
      const { next } = run.tape;
      if (next ? next.kind !== 'BudgetExceeded' : !spent) break;
      const answer = await waits.ask('BudgetExceeded', {
        budget: { kind: spent?.kind, limit: spent?.limit },
        observed: spent?.observed,
      });
      extended = addAmounts(extended, readAmounts(member(answer, 'extend')));
    }

    const request = { ...setup, messages };
    // The agent is known to be the same, and another release may have worded the same results differently.
    const recorded = run.tape.next;
    const step = await run.model(
      {
        hash: recorded?.kind === 'ModelCallRequested' ? recorded.payload.request_hash : `sha256:${hash}`,
        body: () => request,
        extra: { model: file.model },
      },
      async (signal) => {
        const reply = await model(request, signal);
        return { value: reply, usage: usageOf(reply) };
      },
    );
    // An operator closed a call that never returned. The request still stands.
    if (step.failure !== undefined) continue;
    usage.input_tokens += step.usage?.input_tokens ?? 0;
    usage.output_tokens += step.usage?.output_tokens ?? 0;
    const content = itemsOf(member(step.json, 'content'));
    const stopReason = stringOf(member(step.json, 'stop_reason'));
    const requests = content.filter((block) => stringOf(member(block, 'type')) === 'tool_use');
    const isCutOff = (block: Json): string | undefined => whyNotRun(stopReason, block === content.at(-1));
    idle = requests.every(isCutOff) && (checkAnswer || requests.length > 0) ? idle + 1 : 0;
    // What the log holds after a reply has happened, whatever would be made of that reply now.
    const wentOn = run.tape.next !== undefined && run.tape.next.kind !== 'RunFailed';
    const stopped = wentOn ? undefined : deadEnd(step.json, requests.length > 0, idle);
    if (stopped) throw new ReplyStopped(stopped);
    if (requests.length === 0 && !checkAnswer) return readReply(step.json).text;
    if (content.length > 0) say({ role: 'assistant', content });

    const results: object[] = [];
    for (const block of requests) {
      const [id, name = ''] = ['id', 'name'].map((field) => stringOf(member(block, field)));
      const input = member(block, 'input') ?? toJson({});
      const tool = tools.get(name) ?? agent.tools.get(name);
      let result: ToolResult;
      // A call that the log holds has been made, and its result is replayed.
      const cutOff = run.tape.next?.kind === 'ToolCallRequested' ? undefined : isCutOff(block);
      if (cutOff) result = refusedWith(cutOff);
      else if (tool) result = await answerToolRequest(run, waits, tool, { id, input }, file.max_result_chars);
      else if (name !== ANSWER_TOOL || !checkAnswer) result = refusedWith(`There is no tool named ${name}.`);
      else if (requests.length > 1)
        result = refusedWith(`Call ${ANSWER_TOOL} alone, after the other tools have answered.`);
      else {
        const [problem] = checkAnswer(input);
        if (!problem) return input;
        result = refusedWith(`The answer does not match its schema: ${problem.path} ${problem.message}.`);
      }
      results.push({ type: 'tool_result', tool_use_id: id, ...result });
    }
    say({ role: 'user', content: results.length > 0 ? results : `Give your answer by calling ${ANSWER_TOOL}.` });
  }
}
