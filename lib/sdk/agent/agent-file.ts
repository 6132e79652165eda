/** Salvor's agent file. Whatever is wrong with one is reported with the file, the key and the cause, before anything runs. */
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { readFields } from '@/lib/domain/log/envelope';
import { effect } from '@/lib/domain/log/event-schema';
import { parseJson } from '@/lib/json/parse';
import { compileSchema } from '@/lib/json/schema';
import { tomlToJson } from '@/lib/json/toml';
import { anyJson } from '@/lib/json/typed';
import { isJson, type Json, member, stringOf } from '@/lib/json/value';
import { DrydockError, messageOf } from '@/lib/sdk/errors';

const text = z.string().regex(/\S/, 'must not be blank');
const count = z.number().min(0, 'must not be negative');
const amount = z
  .custom<Json>(
    (value) => isJson(value) && value.type === 'number' && Number(value.text) >= 0,
    'must be a number, 0 or more',
  )
  .transform((value) => Number(value.text));
const address = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });
/** Also keeps a key that was pasted here by mistake out of any message. */
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable');

const mcpServer = z
  .strictObject({
    command: text.optional(),
    args: z.array(z.string()).optional(),
    env: z.record(z.string(), z.string()).optional(),
    url: address.optional(),
    bearer_token_env: variable.optional(),
    timeout_seconds: amount.default(600),
    exclude_tools: z.array(z.string()).default([]),
    effect_overrides: z.record(z.string(), effect).default({}),
    idempotency_keys: z.record(z.string(), z.string().regex(/^[^.]+(\.[^.]+)*$/, 'must be a dotted path')).default({}),
  })
  .refine(({ command, url }) => !command !== !url, 'needs exactly one of `command` and `url`')
  .refine(({ url, args, env }) => !url || (!args && !env), 'has `args` or `env`, which go with `command`')
  .refine(
    ({ command, bearer_token_env }) => !command || !bearer_token_env,
    'has `bearer_token_env`, which goes with `url`',
  );

const agentFile = z
  .strictObject({
    model: text,
    name: text.max(64, 'may be at most 64 characters').optional(),
    system_prompt: z.string().optional(),
    system_prompt_path: text.optional(),
    max_response_tokens: count.min(1, 'must be at least 1').optional(),
    max_result_chars: count.min(1000, 'must be at least 1000').default(200_000),
    record_prompts: z.boolean().optional(),
    output_schema: anyJson.optional(),
    output_schema_path: text.optional(),
    llm: z
      .strictObject({
        base_url: address.optional(),
        base_url_env: variable.optional(),
        api_key_env: variable.optional(),
        api_key_kind: z.enum(['api_key', 'oauth']).optional(),
        max_retries: count.optional(),
        timeout_seconds: amount.optional(),
      })
      .default({}),
    budgets: z
      .strictObject({
        steps: count.optional(),
        tokens: count.optional(),
        cost_usd: amount.optional(),
        wall_time_seconds: amount.optional(),
      })
      .default({}),
    pricing: z.strictObject({ input_per_mtok: amount, output_per_mtok: amount }).optional(),
    mcp_servers: z.array(mcpServer).default([]),
    wasm_tools: z.custom(() => false, 'is not supported: serve those tools over MCP').optional(),
  })
  .superRefine((file, context) => {
    const flag = (path: string[], message: string): void => context.addIssue({ code: 'custom', path, message });
    for (const key of ['system_prompt', 'output_schema'] as const) {
      if (file[key] !== undefined && file[`${key}_path`]) flag([key], `cannot be given together with ${key}_path`);
    }
    if (file.budgets.cost_usd !== undefined && !file.pricing) flag(['budgets', 'cost_usd'], 'needs a [pricing] table');
  });

export type McpServerSpec = z.output<typeof mcpServer>;
export type AgentFile = z.output<typeof agentFile> & { path: string };

export function badAgent({ path }: { path: string }, cause: string): DrydockError {
  return new DrydockError('bad_agent', `${path}: ${cause}`);
}

/** The files that it names are read from beside it. */
export function readAgentFile(path: string): AgentFile {
  function attempt<Result>(key: string, read: () => Result): Result {
    try {
      return read();
    } catch (error) {
      // A TOML error quotes the lines around it, which may hold a server's secrets.
      const { line, column } = error as { line?: number; column?: number };
      throw badAgent(
        { path },
        `${key}${messageOf(error).split('\n')[0]}${line ? `, at line ${line}, column ${column}` : ''}`,
      );
    }
  }
  const beside = (name: string): string =>
    new TextDecoder('utf-8', { fatal: true })
      .decode(readFileSync(resolve(dirname(path), name)))
      .replaceAll('\r\n', '\n');

  const file = attempt('', () => readFields(agentFile, parseJson(tomlToJson(readFileSync(path))), 'The agent'));
  const { system_prompt_path: promptPath, output_schema_path: schemaPath } = file;
  const prompt = promptPath
    ? attempt('system_prompt_path: ', () => beside(promptPath))
    : file.system_prompt?.replaceAll('\r\n', '\n');
  const output_schema = schemaPath
    ? attempt('output_schema_path: ', () => parseJson(beside(schemaPath)))
    : file.output_schema;
  if (output_schema) {
    attempt('output_schema: ', () => compileSchema(output_schema));
    if (stringOf(member(output_schema, 'type')) !== 'object')
      throw badAgent({ path }, 'output_schema must have type = "object"');
  }
  return { ...file, path, system_prompt: prompt, output_schema };
}
