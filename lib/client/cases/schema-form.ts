/** A form from a JSON Schema, and JSON text from what was typed into it. No number passes through a float. */
import type { FormSpec } from '@/lib/api/cases/case-answers';
import { humanize } from '@/lib/domain/text';
import { type Denomination, moneyOf, parseAmount } from '@/lib/domain/tools/money';
import { JsonError, parseJson, tryParseJson } from '@/lib/json/parse';
import { printPath } from '@/lib/json/path';
import { printJson, verbatim } from '@/lib/json/print';
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';

export interface Option {
  label: string;
  /** JSON text. */
  value: string;
}

/** `lines` is a list of strings, one a line. `mcp` is text, recorded as an MCP result's one block. */
export type Control =
  | { type: 'text' | 'integer' | 'number' | 'lines' | 'mcp' | 'json' }
  | { type: 'money'; denomination: Denomination; quoted: boolean }
  | { type: 'choice'; options: Option[] }
  | { type: 'locked'; option: Option };

export interface Field {
  /** Such as `$.refund_id`: the key of its typed text, and the path of the server's complaints about it. */
  path: string;
  keys: string[];
  label: string;
  hint?: string;
  control: Control;
  /** Whether each of `keys` must be present once its parent is. */
  required: boolean[];
  nullable: boolean;
}

export type Typed = Readonly<Record<string, string>>;

const DEEPEST = 4;
const YES_OR_NO = [
  { label: 'Yes', value: 'true' },
  { label: 'No', value: 'false' },
];

/** Follows a local `$ref`, and sees through the "this or null" that schema generators write for optional fields. */
function simplify(
  schema: Json | undefined,
  root: Json,
): { schema: Json | undefined; types: string[]; nullable: boolean } {
  const target = (from: Json | undefined): Json | undefined => {
    const ref = stringOf(member(from, '$ref'));
    return ref?.startsWith('#/') ? member(root, ...ref.slice(2).split('/')) : from;
  };
  const choices = itemsOf(member(target(schema), 'anyOf') ?? member(target(schema), 'oneOf'));
  const others = choices.filter((choice) => stringOf(member(choice, 'type')) !== 'null');
  const found = target(others.length === 1 ? others[0] : schema);
  const type = member(found, 'type');
  const named = (type?.type === 'array' ? type.items : type ? [type] : []).map(plainText);
  const types = others.length > 1 ? ['several'] : named.filter((name) => name !== 'null');
  return { schema: found, types, nullable: others.length < choices.length || named.includes('null') };
}

function controlOf(schema: Json | undefined, types: string[], money: Denomination | undefined): Control {
  const only = member(schema, 'const');
  const allowed = only ? [only] : itemsOf(member(schema, 'enum'));
  if (allowed.length > 0)
    return { type: 'choice', options: allowed.map((value) => ({ label: plainText(value), value: value.text })) };
  if (stringOf(member(schema, 'format')) === 'mcp-content') return { type: 'mcp' };
  if (money) return { type: 'money', denomination: money, quoted: types.join() === 'string' };
  if (types.length === 0 || types.includes('string')) return { type: 'text' };
  if (types.includes('number')) return { type: 'number' };
  if (types.join() === 'integer') return { type: 'integer' };
  if (types.join() === 'boolean') return { type: 'choice', options: YES_OR_NO };
  return { type: stringOf(member(schema, 'items', 'type')) === 'string' ? 'lines' : 'json' };
}

/** The form's fields, or none if the schema does not say what the value holds. */
export function fieldsOf(spec: FormSpec): Field[] {
  if (spec.schema === undefined) return [];
  const root = parseJson(spec.schema);
  const locked = new Map(spec.locked);

  function visit(declared: Json | undefined, keys: string[], required: boolean[], titles: string[]): Field[] {
    const { schema, types, nullable } = simplify(declared, root);
    const key = keys.at(-1);
    const top = keys.length === 1 ? key : undefined;
    const money = top !== undefined && spec.money?.fields.includes(top) ? spec.money.denomination : undefined;
    const title =
      stringOf(member(declared, 'title')) ?? humanize((money ? key?.replace(/_?(cents|minor)$/i, '') : key) || 'value');
    const lockedText = top === undefined ? undefined : locked.get(top);

    const properties = member(schema, 'properties');
    const needed = itemsOf(member(schema, 'required')).map(plainText);
    const names = new Set([...(properties?.type === 'object' ? properties.members.keys() : []), ...needed]);
    if (names.size > 0 && lockedText === undefined && keys.length < DEEPEST) {
      return [...names].flatMap((name) =>
        visit(
          member(properties, name),
          [...keys, name],
          [...required, needed.includes(name)],
          key ? [...titles, title] : [],
        ),
      );
    }

    let control = controlOf(schema, types, money);
    if (lockedText !== undefined) {
      const value = parseJson(lockedText);
      control = {
        type: 'locked',
        option: { label: moneyOf(value, money)?.text ?? plainText(value), value: lockedText },
      };
    }
    if (key === undefined && (control.type === 'json' || (control.type === 'text' && types.join() !== 'string')))
      return [];
    const hint = stringOf(member(declared, 'description') ?? member(schema, 'description'));
    const label = [...titles, title].filter(Boolean).join(': ');
    return [{ path: printPath(keys), keys, label, hint, control, required, nullable }];
  }
  return visit(root, [], [], []);
}

export function isRequired(field: Field): boolean {
  return field.required.every(Boolean) && !field.nullable;
}

/** What a field shows: what was typed, or else the one value that it must have. */
export function shownText({ control, path, required }: Field, typed: Typed): string {
  if (control.type === 'locked') return control.option.value;
  const only =
    control.type === 'choice' && control.options.length === 1 && required.every(Boolean)
      ? control.options[0]
      : undefined;
  return typed[path] ?? only?.value ?? '';
}

function encode(control: Control, text: string): { json: string } | { error: string } {
  switch (control.type) {
    case 'text':
      return { json: JSON.stringify(text) };
    case 'mcp':
      return { json: JSON.stringify([{ type: 'text', text }]) };
    case 'lines':
      return {
        json: JSON.stringify(
          text
            .split('\n')
            .map((line) => line.trim())
            .filter(Boolean),
        ),
      };
    case 'integer':
      return /^-?\d+$/.test(text) ? { json: String(BigInt(text)) } : { error: 'Enter a whole number, in digits only.' };
    case 'number':
      return /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text)
        ? { json: text }
        : { error: 'Enter a number, such as 12.5.' };
    case 'money': {
      const amount = parseAmount(text, control.denomination);
      if (amount === undefined)
        return { error: `Enter an amount in ${control.denomination.currency}, such as 1,250.00.` };
      return { json: control.quoted ? JSON.stringify(amount) : amount };
    }
    default: {
      const value = tryParseJson(text);
      return value instanceof JsonError ? { error: `This is not JSON: ${value.message}.` } : { json: value.text };
    }
  }
}

export interface Built {
  /** JSON text of all that could be read. It is the answer only if there are no errors. */
  text: string;
  errors: Record<string, string>;
}

export function buildValue(fields: readonly Field[], typed: Typed): Built {
  const errors: Record<string, string> = {};
  const textOf = (field: Field): string => shownText(field, typed).trim();
  // An optional group is left out whole, until something is typed into it.
  const present = (keys: string[]): boolean =>
    fields.some((field) => textOf(field) && keys.every((key, at) => field.keys[at] === key));
  const root = new Map<string, unknown>();

  for (const field of fields) {
    const { keys, required, control } = field;
    const wanted = required.map((must, at) => must || present(keys.slice(0, at + 1)));
    let parent = root;
    let slot = '';
    for (const [at, key] of keys.entries()) {
      if (!parent.has(slot)) parent.set(slot, new Map());
      parent = parent.get(slot) as Map<string, unknown>;
      slot = key;
      if (!wanted[at]) break;
    }
    if (!wanted.every(Boolean)) continue;
    const empty = field.nullable
      ? { json: 'null' }
      : control.type === 'lines'
        ? { json: '[]' }
        : { error: 'This is required.' };
    const encoded = textOf(field) ? encode(control, textOf(field)) : empty;
    if ('json' in encoded) parent.set(slot, verbatim(encoded.json));
    else errors[field.path] = encoded.error;
  }
  return { text: root.has('') ? printJson(root.get('')) : '', errors };
}
