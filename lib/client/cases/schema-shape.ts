/** What a JSON Schema allows, once its references, `allOf`, `anyOf` and `oneOf` are worked out as far as a form needs. */
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';

export interface Shape {
  /** `null` among them. Undefined if it may be anything. */
  types?: string[];
  /** The only values other than null, if it lists them. */
  options?: Json[];
  properties: Map<string, Json>;
  required: string[];
  /** It takes no members but its `properties`. */
  closed?: boolean;
  items?: Json;
  format?: string;
  description?: string;
}

const ANYTHING: Shape = { properties: new Map(), required: [] };

function ownShape(schema: Json | undefined): Shape {
  const [type, only, properties] = ['type', 'const', 'properties'].map((key) => member(schema, key));
  const listed = only ? [only] : itemsOf(member(schema, 'enum'));
  const types = type ? (type.type === 'array' ? type.items : [type]).map(plainText) : listed.map((value) => value.type);
  return {
    types: types.length > 0 ? types : undefined,
    options: listed.length > 0 ? listed.filter((value) => value.type !== 'null') : undefined,
    properties: new Map(properties?.type === 'object' ? properties.members : []),
    required: itemsOf(member(schema, 'required')).map(plainText),
    closed: member(schema, 'additionalProperties')?.text === 'false' || undefined,
    items: member(schema, 'items'),
    format: stringOf(member(schema, 'format')),
    description: stringOf(member(schema, 'description')),
  };
}

/** A member that several shapes have gets all their schemas, under `keyword`. */
function joinedProperties(shapes: readonly Shape[], keyword: 'allOf' | 'anyOf'): Shape['properties'] {
  const grouped = new Map<string, Json[]>();
  for (const { properties } of shapes)
    for (const [name, schema] of properties) grouped.set(name, [...(grouped.get(name) ?? []), schema]);
  return new Map(
    Array.from(grouped, ([name, all]) => [name, all.length > 1 ? toJson({ [keyword]: all }) : (all[0] as Json)]),
  );
}

function both(first: Shape, second: Shape): Shape {
  const given = Object.fromEntries(Object.entries(first).filter(([, value]) => value !== undefined));
  const required = [...first.required, ...second.required];
  return { ...second, ...given, properties: joinedProperties([first, second], 'allOf'), required };
}

/** Of several objects, it has every member, and requires those that all require. */
function either(choices: readonly Shape[]): Shape {
  const real = choices.filter(({ types }) => types?.join() !== 'null');
  const [first = ANYTHING] = real;
  return {
    ...(real.length === 1 && first),
    types: choices.every(({ types }) => types) ? [...new Set(choices.flatMap(({ types = [] }) => types))] : undefined,
    options: real.every(({ options }) => options) ? real.flatMap(({ options = [] }) => options) : undefined,
    properties: joinedProperties(real, 'anyOf'),
    required: first.required.filter((name) => real.every(({ required }) => required.includes(name))),
  };
}

/** An agent's schema may refer to itself without end. */
const MOST_STEPS = 5000;

/** Gives the shape of any part of `root`. */
export function shapesIn(root: Json): (schema: Json | undefined) => Shape {
  let steps = 0;
  function target(ref: string | undefined): Json | undefined {
    if (!ref || !/^#(\/|$)/.test(ref)) return undefined;
    const keys = (unlessThrown(() => decodeURIComponent(ref)) ?? ref).split('/').slice(1);
    return member(root, ...keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')));
  }
  function shapeOf(schema: Json | undefined, depth = 0): Shape {
    if (!schema || depth > 10 || steps++ > MOST_STEPS) return ANYTHING;
    const under = (keyword: string): Shape[] =>
      itemsOf(member(schema, keyword)).map((part) => shapeOf(part, depth + 1));
    const choices = [under('anyOf'), under('oneOf')].filter((shapes) => shapes.length > 0).map(either);
    const referred = shapeOf(target(stringOf(member(schema, '$ref'))), depth + 1);
    return [referred, ...under('allOf'), ...choices].reduce(both, ownShape(schema));
  }
  return shapeOf;
}
