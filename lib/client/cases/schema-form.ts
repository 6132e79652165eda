/** The fields of a form, from a JSON Schema. */
import type { FormSpec } from '@/lib/api/cases/case-answers';
import { humanize } from '@/lib/domain/text';
import { type Denomination, moneyOf } from '@/lib/domain/tools/money';
import { parseJson } from '@/lib/json/parse';
import { printPath } from '@/lib/json/path';
import { toJson } from '@/lib/json/print';
import { type Json, member, plainText, stringOf } from '@/lib/json/value';
import { type Shape, shapesIn } from './schema-shape';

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
  /** For each of `keys`, whether it must be present once its parent is, and whether it may be null. */
  levels: { required: boolean; nullable: boolean }[];
}

const DEEPEST = 4;
const YES_OR_NO = [
  { label: 'Yes', value: 'true' },
  { label: 'No', value: 'false' },
];

const typesOf = ({ types = [] }: Shape): string[] => types.filter((type) => type !== 'null');

function controlOf(shape: Shape, item: Shape, money: Denomination | undefined): Control {
  const types = typesOf(shape);
  if (shape.options?.length) {
    const options = new Map(shape.options.map((value) => [value.text, { label: plainText(value), value: value.text }]));
    return { type: 'choice', options: [...options.values()] };
  }
  if (shape.format === 'mcp-content') return { type: 'mcp' };
  if (money) return { type: 'money', denomination: money, quoted: types.join() === 'string' };
  if (types.length === 0 || types.includes('string')) return { type: 'text' };
  if (types.includes('number')) return { type: 'number' };
  if (types.join() === 'integer') return { type: 'integer' };
  if (types.join() === 'boolean') return { type: 'choice', options: YES_OR_NO };
  return { type: typesOf(item).join() === 'string' ? 'lines' : 'json' };
}

/** For a write whose declaration does not say what its result holds. */
const referenceSchema = (field: string): Json =>
  toJson({
    properties: { [field]: { type: 'string', description: 'What the provider calls it, such as a refund’s id.' } },
  });

/** The form's fields, or none if the schema does not say what the value holds. */
export function fieldsOf(spec: FormSpec): Field[] {
  const root = parseJson(spec.schema ?? '{}');
  const shapeOf = shapesIn(root);
  const locked = new Map(spec.locked);

  function visit(
    declared: Json | undefined,
    keys: string[],
    above: Field['levels'],
    required: boolean,
    titles: string[],
  ): Field[] {
    const shape = shapeOf(declared);
    const key = keys.at(-1);
    const levels = key === undefined ? [] : [...above, { required, nullable: shape.types?.includes('null') ?? false }];
    const top = keys.length === 1 ? key : undefined;
    const money = top !== undefined && spec.money?.fields.includes(top) ? spec.money.denomination : undefined;
    const named = stringOf(member(declared, 'title')) ?? humanize(key || 'value');
    // An amount is typed in major units, whatever its field is called.
    const title = (money && named.replace(/[ (]*(in )?(cents|minor( units)?)\)?$/i, '')) || (money ? 'Amount' : named);
    const lockedText = top === undefined ? undefined : locked.get(top);

    const names = new Set([...shape.properties.keys(), ...shape.required]);
    if (names.size > 0 && lockedText === undefined && keys.length < DEEPEST) {
      const needed = [...shape.required, ...(key === undefined ? locked.keys() : [])];
      return [...new Set([...names, ...needed])].flatMap((name) =>
        visit(
          shape.properties.get(name),
          [...keys, name],
          levels,
          needed.includes(name),
          key ? [...titles, title] : [],
        ),
      );
    }

    let control = controlOf(shape, shapeOf(shape.items), money);
    if (lockedText !== undefined) {
      const value = parseJson(lockedText);
      control = {
        type: 'locked',
        option: { label: moneyOf(value, money)?.text ?? plainText(value), value: lockedText },
      };
    }
    if (key === undefined && (control.type === 'json' || !shape.types) && control.type !== 'mcp') return [];
    const label = [...titles, title].filter(Boolean).join(': ');
    return [{ path: printPath(keys), keys, label, hint: shape.description, control, levels }];
  }

  const fields = visit(root, [], [], true, []);
  const { closed, types = ['object'] } = shapeOf(root);
  if (fields.length > 0 || spec.reference === undefined || closed || !types.includes('object')) return fields;
  return visit(referenceSchema(spec.reference), [], [], true, []);
}

export function isRequired({ levels }: Field): boolean {
  return levels.every(({ required, nullable }) => required && !nullable);
}
