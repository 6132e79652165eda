/** Prints ordinary data as JSON, splicing in any `Json` exactly as it was written. */
import { parseJson } from './parse';
import { isJson, JSON_TYPE, type Json } from './value';

/** Text already known to be JSON, such as a stored envelope, for `printJson` to splice in without parsing it. */
export function verbatim(text: string): object {
  return { [JSON_TYPE]: true, text };
}

export function printJson(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  if (isJson(value)) return value.text;
  if (Array.isArray(value)) return `[${value.map(printJson).join(',')}]`;
  let text = '';
  for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
    if (item !== undefined) text += `${text && ','}${JSON.stringify(key)}:${printJson(item)}`;
  }
  return `{${text}}`;
}

export function toJson(value: unknown): Json {
  return isJson(value) ? value : parseJson(printJson(value));
}
