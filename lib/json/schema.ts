/**
 * JSON Schema over `Json`. Ajv judges structure. It never sees a real number, only whether the literal is an integer:
 * every keyword that depends on a number's value is answered here, from the digits as written.
 */
import { Ajv, type AnySchema, type ErrorObject } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { DataValidationCxt } from 'ajv/dist/types';
import addFormats from 'ajv-formats';
import { RE2JS } from 're2js';
import { sameJson, valueForm } from './canonical';
import { compareNumbers, isIntegerLiteral, isMultiple } from './number';
import { printPath } from './path';
import { toJson } from './print';
import type { FieldProblem } from './typed';
import { itemsOf, type Json, member, stringOf } from './value';

export type SchemaCheck = (value: Json) => FieldProblem[];

/** From each container that Ajv is given, back to its source. */
const sources = new WeakMap<object, Json>();

function lower(value: Json, number: (text: string) => number): unknown {
  if (value.type === 'number') return number(value.text);
  if (value.type === 'null') return null;
  if (value.type !== 'array' && value.type !== 'object') return value.value;
  const container =
    value.type === 'array'
      ? value.items.map((item) => lower(item, number))
      : Object.fromEntries(Array.from(value.members, ([key, item]) => [key, lower(item, number)]));
  sources.set(container, value);
  return container;
}

const standIn = (text: string): number => (isIntegerLiteral(text) ? 0 : 0.5);

function child(parent: Json | undefined, key: string | number): Json | undefined {
  return parent?.type === 'array' ? parent.items[Number(key)] : member(parent, String(key));
}

/** Gives the complaint, or false when the value passes. */
type ExactRule = (value: Json, expected: Json) => string | false;

const bound =
  (passes: (order: number) => boolean, words: string): ExactRule =>
  (value, limit) =>
    value.type === 'number' && !passes(compareNumbers(value.text, limit.text)) && `must be ${words} ${limit.text}`;

const EXACT_RULES: Record<string, ExactRule> = {
  minimum: bound((order) => order >= 0, 'at least'),
  maximum: bound((order) => order <= 0, 'at most'),
  exclusiveMinimum: bound((order) => order > 0, 'above'),
  exclusiveMaximum: bound((order) => order < 0, 'below'),
  multipleOf: (value, step) =>
    value.type === 'number' && !isMultiple(value.text, step.text) && `must be a multiple of ${step.text}`,
  const: (value, only) => !sameJson(value, only) && `must be ${only.text}`,
  enum: (value, allowed) => !itemsOf(allowed).some((one) => sameJson(value, one)) && `must be one of ${allowed.text}`,
  uniqueItems: (value, unique) =>
    unique.text === 'true' &&
    new Set(itemsOf(value).map(valueForm)).size < itemsOf(value).length &&
    'must not hold an item twice',
};

/** Matches in linear time, so no pattern can stall the server. One that needs backtracking is not enforced. */
function linearRegExp(pattern: string): { test(text: string): boolean } {
  try {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
    return { test: (text) => compiled.matcher(text).find(), toString: () => pattern } as {
      test(text: string): boolean;
    };
  } catch {
    return /(?:)/;
  }
}

function exactAjv(Dialect: typeof Ajv, fromAgent: boolean): Ajv {
  const options = { strict: false, logger: false, ownProperties: true, validateSchema: false } as const;
  const ajv = new Dialect({
    ...options,
    passContext: true,
    meta: false,
    code: fromAgent ? { regExp: Object.assign(linearRegExp, { code: '' }) } : {},
  });
  addFormats(ajv);
  for (const [keyword, rule] of Object.entries(EXACT_RULES)) {
    ajv.removeKeyword(keyword).addKeyword({
      keyword,
      compile(_value, parentSchema) {
        const expected = member(sources.get(parentSchema), keyword) as Json;
        function check(this: Json, data: unknown, place?: DataValidationCxt): boolean {
          let value = sources.get(data as object);
          if (typeof data === 'number') {
            value = place?.parentData ? child(sources.get(place.parentData), place.parentDataProperty) : this;
          }
          const message = rule(value ?? toJson(data), expected);
          check.errors = message ? [{ keyword, message, params: {} }] : [];
          return !message;
        }
        check.errors = [] as Partial<ErrorObject>[];
        return check;
      },
    });
  }
  return ajv;
}

function problemOf({ instancePath, params, message = 'is not allowed' }: ErrorObject, root: Json): FieldProblem {
  const steps: (string | number)[] = [];
  let value: Json | undefined = root;
  for (const escaped of instancePath.split('/').slice(1)) {
    const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
    steps.push(value?.type === 'array' ? Number(key) : key);
    value = child(value, key);
  }
  const { missingProperty, additionalProperty } = params;
  if (missingProperty !== undefined) return { path: printPath([...steps, missingProperty]), message: 'is required' };
  if (additionalProperty !== undefined) {
    return { path: printPath([...steps, additionalProperty]), message: 'is not allowed' };
  }
  return { path: printPath(steps), message };
}

const dialectOf = (schema: Json): typeof Ajv =>
  stringOf(member(schema, '$schema'))?.includes('draft-07') ? Ajv : Ajv2020;

const vocabularies = new Map<typeof Ajv, Ajv>();

/** The keywords and formats that have a meaning in this schema's dialect. Any other is skipped in silence. */
export function vocabularyOf(schema: Json): { keywords: Set<string>; formats: Set<string> } {
  const Dialect = dialectOf(schema);
  const ajv = vocabularies.get(Dialect) ?? exactAjv(Dialect, false);
  vocabularies.set(Dialect, ajv);
  const { RULES, formats } = ajv;
  // Ajv reads `$anchor` while it resolves references, and so has no rule for it.
  return { keywords: new Set([...Object.keys(RULES.keywords), '$anchor']), formats: new Set(Object.keys(formats)) };
}

/** Compiling a meta-schema takes tens of milliseconds, so each dialect has one checker for all schemas. */
const metaCheckers = new Map<typeof Ajv, Ajv>();

/** Draft 2020-12, or draft 7 when `$schema` says so. Throws if the schema itself is not valid. */
export function compileSchema(schema: Json, { fromAgent = false } = {}): SchemaCheck {
  if (schema.text === '{}') return () => [];
  const Dialect = dialectOf(schema);
  const lowered = lower(schema, Number) as AnySchema;
  const meta = metaCheckers.get(Dialect) ?? new Dialect({ strict: false, code: { optimize: false } });
  metaCheckers.set(Dialect, meta);
  meta.validateSchema(lowered, true);
  if (member(schema, '$async')) throw new Error('$async is not part of JSON Schema');
  const validate = exactAjv(Dialect, fromAgent).compile(lowered);
  return (value) =>
    validate.call(value, lower(value, standIn)) ? [] : (validate.errors ?? []).map((error) => problemOf(error, value));
}
