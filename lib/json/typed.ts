/**
 * Reads `Json` with a zod schema. Wherever the schema says `anyJson` the value stays as written; elsewhere it becomes
 * ordinary data. As in the protocol, `null` leaves an optional field unset, a number must be an integer literal, and a
 * known field may not be given twice.
 */
import { z } from 'zod';
import { isIntegerLiteral } from './number';
import { printPath } from './path';
import { isJson, type Json } from './value';

export const anyJson = z.custom<Json>(isJson, 'is required');

/** An optional JSON value, where `null` is a value like any other. */
export const optionalJson = anyJson.optional();

export interface FieldProblem {
  path: string;
  message: string;
}

type Flag = (path: PropertyKey[], message: string) => void;

function lower(schema: z.core.$ZodType, value: Json, path: PropertyKey[], flag: Flag): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'custom' || schema === optionalJson) return value;
  if (def.type === 'pipe') return lower(def.in, value, path, flag);
  if (def.type === 'optional' || def.type === 'default') {
    return value.type === 'null' ? undefined : lower(def.innerType, value, path, flag);
  }
  switch (value.type) {
    case 'null':
      return null;
    case 'number':
      if (def.type === 'number' && !isIntegerLiteral(value.text)) flag(path, 'must be a whole number');
      return Number(value.text);
    case 'array':
      return def.type === 'array' ? value.items.map((item, at) => lower(def.element, item, [...path, at], flag)) : [];
    case 'object': {
      const data: Record<string, unknown> = Object.create(null);
      for (const [key, item] of value.members) {
        const known = def.type === 'object' && Object.hasOwn(def.shape, key) ? def.shape[key] : undefined;
        const inner = def.type === 'record' ? def.valueType : known;
        if (inner) data[key] = lower(inner, item, [...path, key], flag);
        else if (def.type === 'object' && def.catchall) flag([...path, key], 'is not a known key');
        if (known && value.repeatedKeys?.includes(key)) flag([...path, key], 'is given twice');
      }
      return data;
    }
    default:
      return value.value;
  }
}

const wording: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined) return 'is required';
  return issue.code === 'invalid_type' ? `must be of type ${issue.expected}` : undefined;
};

export function readTyped<Schema extends z.ZodType>(
  schema: Schema,
  value: Json,
  at: PropertyKey[] = [],
): { data: z.output<Schema>; problems?: undefined } | { problems: FieldProblem[] } {
  const problems: FieldProblem[] = [];
  const flag: Flag = (path, message) => problems.push({ path: printPath(path), message });
  const lowered = lower(schema, value, at, flag);
  const result = schema.safeParse(lowered);
  if (result.success) return problems.length ? { problems } : { data: result.data };
  // Passing options takes zod off its fast path, so only a failure pays for the wording.
  const issues = schema.safeParse(lowered, { error: wording }).error?.issues ?? [];
  for (const issue of issues) flag([...at, ...issue.path], issue.message);
  return { problems };
}
