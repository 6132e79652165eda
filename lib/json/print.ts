/** Prints ordinary data as JSON, splicing in any `Json` exactly as it was written. */
import { parseJson } from './parse';
import { isJson, JSON_TYPE, type Json } from './value';

/** Text already known to be JSON, such as a stored envelope, for `printJson` to splice in without parsing it. */
export function verbatim(text: string): object {
  return { [JSON_TYPE]: true, text };
}

/** Most keys and values need no escape, and a test is quicker than a call of `JSON.stringify`. */
const quote = (text: string): string => (/^[\w.:-]*$/.test(text) ? `"${text}"` : JSON.stringify(text));

export function printJson(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  if (isJson(value)) return value.text;
  if (Array.isArray(value)) return `[${value.map(printJson).join(',')}]`;
  let text = '';
  for (const key of value instanceof Map ? value.keys() : Object.keys(value)) {
    const item = value instanceof Map ? value.get(key) : (value as Record<string, unknown>)[key];
    if (item !== undefined) text += `${text && ','}${quote(key)}:${printJson(item)}`;
  }
  return `{${text}}`;
}

export function toJson(value: unknown): Json {
  return isJson(value) ? value : parseJson(printJson(value));
}
