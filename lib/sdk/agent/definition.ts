/** What makes an agent the same agent. A run keeps a digest of each part, so a resume can say which one changed. */
import { canonicalJson } from '@/lib/json/canonical';
import { fingerprint, hashJson } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import { type Json, member, stringOf } from '@/lib/json/value';
import type { AgentFile } from './agent-file';
import type { McpTool } from './mcp';

export interface Definition {
  hash: string;
  parts: Record<string, string>;
}

/** What stands for a file that sets no limit, whatever the default is, so that a new default stops no open run. */
const UNSET_TOKENS = 4096;

export function definitionOf(file: AgentFile, tools: Iterable<McpTool>): Definition {
  const { model, system_prompt, budgets, pricing, output_schema, max_response_tokens = UNSET_TOKENS } = file;
  const described = [
    ...Object.entries({ model, system_prompt, max_response_tokens, budgets, pricing, output_schema }),
    ...Array.from(
      tools,
      ({ name, description, inputSchema, effect, keyPath }) =>
        [`tool ${name}`, { description, inputSchema: JSON.parse(inputSchema.text), effect, keyPath }] as const,
    ),
  ];
  const parts = Object.fromEntries(
    described
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, fingerprint(canonicalJson(toJson(value)))]),
  );
  return { hash: hashJson(toJson(parts)), parts };
}

/** Such as "model changed" or "tool add_expense was removed". */
export function changesSince(recorded: Json | undefined, { parts }: Definition): string[] {
  const before = recorded?.type === 'object' ? [...recorded.members.keys()] : [];
  return [...new Set([...before, ...Object.keys(parts)])].flatMap((name) => {
    const digest = stringOf(member(recorded, name));
    if (digest === parts[name]) return [];
    return `${name} ${digest === undefined ? 'was added' : parts[name] === undefined ? 'was removed' : 'changed'}`;
  });
}
