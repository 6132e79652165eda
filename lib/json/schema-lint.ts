/** Finds the parts of a valid JSON Schema that check nothing, such as a misspelt keyword, and the fields that it lacks. */
import { childPath } from './path';
import { vocabularyOf } from './schema';
import type { FieldProblem } from './typed';
import { itemsOf, type Json, member, stringOf } from './value';

const words = (text: string): string[] => text.split(/\s+/);

/** Keywords whose value is a schema or a list of schemas. */
const HOLDS_SCHEMAS = words(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema`);
/** Keywords whose value maps names of the author's choosing to schemas. */
const NAMES_SCHEMAS = words('properties patternProperties dependentSchemas dependencies $defs definitions');

/** A value of any other type passes these keywords unchecked. */
const KEYWORDS_BY_TYPE = {
  number: words('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf'),
  string: words('minLength maxLength pattern'),
  array: words('items prefixItems contains minItems maxItems uniqueItems'),
  object: words('properties required additionalProperties minProperties maxProperties'),
};

const membersOf = (value: Json | undefined): [string, Json][] => (value?.type === 'object' ? [...value.members] : []);
const oneOrMany = (value: Json | undefined): readonly Json[] =>
  value?.type === 'array' ? value.items : value ? [value] : [];

/** This schema and every schema inside it, each with its path. */
export function* subschemas(schema: Json, path: string): Generator<[schema: Json, path: string]> {
  yield [schema, path];
  for (const [keyword, value] of membersOf(schema)) {
    const at = childPath(path, keyword);
    if (NAMES_SCHEMAS.includes(keyword)) {
      for (const [name, inner] of membersOf(value)) yield* subschemas(inner, childPath(at, name));
    } else if (HOLDS_SCHEMAS.includes(keyword)) {
      for (const [nth, inner] of oneOrMany(value).entries())
        yield* subschemas(inner, inner === value ? at : childPath(at, nth));
    }
  }
}

/** The type that a keyword checks, if the schema's `type` rules that one out. */
function excludedType(schema: Json, keyword: string): string | undefined {
  const allowed = oneOrMany(member(schema, 'type')).map((type) => stringOf(type)?.replace('integer', 'number'));
  const [checked] = Object.entries(KEYWORDS_BY_TYPE).find(([, keywords]) => keywords.includes(keyword)) ?? [];
  return allowed.length > 0 && !allowed.includes(checked) ? checked : undefined;
}

/** Each keyword, at any depth, that a validator would skip. One that starts with `x-` is meant to be skipped. */
export function idleKeywords(root: Json, rootPath: string, ownFormats: readonly string[]): FieldProblem[] {
  const { keywords, formats } = vocabularyOf(root);
  function complaint(schema: Json, keyword: string, value: Json): string | undefined {
    if (keyword.startsWith('x-')) return undefined;
    if (!keywords.has(keyword)) return 'is not a keyword of this schema’s dialect';
    const format = keyword === 'format' ? stringOf(value) : undefined;
    if (format !== undefined && !formats.has(format) && !ownFormats.includes(format))
      return `is ${value.text}, which is not a format that can be checked`;
    if ((keyword === 'then' || keyword === 'else') && !member(schema, 'if')) return 'does nothing without `if`';
    const type = excludedType(schema, keyword);
    return type && `checks only values of type ${type}, which \`type\` rules out here`;
  }
  return [...subschemas(root, rootPath)].flatMap(([schema, path]) =>
    membersOf(schema).flatMap(([keyword, value]) => {
      const message = complaint(schema, keyword, value);
      return message ? { path: childPath(path, keyword), message } : [];
    }),
  );
}

/** The schemas that describe the same value as these: themselves, their alternatives, and what they refer to. */
function partsOf(root: Json, schemas: readonly Json[]): Json[] {
  // A set visits what is added to it meanwhile, and only once, so a reference to itself ends.
  const parts = new Set(schemas);
  for (const part of parts) {
    const [start, ...pointer] = stringOf(member(part, '$ref'))?.split('/') ?? [];
    const inner = words('allOf anyOf oneOf then else').map((keyword) => member(part, keyword));
    if (start === '#') inner.push(member(root, ...pointer));
    for (const schema of inner.flatMap(oneOrMany)) parts.add(schema);
  }
  return [...parts];
}

/** Whether a schema names the field that these keys lead to. One without `properties` leaves that `open`. */
export function fieldStanding(root: Json, keys: readonly string[]): 'named' | 'open' | 'lacking' {
  let schemas = [root];
  for (const key of keys) {
    const parts = partsOf(root, schemas);
    const types = parts.flatMap((part) => oneOrMany(member(part, 'type'))).map(stringOf);
    if (types.length > 0 && !types.includes('object')) return 'lacking';
    schemas = parts.flatMap((part) => member(part, 'properties', key) ?? []);
    const required = parts.some((part) => itemsOf(member(part, 'required')).map(stringOf).includes(key));
    if (schemas.length === 0 && !required) return parts.some((part) => member(part, 'properties')) ? 'lacking' : 'open';
  }
  return 'named';
}
