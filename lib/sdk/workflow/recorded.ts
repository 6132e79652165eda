/** A body's values on their way into events and out again. */
import { z } from 'zod';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { sameValue } from '@/lib/json/canonical';
import { parseJson } from '@/lib/json/parse';
import { type Json, member } from '@/lib/json/value';
import { decode, encode, type Kind, type Kinds, revive } from '@/lib/sdk/values';

/** Each field as JSON, and under `kinds` what is needed to read them back. */
export function packed<Fields extends object>(
  fields: Fields,
): { [Field in keyof Fields]?: Json } & { kinds?: Record<string, Kinds> } {
  const parts = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : { name, ...encode(value) },
  );
  const noted = parts.flatMap(({ name, kinds }) => (kinds ? [[name, kinds]] : []));
  const kinds = noted.length > 0 ? Object.fromEntries(noted) : undefined;
  return { ...Object.fromEntries(parts.map(({ name, json }) => [name, json])), kinds } as ReturnType<
    typeof packed<Fields>
  >;
}

/** The fields of an event's extra data, and those `beside` it in the payload. */
export function unpacked<Fields>(extra: Json | undefined, beside: Record<string, Json> = {}): Fields {
  const own = extra?.type === 'object' ? [...extra.members].filter(([name]) => name !== 'kinds') : [];
  // An output that an operator gave when forking is plain JSON.
  const kindsOf = (name: string): Json | undefined =>
    name === 'output' && member(extra, 'replaced') ? undefined : member(extra, 'kinds', name);
  const fields = [...own, ...Object.entries(beside)].map(([name, json]) => [name, decode(json, kindsOf(name))]);
  return Object.fromEntries(fields);
}

/** Whether `recorded` stands for `value`. Logs from 0.1.0 hold what `JSON.stringify` made of it. */
export function standsFor(recorded: Json, value: unknown): boolean {
  const forms = [() => encode(value).json, () => parseJson(JSON.stringify(value) ?? 'null')];
  return forms.some((form) => unlessThrown(() => sameValue(recorded, form())));
}

const KINDS_BY_TYPE: Partial<Record<string, Kind>> = { date: 'date', bigint: 'bigint', map: 'map', set: 'set' };

function changedAt(value: unknown, [key, ...rest]: PropertyKey[], change: (part: unknown) => unknown): unknown {
  if (key === undefined) return change(value);
  if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return value;
  const [before, after] = [Reflect.get(value, key), changedAt(Reflect.get(value, key), rest, change)];
  if (Object.is(before, after)) return value;
  return Array.isArray(value) ? value.with(key as number, after) : { ...value, [key]: after };
}

/** A person or a model can give only JSON, so where `schema` wants a date, a bigint, a map or a set, JSON's form of one will do. */
export function parseWith<Value>(schema: z.ZodType<Value>, value: unknown): z.ZodSafeParseResult<Value> {
  const result = schema.safeParse(value);
  if (result.success) return result;
  // Nothing at all is recorded as null.
  const nothing = value === null ? schema.safeParse(undefined) : undefined;
  if (nothing?.success) return nothing;
  const revived = result.error.issues.reduce((whole, issue) => {
    const kind = issue.code === 'invalid_type' ? KINDS_BY_TYPE[issue.expected] : undefined;
    return kind ? changedAt(whole, issue.path, (part) => revive(kind, part)) : whole;
  }, value);
  return Object.is(revived, value) ? result : parseWith(schema, revived);
}

const jsonSchemas = new WeakMap<z.ZodType, object>();

/** What a person or a model has to give for `schema` to accept it. */
export function jsonSchemaOf(schema: z.ZodType): object {
  const known = jsonSchemas.get(schema) ?? z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  jsonSchemas.set(schema, known);
  return known;
}
