/** An app's tools, subagents and workflows as a LangChain agent's tools. A role's grants decide which are offered and run. */
import type { ToolCall } from '@langchain/core/messages';
import { type StructuredToolInterface, tool } from '@langchain/core/tools';
import { z } from 'zod';
import { clip } from '@/lib/json/clip';
import { type CurrentCall, currentToolCall, type Declaration } from '@/lib/sdk/calls';
import { messageOf } from '@/lib/sdk/errors';
import { encode } from '@/lib/sdk/values';
import type { App, Outcome } from '@/lib/sdk/workflow/app';
import { reachOf, signatureOf } from '@/lib/sdk/workflow/authored';
import type { ToolDefinition, Workflow } from '@/lib/sdk/workflow/definitions';
import { checked } from '@/lib/sdk/workflow/failures';
import { isHalt } from '@/lib/sdk/workflow/flow';
import { jsonSchemaOf } from '@/lib/sdk/workflow/recorded';
import { type Axis, denial } from '@/lib/sdk/workflow/registry';
import { SCRIPT_RULES } from '@/lib/sdk/workflow/sandbox';
import { declarationOf, subagentTool } from '@/lib/sdk/workflow/steps';
import { RefusedInput } from './tool-call';

const WORKFLOW = 'workflow_';
const LONGEST_SCRIPT_RESULT = 4000;

type Args = ToolCall['args'];

interface Entry extends Omit<ToolDefinition, 'run'> {
  run(args: Args, call: CurrentCall, role: string | undefined): unknown;
  /** Which may depend on the call's input. */
  effectOf?(args: Args): ToolDefinition['effect'];
}

/** A failure is told to the model. Only trouble in reaching the run is thrown, and then the call is made again. */
async function outcomeText(what: string, outcome: Promise<Outcome>): Promise<string> {
  try {
    const ended = await outcome;
    if (ended.status === 'completed')
      return typeof ended.output === 'string' ? ended.output : encode(ended.output).json.text;
    if (ended.status === 'failed') throw ended.error;
    return `The ${what} has not finished. ${ended.reason} It goes on by itself, as run ${ended.run}: do not start it again.`;
  } catch (error) {
    if (isHalt(error)) throw error;
    return `Error: ${what} failed: ${messageOf(error)}`;
  }
}

function checkedInput({ input }: ToolDefinition, args: Args): unknown {
  try {
    return checked(input, args, 'WorkflowInputError', 'The input is not valid');
  } catch (error) {
    throw new RefusedInput(messageOf(error));
  }
}

/** A run's id comes from its call's key, so making the call again continues that run. Hence these are idempotent. */
function entriesOf(app: App, interpreter: boolean): Entry[] {
  const { registry } = app;
  const entries: Entry[] = Array.from(registry.tools.values(), (definition) => ({
    ...definition,
    run: (args, call) => definition.run(checkedInput(definition, args), call),
  }));
  for (const workflow of registry.workflows.values()) {
    // A tool takes an object, so any other input is the value of one field.
    const bare =
      workflow.input && (jsonSchemaOf(workflow.input) as { type?: string }).type !== 'object'
        ? workflow.input
        : undefined;
    entries.push({
      name: WORKFLOW + workflow.name,
      description: workflow.description,
      effect: 'idempotent',
      input: bare ? z.object({ input: bare }) : workflow.input,
      run: (args, { key: id }, role) =>
        outcomeText(
          `workflow '${workflow.name}'`,
          app.run(workflow as Workflow, bare ? args.input : args, { id, role }),
        ),
    });
  }
  const subagents = Object.entries(registry.options.subagents ?? {});
  if (subagents.length > 0) {
    entries.push({
      name: 'task',
      description: [
        'Hand a task to a subagent.',
        ...subagents.map(([type, { description = '' }]) => `${type}: ${description}`),
      ].join('\n'),
      input: z.object({ subagent_type: z.string(), prompt: z.string() }),
      effectOf: (args) => registry.subagent(args.subagent_type)?.effect,
      run: (args, call) => subagentTool(registry, args.subagent_type).run(args, call),
    });
  }
  if (interpreter) {
    entries.push({
      name: 'eval',
      description: `Run a JavaScript program that combines tools and workflows. ${SCRIPT_RULES}`,
      effect: 'idempotent',
      input: z.object({ code: z.string() }),
      run: async ({ code }, { key: id }, role) =>
        clip(await outcomeText('script', app.runScript(String(code), { id, role })), LONGEST_SCRIPT_RESULT),
    });
  }
  return entries;
}

export class AppTools {
  readonly #entries: Map<string, Entry>;

  constructor(
    private readonly app: App,
    interpreter: boolean,
  ) {
    this.#entries = new Map(entriesOf(app, interpreter).map((entry) => [entry.name, entry]));
  }

  /** As offered to the model. Calls go through `runnable`, which checks input in the app's own words. */
  get tools(): StructuredToolInterface[] {
    return Array.from(this.#entries.values(), ({ name, description = name, input }) =>
      tool(() => '', {
        name,
        description,
        schema: (input ? jsonSchemaOf(input) : { type: 'object' }) as { type: 'object' },
      }),
    );
  }

  runnable(
    { name, args }: ToolCall,
    role: string | undefined,
  ): { tool: StructuredToolInterface; declaration: Declaration } | undefined {
    const entry = this.#entries.get(name);
    if (!entry) return undefined;
    return {
      tool: tool(() => entry.run(args, currentToolCall() as CurrentCall, role), { name, schema: { type: 'object' } }),
      declaration: declarationOf({ ...entry, effect: entry.effectOf?.(args) ?? entry.effect }),
    };
  }

  #grant(name: string, args?: Args): [Axis, string] {
    if (name.startsWith(WORKFLOW)) return ['workflows', name.slice(WORKFLOW.length)];
    return name === 'task' && this.#entries.has(name) ? ['subagents', String(args?.subagent_type)] : ['tools', name];
  }

  /** Why this role may not make the call, if it may not. It covers the agent's other tools too. */
  refusal({ name, args }: ToolCall, role: string | undefined): string | undefined {
    const grant = this.#grant(name, args);
    return this.app.registry.allows(role, ...grant) ? undefined : denial(this.roleOf(role), ...grant);
  }

  offers(name: string, role: string | undefined): boolean {
    const { registry } = this.app;
    const [axis, granted] = this.#grant(name);
    const names = axis === 'subagents' ? Object.keys(registry.options.subagents ?? {}) : [granted];
    return names.some((one) => registry.allows(role, axis, one));
  }

  roleOf(given: string | undefined): string | undefined {
    return this.app.registry.roleOf(given);
  }

  /** For the system prompt: the role's workflows, and what its scripts can call. */
  briefing(role: string | undefined): string {
    const { tools, workflows } = reachOf(this.app.registry, role);
    const lines = workflows.map(({ name, description = '' }) => `- ${WORKFLOW}${name}: ${description}`);
    const parts = lines.length > 0 ? ['These workflows are tools:', ...lines] : [];
    if (this.#entries.has('eval') && this.offers('eval', role)) {
      parts.push(
        'A script for eval can call:',
        ...tools.map((one) => signatureOf(one.name, one)),
        ...workflows.map((one) => signatureOf(WORKFLOW + one.name, one)),
      );
    }
    return parts.join('\n');
  }
}
