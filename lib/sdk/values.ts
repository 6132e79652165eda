/**
 * A program's values as the log holds them: readable JSON, with a note beside it of whatever JSON has no word for.
 * Data comes back as it was, or is refused. Methods are not data, so an instance of a class comes back as its fields.
 */
import { types as is } from 'node:util';
import { LIMITS } from '@/lib/domain/limits';
import { exactValue, isIntegerLiteral } from '@/lib/json/number';
import { parseJson } from '@/lib/json/parse';
import { printPath } from '@/lib/json/path';
import { isJson, type Json } from '@/lib/json/value';

export type Kind = 'undefined' | 'number' | 'bigint' | 'date' | 'url' | 'buffer' | 'bytes' | 'set' | 'map' | 'error';

/** By position, such as `0.2` for the third part of the first, so that it holds no key that a mask or an erasure would miss. */
export type Kinds = Record<string, Kind>;

export interface Encoded {
  json: Json;
  /** Undefined for plain JSON. Record it as `kinds` in the event's extra data. */
  kinds?: Kinds;
}

/** A value that would not come back as it was. The message says which part of it. */
export class UnkeepableValue extends TypeError {
  override readonly name = 'UnkeepableValue';
}

/** It leaves room for the event around it. */
const DEEPEST = LIMITS.jsonDepth - 10;
const ERROR_CLASSES = [TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError];

const within = (position: string, index: number): string => (position ? `${position}.${index}` : String(index));

const isData = ([, field]: [string, unknown]): boolean => field !== undefined && typeof field !== 'function';

/** What stands for `value` in JSON, one level deep. A `Map` here is an object with its keys in order. */
function standIn(value: unknown): [kind: Kind | undefined, standIn: unknown] {
  if (value === undefined) return ['undefined', null];
  if (typeof value === 'bigint') return ['bigint', value];
  if (typeof value === 'number' && !Number.isFinite(value)) return ['number', String(value)];
  if (is.isDate(value)) return ['date', value.toJSON()];
  if (value instanceof URL) return ['url', value.href];
  if (is.isUint8Array(value))
    return [Buffer.isBuffer(value) ? 'buffer' : 'bytes', Buffer.from(value).toString('base64')];
  if (is.isSet(value)) return ['set', [...value]];
  if (is.isMap(value)) return ['map', [...value.keys()].every((key) => typeof key === 'string') ? value : [...value]];
  const { toJSON } = Object(value);
  const data = typeof toJSON === 'function' ? toJSON.call(value) : value;
  if (value instanceof Error)
    return ['error', { name: value.name, message: value.message, cause: value.cause, ...data }];
  return data === value || typeof data?.toJSON === 'function' ? [undefined, data] : standIn(data);
}

/** Undefined for what keeps its state out of sight, such as a promise, a stream or a class with only private fields. */
function fieldsOf(value: unknown): [string, unknown][] | undefined {
  if (is.isMap(value)) return [...value] as [string, unknown][];
  if (typeof value !== 'object' || value === null || is.isPromise(value)) return undefined;
  const fields = Object.entries(value);
  const prototype = Object.getPrototypeOf(value);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  return isPlain || (fields.length > 0 && !ArrayBuffer.isView(value)) ? fields.filter(isData) : undefined;
}

/** Throws `UnkeepableValue`. Any `Json` inside `value` is kept as written. A field that is `undefined` is left out. */
export function encode(value: unknown): Encoded {
  let kinds: Kinds | undefined;
  const path: PropertyKey[] = [];
  const around = new Set<unknown>();

  function refuse(problem: string): never {
    throw new UnkeepableValue(`${printPath(path.slice(0, 16))} ${problem}, which cannot be recorded`);
  }

  function print(given: unknown, position: string): string {
    if (isJson(given)) return given.text;
    const [kind, data] = standIn(given);
    if (kind) {
      kinds ??= {};
      kinds[position] = kind;
    }
    if (typeof data === 'bigint') return String(data);
    if (data === null || ['string', 'number', 'boolean'].includes(typeof data)) return JSON.stringify(data);
    if (around.has(given)) refuse('contains itself');
    if (path.length === DEEPEST) refuse(`is nested more than ${DEEPEST} levels deep`);
    const parts = Array.isArray(data) ? [...data.entries()] : fieldsOf(data);
    if (!parts) refuse(`is a ${Object(data).constructor?.name || 'nameless object'}`);
    around.add(given);
    const texts = parts.map(([key, part], index) => {
      path.push(key);
      const text = print(part, within(position, index));
      path.pop();
      return typeof key === 'string' ? `${JSON.stringify(key)}:${text}` : text;
    });
    around.delete(given);
    return Array.isArray(data) ? `[${texts.join(',')}]` : `{${texts.join(',')}}`;
  }

  return { json: parseJson(print(value, '')), kinds };
}

/** An integer that a number would print with other digits is a bigint. */
function numberOf(text: string): number | bigint {
  const number = Number(text);
  if (Number.isSafeInteger(number) || !isIntegerLiteral(text)) return number;
  return Number.isFinite(number) && exactValue(String(number)) === exactValue(text) ? number : BigInt(text);
}

function errorOf({ name, message, ...fields }: Record<string, unknown>): Error {
  const error = new (ERROR_CLASSES.find((known) => known.name === name) ?? Error)(String(message));
  return Object.assign(error, error.name === name ? {} : { name }, fields);
}

/** The value of this kind that `data` stands for. Data of another shape, which a person may have put there, stays as it is. */
export function revive(kind: Kind | undefined, data: unknown): unknown {
  const isText = typeof data === 'string';
  const isRecord = typeof data === 'object' && data !== null && !Array.isArray(data);
  switch (kind) {
    case 'undefined':
      return data ?? undefined;
    case 'number':
      return isText ? Number(data) : data;
    case 'bigint':
      return Number.isSafeInteger(data) || (isText && /^-?\d+$/.test(data)) ? BigInt(data as string) : data;
    case 'date':
      return isText || data === null ? new Date(data ?? Number.NaN) : data;
    case 'url':
      return (isText && URL.parse(data)) || data;
    case 'buffer':
      return isText ? Buffer.from(data, 'base64') : data;
    case 'bytes':
      return isText ? new Uint8Array(Buffer.from(data, 'base64')) : data;
    case 'set':
      return Array.isArray(data) ? new Set(data) : data;
    case 'map':
      if (isRecord && !is.isMap(data)) return new Map(Object.entries(data));
      return Array.isArray(data) && data.every(Array.isArray) ? new Map(data as [unknown, unknown][]) : data;
    case 'error':
      return isRecord ? errorOf(data as Record<string, unknown>) : data;
    default:
      return data;
  }
}

/** The value that was encoded. Without `kinds` it is plain JSON, read without losing a digit of any integer. */
export function decode(json: Json, kinds?: Kinds | Json): unknown {
  const noted: Kinds = (isJson(kinds) ? JSON.parse(kinds.text) : kinds) ?? {};

  function read(node: Json, position: string): unknown {
    const kind = noted[position];
    const part = (item: Json, index: number): unknown => read(item, within(position, index));
    switch (node.type) {
      case 'number':
        return kind === 'bigint' && isIntegerLiteral(node.text) ? BigInt(node.text) : numberOf(node.text);
      case 'array':
        return revive(kind, node.items.map(part));
      case 'object': {
        const fields = Array.from(node.members, ([key, item], index) => [key, part(item, index)] as const);
        return kind === 'map' ? new Map(fields) : revive(kind, Object.fromEntries(fields));
      }
      default:
        return revive(kind, node.type === 'null' ? null : node.value);
    }
  }

  return read(json, '');
}

/** What a value will be once it has been through the log, so that a program sees the same live and replayed. */
export function asRecorded<Value>(value: Value): Value {
  const { json, kinds } = encode(value);
  return decode(json, kinds) as Value;
}
