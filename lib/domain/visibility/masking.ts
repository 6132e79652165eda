/**
 * Hides declared fields from people: by name or dotted path wherever a tool's or a run's data has one, and by value
 * wherever it then recurs in that run's family, as in a prompt or an answer. What holds nothing to hide comes back as
 * the very same value.
 */

import { contentOf, withContent } from '@/lib/domain/log/event-content';
import { unicodeEscaped } from '@/lib/domain/text';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { JsonError, parseJson, tryParseJson } from '@/lib/json/parse';
import { printJson, toJson } from '@/lib/json/print';
import { type Json, plainText } from '@/lib/json/value';

export const MASKED = '[masked]';
const MASKED_TEXT = JSON.stringify(MASKED);

/** A shorter value would be found all over. It is still masked under its own name. */
const SHORTEST = 4;
/** Inside a field with `ownKeys`, these hold what a call or a span takes and gives, which is data again. */
const ARGUMENTS = ['args', 'input', 'output', 'operations', 'jumps'];

/** A field inside a string that holds JSON, as a tool message or an MCP result does. */
const QUOTED_FIELD = /"([^"\\]{1,200})"(\s*:\s*)("[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.]*)/g;

/** Lower case, with every character where it was. */
const fold = (text: string): string => text.replaceAll('İ', 'i').toLowerCase();
const isDigit = (char = ''): boolean => char >= '0' && char <= '9';

function scalarsOf(value: Json): string[] {
  if (value.type === 'object') return [...value.members.values()].flatMap(scalarsOf);
  if (value.type === 'array') return value.items.flatMap(scalarsOf);
  return value.type === 'string' || value.type === 'number' ? [plainText(value)] : [];
}

export class Mask {
  private readonly values = new Set<string>();
  /** The lengths of the values that start with each prefix, longest first. So a text's cost is not per value. */
  private readonly lengths = new Map<string, number[]>();
  /** The masked names that are dotted paths, such as `customer.email`. */
  private readonly paths: string[];
  private readonly rules: string;
  /** Whether the run's family has shown any masked field so far. */
  used = false;
  /** The masked names that something shown through this mask has held. */
  readonly namesHeld = new Set<string>();

  constructor(private readonly fields: ReadonlySet<string>) {
    this.paths = [...fields].filter((name) => name.includes('.'));
    this.rules = JSON.stringify([...fields]);
  }

  /** Equal for two masks of one run only if they hide the same. */
  get key(): string {
    return `${this.rules}/${this.values.size}`;
  }

  learn(value: string): void {
    this.used = true;
    const escaped = JSON.stringify(value).slice(1, -1);
    const ascii = escaped.replace(/[\u0080-\uffff]/g, unicodeEscaped);
    for (const form of value.trim().length < SHORTEST ? [] : [value, escaped, ascii].map(fold)) {
      this.values.add(form);
      const lengths = new Set(this.lengths.get(form.slice(0, SHORTEST))).add(form.length);
      this.lengths.set(
        form.slice(0, SHORTEST),
        [...lengths].sort((a, b) => b - a),
      );
    }
  }

  /** The values of the masked fields in an envelope. */
  secretsIn(envelope: Json): string[] {
    const found: string[] = [];
    for (const [, value, { ownKeys }] of contentOf(envelope)) this.hide(value, !ownKeys, found);
    return found;
  }

  text(text: string): string {
    return this.hideText(text, []);
  }

  /** A tool's input or output, or other data. */
  value(value: Json): Json {
    const text = this.fields.size > 0 ? this.hide(value, true, []) : value.text;
    return text === value.text ? value : parseJson(text);
  }

  envelope(envelope: Json): Json {
    if (this.fields.size === 0) return envelope;
    const changes = contentOf(envelope).flatMap(([field, value, { ownKeys }]): [string, Json][] => {
      const text = this.hide(value, !ownKeys, []);
      return text === value.text ? [] : [[field, parseJson(text)]];
    });
    return changes.length > 0 ? toJson(withContent(envelope, changes)) : envelope;
  }

  private hideText(source: string, found: string[]): string {
    if (this.fields.size === 0) return source;
    const text = source.replace(QUOTED_FIELD, (whole, name: string, colon: string, literal: string) => {
      if (!this.fields.has(name)) return whole;
      this.namesHeld.add(name);
      found.push(unlessThrown(() => plainText(parseJson(literal))) ?? literal);
      return `"${name}"${colon}${MASKED_TEXT}`;
    });
    if (this.values.size === 0) return text;
    const folded = fold(text);
    const inNumber = (edge: number): boolean => isDigit(text[edge - 1]) && isDigit(text[edge]);
    let [shown, from] = ['', 0];
    for (let at = 0; at <= text.length - SHORTEST; at++) {
      const length = this.lengths
        .get(folded.slice(at, at + SHORTEST))
        ?.find((size) => this.values.has(folded.slice(at, at + size)) && !inNumber(at) && !inNumber(at + size));
      if (!length) continue;
      if (at >= from) shown += text.slice(from, at) + MASKED;
      from = Math.max(from, at + length);
    }
    return shown + text.slice(from);
  }

  /** Whether the field `key`, which `path` leads to, is masked by its name or by the end of its path. */
  private masksField(key: string, path: string): boolean {
    const names = this.paths.filter((name) => path.endsWith(`.${name}`));
    if (this.fields.has(key)) names.push(key);
    for (const name of names) this.namesHeld.add(name);
    return names.length > 0;
  }

  /** A path can be followed into a string only if the whole string is JSON, as a tool message or an MCP result is. */
  private hidePathsInText(text: string, found: string[], path: string): string {
    const value = this.paths.length > 0 && /^\s*[[{]/.test(text) && tryParseJson(text);
    if (!value || value instanceof JsonError) return text;
    const shown = this.hide(value, true, found, path);
    return shown === value.text ? text : shown;
  }

  /**
   * The JSON text to show. `found` collects what stood under a masked name. `path` is the keys that lead to the value,
   * each after a dot. An array adds nothing to it.
   */
  private hide(value: Json, isData: boolean, found: string[], path = ''): string {
    if (value.type === 'string') {
      const text = this.hideText(this.hidePathsInText(value.value, found, path), found);
      return text === value.value ? value.text : JSON.stringify(text);
    }
    if (value.type === 'number') return this.values.has(value.text) ? MASKED_TEXT : value.text;
    if (value.type === 'array') {
      const items = value.items.map((item) => this.hide(item, isData, found, path));
      return items.every((text, at) => text === value.items[at]?.text) ? value.text : `[${items.join()}]`;
    }
    if (value.type !== 'object') return value.text;

    // The text of an object with a repeated key holds a value that its members do not.
    let changed = value.repeatedKeys !== undefined;
    const members = [...value.members].map(([key, item]) => {
      const inner = isData && this.paths.length > 0 ? `${path}.${key}` : '';
      const named = isData && item.type !== 'null' && this.masksField(key, inner);
      if (named) for (const scalar of scalarsOf(item)) found.push(scalar);
      const text = named ? MASKED_TEXT : this.hide(item, isData || ARGUMENTS.includes(key), found, inner);
      const name = this.hideText(key, found);
      changed ||= text !== item.text || name !== key;
      return `${printJson(name)}:${text}`;
    });
    return changed ? `{${members.join()}}` : value.text;
  }
}

export const NO_MASK = new Mask(new Set());

/** `output` with each locked field that a person saw masked put back as the agent asked for it. */
export function unmaskLocked(output: Json, input: Json, locked: readonly string[]): Json {
  if (output.type !== 'object' || input.type !== 'object') return output;
  const hidden = locked.filter((field) => output.members.get(field)?.text.includes(MASKED));
  if (hidden.length === 0) return output;
  return toJson(
    new Map(
      [...output.members].map(([field, value]) => [field, hidden.includes(field) ? input.members.get(field) : value]),
    ),
  );
}
