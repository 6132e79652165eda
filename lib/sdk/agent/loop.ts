/** The agent's loop. It is a function of its file, its input and its log, so running it again replays it. */
import type Anthropic from '@anthropic-ai/sdk';
import { type Amounts, addAmounts, budgetUse, readAmounts } from '@/lib/domain/log/budgets';
import { readReply } from '@/lib/domain/log/model-reply';
import { sha256 } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import { compileSchema } from '@/lib/json/schema';
import { type Json, member, plainText } from '@/lib/json/value';
import type { Recorder } from '@/lib/sdk/recorder';
import { whyNotRun } from '@/lib/sdk/stop-reason';
import type { Waits } from '@/lib/sdk/waits';
import type { AgentFile } from './agent-file';
import type { McpTool } from './mcp';
import type { Model, ModelRequest } from './model';
import { answerToolRequest, refusedWith, type ToolResult } from './tool-request';

/** With an output schema, the model answers by calling this. The name is Salvor's, so prompts written for it still fit. */
const ANSWER_TOOL = 'salvor_answer';

/** The model cannot or will not go on, and asking it again would not change that. */
export class ReplyStopped extends Error {}

export interface Agent {
  file: AgentFile;
  model: Model;
  tools: ReadonlyMap<string, McpTool>;
}

function setupOf({ file, tools }: Agent): Omit<ModelRequest, 'messages'> {
  const offered: Anthropic.Tool[] = Array.from(tools.values(), ({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: inputSchema as Anthropic.Tool.InputSchema,
  }));
  if (file.output_schema)
    offered.push({
      name: ANSWER_TOOL,
      description: 'Give the final answer, once the work is done.',
      input_schema: JSON.parse(file.output_schema.text),
    });
  return {
    model: file.model,
    max_tokens: file.max_response_tokens,
    system: file.system_prompt,
    tools: offered.length > 0 ? offered : undefined,
    tool_choice: file.output_schema && { type: 'any' },
  };
}

/** Gives the run's output, or throws `Parked` or `ReplyStopped`. */
export async function runLoop(agent: Agent, run: Recorder, waits: Waits, input: Json): Promise<unknown> {
  const { file, model, tools } = agent;
  const setup = setupOf(agent);
  const checkAnswer = file.output_schema && compileSchema(file.output_schema);
  const budgets = readAmounts(toJson(file.budgets));
  const usage = { input_tokens: 0, output_tokens: 0 };
  const messages: Anthropic.MessageParam[] = [];
  let extended: Amounts | undefined;
  let started: number | undefined;
  const waited = budgets?.wall_time === undefined ? 0 : run.tape.waitedForPeople();
  // Each hash covers the one before and a new message, so a step's cost does not grow with the conversation.
  let hash = '';
  const say = (message: Anthropic.MessageParam): void => {
    messages.push(message);
    hash = sha256(hash + JSON.stringify(message));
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
    const step = await run.model(
      { hash: `sha256:${hash}`, body: () => request, extra: { model: file.model } },
      async (signal) => {
        const reply = await model(request, signal);
        return {
          value: reply,
          usage: { input_tokens: reply.usage.input_tokens, output_tokens: reply.usage.output_tokens },
        };
      },
    );
    // An operator closed a call that never returned. The request still stands.
    if (step.failure !== undefined) continue;
    usage.input_tokens += step.usage?.input_tokens ?? 0;
    usage.output_tokens += step.usage?.output_tokens ?? 0;
    const { content, stop_reason }: Anthropic.Message = JSON.parse(step.json.text);
    const requests = content.filter((block) => block.type === 'tool_use');
    if (requests.length === 0 && !checkAnswer) return readReply(step.json).text;
    if (content.length > 0) say({ role: 'assistant', content });

    const results: Anthropic.ContentBlockParam[] = [];
    for (const block of requests) {
      const tool = tools.get(block.name);
      let result: ToolResult;
      // A call that the log holds has been made, and its result is replayed.
      const cutOff =
        run.tape.next?.kind === 'ToolCallRequested' ? undefined : whyNotRun(stop_reason, block === content.at(-1));
      if (cutOff && stop_reason !== 'max_tokens' && run.tape.next?.kind !== 'NowObserved')
        throw new ReplyStopped(
          `The model’s reply stopped for ${stop_reason}, so its call to ${block.name} was not run.`,
        );
      if (cutOff) result = refusedWith(cutOff);
      else if (tool) result = await answerToolRequest(run, waits, tool, block);
      else if (block.name !== ANSWER_TOOL || !checkAnswer)
        result = refusedWith(`There is no tool named ${block.name}.`);
      else if (requests.length > 1)
        result = refusedWith(`Call ${ANSWER_TOOL} alone, after the other tools have answered.`);
      else {
        const [problem] = checkAnswer(toJson(block.input));
        if (!problem) return block.input;
        result = refusedWith(`The answer does not match its schema: ${problem.path} ${problem.message}.`);
      }
      results.push({ type: 'tool_result', tool_use_id: block.id, ...result });
    }
    say({ role: 'user', content: results.length > 0 ? results : `Give your answer by calling ${ANSWER_TOOL}.` });
  }
}
