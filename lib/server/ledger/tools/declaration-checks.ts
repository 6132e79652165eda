/**
 * Slips that leave a declaration readable and a safeguard off. Only an operator's file is checked for them: a version
 * that is already stored must load for ever, and an agent's schemas come from code that the operator may not own.
 */

import { templateFields } from '@/lib/domain/tools/call-words';
import type { Tool } from '@/lib/domain/tools/compiled-tool';
import { KEY_FIELDS } from '@/lib/domain/tools/provider-templates';
import { parseJson } from '@/lib/json/parse';
import { childPath } from '@/lib/json/path';
import { fieldStanding, idleKeywords, subschemas } from '@/lib/json/schema-lint';
import type { FieldProblem } from '@/lib/json/typed';
import { type Json, member } from '@/lib/json/value';

type SchemaKey = 'input_schema' | 'output_schema';

/** The resolve form shows a field of this format as an MCP result. */
const OWN_FORMATS = ['mcp-content'];
/** `true` and `false` are schemas too, so below `[….properties]` one of these settings would pass for a field. */
const SWITCHES = ['trust_completion', 'approval_override', 'additionalProperties', 'unevaluatedProperties'];

const currencyNames = new Intl.DisplayNames('en', { type: 'currency', fallback: 'none' });
const quoted = (text: string): string => JSON.stringify(text);

function* schemaMistakes(tool: Tool): Generator<FieldProblem> {
  for (const key of ['input_schema', 'output_schema'] as const) {
    const root = tool[key];
    if (!root) continue;
    yield* idleKeywords(root, `$.${key}`, OWN_FORMATS);
    for (const [schema, path] of subschemas(root, `$.${key}`)) {
      for (const name of SWITCHES.filter((name) => member(schema, 'properties', name)?.type === 'boolean'))
        yield { path: childPath(`${path}.properties`, name), message: 'is a setting, but here it declares a field' };
    }
  }
}

function* fieldMistakes(tool: Tool): Generator<FieldProblem> {
  const { summary, link, subject, provider_id, money } = tool.console ?? {};
  const standing = (key: SchemaKey, keys: string[]): string => (tool[key] ? fieldStanding(tool[key], keys) : 'open');
  const lacksField = (key: SchemaKey) => (field: string) => standing(key, [field]) === 'lacking';
  const inputLacks = lacksField('input_schema');
  const inputLacksPath = (path: string): boolean =>
    inputLacks(path) && standing('input_schema', path.split('.')) === 'lacking';
  const bothLack = (field: string): boolean => inputLacks(field) && standing('output_schema', [field]) !== 'named';
  const asksBy = (template?: string): string[] => templateFields(template).filter((field) => !KEY_FIELDS.has(field));

  const uses: [key: string, fields: (string | undefined)[], where: string, lacks: (field: string) => boolean][] = [
    ['identity', tool.identity, 'input_schema', inputLacksPath],
    ['console.summary', templateFields(summary), 'input_schema', inputLacksPath],
    ['console.link', asksBy(link), 'input_schema', inputLacksPath],
    ['console.subject', [subject], 'input_schema', inputLacks],
    ['console.provider_id', [provider_id], 'output_schema', lacksField('output_schema')],
    ['console.money.fields', money?.fields ?? [], 'input_schema or output_schema', bothLack],
    ['console.money.currency_field', [money?.currency_field], 'input_schema', inputLacks],
    ['lookup.url', asksBy(tool.lookup?.url), 'input_schema', inputLacksPath],
    ['lookup.where', Object.values(tool.lookup?.where ?? {}).flatMap(asksBy), 'input_schema', inputLacksPath],
    ['lookup.output', Object.keys(tool.lookup?.output ?? {}), 'output_schema', lacksField('output_schema')],
    // A masked name may belong to any tool, so no schema can rule it out.
    ['console.mask', tool.console?.mask ?? [], 'any schema', () => false],
  ];
  for (const [key, fields, where, lacks] of uses) {
    for (const field of fields.filter((field) => field !== undefined)) {
      const path = `$.${key}`;
      if (field !== field.trim()) yield { path, message: `names ${quoted(field)}, with outer spaces` };
      else if (lacks(field)) yield { path, message: `names ${quoted(field)}, which is not a field of ${where}` };
    }
  }
  for (const key of ['approval_above', 'ask_above', 'limit'] as const) {
    if (money?.[key] && money.fields.every(inputLacks))
      yield { path: `$.console.money.${key}`, message: 'needs one of money.fields to be in input_schema' };
  }
}

/** Safeguards that the tool's effect gives nothing to guard. Most often it is the effect that is wrong. */
function* effectMistakes({ effect, on_crash, console: table }: Tool, written: Json): Generator<FieldProblem> {
  const given = (key: string): boolean => member(written, key) !== undefined;
  const idle = {
    identity: effect === 'read' && given('identity'),
    declined: effect === 'read' && given('declined'),
    on_crash: effect === 'read' && on_crash === 'park',
    on_repeat:
      effect === 'read' ? given('on_repeat') : effect !== 'write' && member(written, 'on_repeat')?.text === '"hold"',
    repeat_window_days: effect !== 'write' && given('repeat_window_days'),
    'console.money.approval_above': effect === 'read' && table?.money?.approval_above !== undefined,
    'console.money.ask_above': effect !== 'write' && table?.money?.ask_above !== undefined,
    'console.money.limit': effect !== 'write' && table?.money?.limit !== undefined,
  };
  for (const [key, isIdle] of Object.entries(idle)) {
    if (isIdle) yield { path: `$.${key}`, message: `does nothing where effect is "${effect}"` };
  }
}

function* valueMistakes({ name, console: table }: Tool, written: Json): Generator<FieldProblem> {
  if (name !== name.trim()) yield { path: '$.name', message: `is ${quoted(name)}, with outer spaces` };
  if (member(written, 'from_agent')) yield { path: '$.from_agent', message: 'is set only by the server' };
  const { currency, approval_above } = table?.money ?? {};
  if (currency && !currencyNames.of(currency))
    yield { path: '$.console.money.currency', message: `is ${quoted(currency)}, which is no ISO 4217 currency` };
  if (table?.money?.exponent !== undefined && table.money.unit === 'major')
    yield { path: '$.console.money.exponent', message: 'does nothing where unit is "major"' };
  if (!approval_above && member(written, 'console', 'money', 'approval_override')?.text === 'false')
    yield { path: '$.console.money.approval_override', message: 'does nothing without approval_above' };
  for (const path of (table?.mask ?? []).filter((path) => /^\$?\.|\.\.|\.$|\*|\[\d*\]/.test(path))) {
    const message = `holds ${quoted(path)}. Write a name or a path such as "cards.number", which passes through arrays`;
    yield { path: '$.console.mask', message };
  }
}

/** A lookup that could take any record for a write's own would say that money moved when it did not. */
function* lookupMistakes(
  { lookup, effect, console: table, require_equal }: Tool,
  written: Json,
): Generator<FieldProblem> {
  if (!lookup) return;
  if (effect !== 'write') yield { path: '$.lookup', message: `does nothing where effect is "${effect}"` };
  const fields = [lookup.url, ...Object.values(lookup.where)].flatMap(templateFields);
  if (!lookup.url) {
    for (const key of ['headers', 'records', 'where', 'more', 'output', 'done_when', 'failed_when', 'absent_on_404'])
      if (member(written, 'lookup', key)) yield { path: `$.lookup.${key}`, message: 'does nothing without url' };
    return;
  }
  if (fields.length === 0)
    yield { path: '$.lookup.url', message: 'needs {idempotency_key} or an input field, here or in where' };
  if (lookup.url.includes('${'))
    yield { path: '$.lookup.url', message: 'cannot use the environment. Put a secret in headers' };
  if (lookup.settle === 'found' && !fields.some((field) => KEY_FIELDS.has(field)) && !table?.provider_id)
    yield {
      path: '$.lookup.settle',
      message: 'needs the lookup to go by {idempotency_key}, or console.provider_id to be set',
    };
  for (const field of require_equal.filter((name) => lookup.output && !(name in lookup.output)))
    yield { path: '$.lookup.output', message: `lacks ${quoted(field)}, which require_equal names` };
}

export function mistakesIn(tool: Tool): FieldProblem[] {
  const written = parseJson(tool.source);
  return [
    ...valueMistakes(tool, written),
    ...schemaMistakes(tool),
    ...fieldMistakes(tool),
    ...effectMistakes(tool, written),
    ...lookupMistakes(tool, written),
  ];
}
