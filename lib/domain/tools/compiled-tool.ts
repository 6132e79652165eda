/** One version of a declaration, ready to judge calls. */
import { RE2JS } from 're2js';
import { changesThings } from '@/lib/domain/driving/calls';
import type { RunRecord } from '@/lib/domain/driving/run-record';
import { readFields } from '@/lib/domain/log/envelope';
import type { Effect } from '@/lib/domain/log/events';
import { badRequest, type Problem, Refusal } from '@/lib/domain/refusal';
import { positionalKey } from '@/lib/domain/tools/positional-key';
import { type ConsoleTable, type ToolDeclaration, toolDeclaration } from '@/lib/domain/tools/tool';
import { canonicalJson, sameValue } from '@/lib/json/canonical';
import { fingerprint, hashJson, sha256 } from '@/lib/json/hash';
import { parseJson } from '@/lib/json/parse';
import { childPath } from '@/lib/json/path';
import { printJson, toJson } from '@/lib/json/print';
import { compileSchema, type SchemaCheck } from '@/lib/json/schema';
import { type Json, member, plainText } from '@/lib/json/value';

export interface Tool extends ToolDeclaration {
  version: string;
  /** The declaration as JSON text. */
  source: string;
  checkInput: SchemaCheck;
  checkOutput: SchemaCheck | undefined;
  /** Whether an error's text matches one of the `declined` patterns. */
  isDecline(message: string): boolean;
}

function compile(key: string, schema: Json, fromAgent: boolean): SchemaCheck {
  try {
    return compileSchema(schema, { fromAgent });
  } catch (error) {
    throw new Refusal('bad_request', `${key} is not a JSON Schema: ${(error as Error).message}`);
  }
}

/** RE2 matches in linear time, so no pattern can stall the server. */
function compilePattern(pattern: string): RE2JS {
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(pattern);
  } catch (error) {
    throw new Refusal('bad_request', `declined holds a pattern that cannot be read: ${(error as Error).message}`);
  }
  if (compiled.matcher('').find()) {
    throw new Refusal('bad_request', `declined holds ${JSON.stringify(pattern)}, which matches any error`);
  }
  return compiled;
}

export function toolFrom(source: string): Tool {
  const value = parseJson(source);
  const declaration = readFields(toolDeclaration, value, 'The declaration');
  const { input_schema, output_schema } = declaration;
  const declines = declaration.declined.map(compilePattern);
  return {
    ...declaration,
    isDecline: (message) => declines.some((pattern) => pattern.matcher(message).find()),
    version: sha256(canonicalJson(value)).slice(0, 12),
    source,
    checkInput: compile('input_schema', input_schema, declaration.from_agent),
    checkOutput: output_schema && compile('output_schema', output_schema, declaration.from_agent),
  };
}

/** What becomes of a call of this tool that is left open. */
export function openPolicyOf({ trust_completion, effect, on_crash }: Tool): RunRecord['openPolicy'] {
  if (!trust_completion) return 'untrusted';
  return changesThings(effect) && on_crash === 'park' ? 'park' : undefined;
}

/**
 * The key of a call: from its position or, if the tool declares key fields, from their values. Its `identity` fields
 * count too, or the provider would answer one write with another's result.
 */
export function idempotencyKey(tool: Tool, run: string, seq: number, input: Json): string {
  if (tool.idempotency_key.length === 0) return positionalKey(tool.name, run, seq);
  const parts = new Map<string, unknown>([
    ['run', run],
    ['tool', tool.name],
  ]);
  for (const field of tool.idempotency_key) {
    const value = member(input, field);
    if (!value)
      throw badRequest(`The input for ${tool.name} has no key`, [
        { path: childPath('$', field), message: 'is required' },
      ]);
    parts.set(field, value);
  }
  for (const path of tool.identity.filter((field) => !tool.idempotency_key.includes(field))) {
    parts.set(`identity ${path}`, member(input, path) ?? member(input, ...path.split('.')));
  }
  return hashJson(toJson(parts));
}

/** The `require_equal` fields in which an output differs from its call's input. */
export function mismatches(tool: Tool, input: Json, output: Json): Problem[] {
  return tool.require_equal.flatMap((field) => {
    const [asked, given] = [member(input, field), member(output, field)];
    if (asked && given && sameValue(asked, given)) return [];
    return [{ path: childPath('$', field), message: 'must equal the value that the agent asked for' }];
  });
}

/** The digest of the field that `[console]` names as a write's subject (in its input) or provider id (in its output). */
export function refOf(
  table: ConsoleTable | undefined,
  role: 'subject' | 'provider_id',
  value: Json,
): string | undefined {
  const field = table?.[role];
  const found = field === undefined ? undefined : member(value, field);
  return found && found.type !== 'null' ? fingerprint(JSON.stringify([role, plainText(found)])) : undefined;
}

/** Why the log would not take this output from a client, if it would not. */
export function refusalOfOutput(tool: Tool, input: Json, output: Json): Refusal | undefined {
  const refused = (why: string): Refusal => new Refusal('client_completion_refused', `${tool.name} ${why}`);
  if (!tool.checkOutput) return refused('declares no output_schema, so a client may not record its result.');
  const problems = tool.checkOutput(output);
  if (problems.length > 0) return badRequest(`The output does not match the schema of ${tool.name}`, problems);
  const [differs] = mismatches(tool, input, output);
  return differs && refused(`reported a result that is not this call's: ${differs.path} ${differs.message}.`);
}

/** Equal for names that a person would take for one. */
export const comparableName = (name: string): string => name.normalize('NFKC').trim().toLowerCase();

/** The whole declaration that stands for one which an agent has sent. */
export function sourceOfSent(
  name: string,
  sent: { effect: Effect; on_crash?: string; output_schema?: unknown },
): string {
  const { effect, on_crash = effect === 'write' ? 'park' : 'retry', output_schema = {}, ...rules } = sent;
  const fixed = { trust_completion: true, input_schema: {} };
  return printJson({ name, effect, on_crash, ...fixed, output_schema, from_agent: true, ...rules });
}
