/** Bodies that a model writes. The writing is a recorded step, so a run keeps its body for good, and a new run gets a new one. */
import type { z } from 'zod';
import type { Context, ToolDefinition, Workflow } from './definitions';
import { stepError } from './failures';
import type { Flow } from './flow';
import { jsonSchemaOf } from './recorded';
import { camelCase, type Registry } from './registry';
import { forScript, runScript, SCRIPT_RULES, type Script } from './sandbox';
import { unfenced } from './steps';

const AUTHORED_COMPUTE_MS = 10_000;
const EVAL_COMPUTE_MS = 5000;

const shapeOf = (schema: z.ZodType | undefined): string =>
  schema ? JSON.stringify({ ...jsonSchemaOf(schema), $schema: undefined }) : 'any';

export function signatureOf(
  name: string,
  { input, output, description = '' }: Pick<ToolDefinition, 'input' | 'output' | 'description'>,
): string {
  return `tools.${camelCase(name)}(${shapeOf(input)}) gives ${shapeOf(output)}. ${description}`.trim();
}

const callable = (context: Context, tools: readonly ToolDefinition[]): Script['tools'] =>
  Object.fromEntries(tools.map((tool) => [camelCase(tool.name), (input: unknown) => context.tool(tool, input)]));

export async function runAuthored(flow: Flow, context: Context, workflow: Workflow, input: unknown): Promise<unknown> {
  const allowed = workflow.usesTools?.map(camelCase) ?? [];
  const tools = [...flow.scope.origin.registry.tools.values()].filter(({ name }) => allowed.includes(camelCase(name)));
  const prompt = [
    `Write JavaScript that does this: ${workflow.description}`,
    `The constant \`inp\` holds its input: ${JSON.stringify(forScript(input))}`,
    `Its result must match this JSON Schema: ${shapeOf(workflow.output)}`,
    SCRIPT_RULES,
    ...tools.map((tool) => signatureOf(tool.name, tool)),
    'Reply with the code alone, in one fenced block.',
  ];
  const source = unfenced(await context.llm(prompt.join('\n\n')));
  if (!source) throw stepError(`The model wrote no body for ${workflow.name}.`);
  flow.progress('authored', source);
  flow.scope.startClock();
  return runScript(flow, context, { source, input, tools: callable(context, tools), computeMs: AUTHORED_COMPUTE_MS });
}

/** What a script from an agent's `eval` tool may call: reads, `scriptTools` and workflows, all cut down to the role. */
export function reachOf(
  registry: Registry,
  role: string | undefined,
): { tools: ToolDefinition[]; workflows: Workflow[] } {
  const { scriptTools = [] } = registry.options;
  const tools = [...registry.tools.values()].filter(
    ({ name, effect }) => effect === 'read' || scriptTools.includes(name),
  );
  return {
    tools: tools.filter(({ name }) => registry.allows(role, 'tools', name)),
    workflows: [...registry.workflows.values()].filter(({ name }) =>
      registry.allows(role, 'workflows', name),
    ) as Workflow[],
  };
}

export function runEval(flow: Flow, context: Context, source: string): Promise<unknown> {
  const { registry, role } = flow.scope.origin;
  const { tools, workflows } = reachOf(registry, role);
  const composed = workflows.map((workflow) => [
    camelCase(`workflow_${workflow.name}`),
    (input: unknown) => context.workflow(workflow, input),
  ]);
  return runScript(flow, context, {
    source,
    tools: { ...callable(context, tools), ...Object.fromEntries(composed) },
    computeMs: EVAL_COMPUTE_MS,
  });
}
