/**
 * A JSON value that remembers how it was written. `text` is its source without white space, so numbers, escapes,
 * key order and repeated keys come out as they went in. It never holds a raw control character.
 */
export type Json = JsonObject | JsonArray | JsonString | JsonNumber | JsonBoolean | JsonNull;

/** Marks a value as `Json`. A registered symbol, because Next loads this module more than once. */
export const JSON_TYPE = Symbol.for('drydock.json');

interface Node<Type extends string> {
  readonly [JSON_TYPE]: true;
  readonly type: Type;
  readonly text: string;
}

export interface JsonObject extends Node<'object'> {
  /** In source order. Of a repeated key, the last value counts. */
  readonly members: ReadonlyMap<string, Json>;
  readonly repeatedKeys?: readonly string[];
}
export interface JsonArray extends Node<'array'> {
  readonly items: readonly Json[];
}
export interface JsonString extends Node<'string'> {
  readonly value: string;
}
export type JsonNumber = Node<'number'>;
export interface JsonBoolean extends Node<'boolean'> {
  readonly value: boolean;
}
export type JsonNull = Node<'null'>;

export function isJson(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && JSON_TYPE in value;
}

/** The value under these object keys, if there is one. */
export function member(value: Json | undefined, ...keys: string[]): Json | undefined {
  let found = value;
  for (const key of keys) found = found?.type === 'object' ? found.members.get(key) : undefined;
  return found;
}

export function stringOf(value: Json | undefined): string | undefined {
  return value?.type === 'string' ? value.value : undefined;
}

export function itemsOf(value: Json | undefined): readonly Json[] {
  return value?.type === 'array' ? value.items : [];
}

/** A string as itself, and anything else as its JSON text. */
export function plainText(value: Json): string {
  return value.type === 'string' ? value.value : value.text;
}

/** In one text from outside. A parsed value takes up to a hundred times the memory of its text. */
export const MOST_VALUES = 500_000;
