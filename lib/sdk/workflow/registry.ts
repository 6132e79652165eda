/** What an application has registered, and who may use it. With any role defined, whatever is not granted is denied. */
import { Client } from '@/lib/sdk/client';
import { DrydockError } from '@/lib/sdk/errors';
import type { Loop, Model, Subagent, ToolDefinition, Workflow } from './definitions';

export type Axis = 'tools' | 'subagents' | 'workflows';

/** Names, or `"*"` for all on that axis alone. Loops are granted as workflows. */
export type Role = Partial<Record<Axis, readonly string[]>>;

export interface Progress {
  run: string;
  /** `authored` gives a body that a model wrote. */
  kind: 'phase' | 'log' | 'authored';
  text: string;
}

export interface AppOptions {
  client?: Client;
  tools?: readonly ToolDefinition[];
  workflows?: readonly (Workflow | Loop)[];
  subagents?: Record<string, Subagent>;
  model?: Model;
  models?: Record<string, Model>;
  roles?: Record<string, Role>;
  /** For a caller with no role: `viewer` by default. */
  defaultRole?: string;
  /** Tools that a script from `eval` may call, besides reads. */
  scriptTools?: readonly string[];
  /** 1,000 by default, for a workflow that sets none. */
  maxSteps?: number;
  /** Of workflows within workflows: 2 by default. */
  maxDepth?: number;
  /** Further runs wait: 16 by default. */
  maxConcurrentRuns?: number;
  /** Not called for what is replayed. If it throws, the run goes on. */
  onProgress?: (progress: Progress) => void;
}

/** A tool's name inside a script. */
export const camelCase = (name: string): string => name.replace(/[_-]+(.?)/g, (_, next: string) => next.toUpperCase());

const own = <Value>(table: Record<string, Value> | undefined, key: string): Value | undefined =>
  table && Object.hasOwn(table, key) ? table[key] : undefined;

function refuse(message: string): never {
  throw new DrydockError('bad_definition', message);
}

function checkLoop({ name, start, tasks }: Loop): void {
  const unknown = [start, ...Object.values(tasks).flatMap(({ next = [] }) => next)].find((task) => !own(tasks, task));
  if (unknown !== undefined) refuse(`Loop ${name} names the task "${unknown}", which it does not define.`);
}

export class Registry {
  readonly client: Client;
  readonly tools: ReadonlyMap<string, ToolDefinition>;
  readonly workflows: ReadonlyMap<string, Workflow | Loop>;

  constructor(readonly options: AppOptions) {
    const { client = new Client(), tools = [], workflows = [], subagents = {} } = options;
    const names = [...tools, ...workflows].map(({ name }) => name).concat(Object.keys(subagents));
    for (const [at, name] of names.entries()) {
      if (!/^[\w-]{1,55}$/.test(name)) refuse(`The name "${name}" must be 1 to 55 letters, digits, _ or -.`);
      const twin = names.slice(0, at).find((other) => camelCase(other) === camelCase(name));
      if (twin !== undefined) refuse(`The name "${name}" is already taken, by "${twin}".`);
    }
    for (const { name } of tools)
      if (name.startsWith('workflow_')) refuse(`A tool's name may not begin with workflow_, as "${name}" does.`);
    for (const { name, retries, effect } of tools)
      if (retries && effect !== 'read') refuse(`${name} is not a read, so it cannot have retries.`);
    for (const workflow of workflows) {
      if (workflow.kind === 'loop') checkLoop(workflow);
      else if (workflow.mode === 'llm_authored') {
        if (!workflow.description?.trim())
          refuse(`Workflow ${workflow.name} needs a description for a model to write it from.`);
      } else if ((workflow.mode ?? 'code') !== 'code' || typeof workflow.run !== 'function') {
        refuse(`Workflow ${workflow.name} needs a run function, or the mode llm_authored.`);
      }
    }
    this.client = client;
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.workflows = new Map(workflows.map((workflow) => [workflow.name, workflow]));
  }

  subagent(type: string): Subagent | undefined {
    return own(this.options.subagents, type);
  }

  model(name: string | undefined): Model | undefined {
    return name === undefined ? this.options.model : own(this.options.models, name);
  }

  /** Undefined while no role is defined, when everything is allowed. */
  roleOf(given: string | undefined): string | undefined {
    const { roles = {}, defaultRole = 'viewer' } = this.options;
    return Object.keys(roles).length > 0 ? (given ?? defaultRole) : undefined;
  }

  allows(given: string | undefined, axis: Axis, name: string): boolean {
    const role = this.roleOf(given);
    return (
      role === undefined ||
      (own(this.options.roles, role)?.[axis] ?? []).some((granted) => granted === '*' || granted === name)
    );
  }
}

export const denial = (role: string | undefined, axis: Axis, name: string): string =>
  `The role "${role}" may not use the ${axis.slice(0, -1)} "${name}".`;
