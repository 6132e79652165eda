/**
 * Hides declared fields from people: by name or dotted path wherever a tool's or a run's data has one, and by value
 * wherever it then recurs in the project, as in a prompt or an answer. What holds nothing to hide comes back as the very
 * same value.
 */

import { contentOf, ERASED, withContent } from '@/lib/domain/log/event-content';
import { JsonError, parseJson, tryParseJson } from '@/lib/json/parse';
import { printJson, toJson } from '@/lib/json/print';
import { type Json, plainText } from '@/lib/json/value';
import { fieldPattern, fieldsIn } from './fields-in-text';
import type { Scope, SecretSet } from './secret-set';

export const MASKED = '[masked]';
const MASKED_TEXT = JSON.stringify(MASKED);

/** Inside a field with `ownKeys`, these hold what a call or a span takes and gives, which is data again. */
const ARGUMENTS = ['args', 'input', 'output', 'operations', 'jumps'];
/** What stands under a masked name without being anyone's: our own markers, and the types that a schema names. */
const NOBODYS = [MASKED, ERASED, 'string', 'number', 'integer', 'object', 'array', 'boolean', 'null', 'None'];

/** A value that a mask hid. `name` is the masked name that it stood under, and is empty where it only recurred. */
export interface Secret {
  name: string;
  value: string;
}

function scalarsOf(value: Json): string[] {
  if (value.type === 'object') return [...value.members.values()].flatMap(scalarsOf);
  if (value.type === 'array') return value.items.flatMap(scalarsOf);
  return value.type === 'string' || value.type === 'number' ? [plainText(value)] : [];
}

/** The names that declarations mask. */
export class MaskedNames {
  /** Equal for equal sets. */
  readonly key: string;
  /** Those that are dotted paths, such as `customer.email`. */
  readonly paths: string[];
  private readonly byLowerCase: Map<string, string[]> = new Map();
  readonly inText: RegExp;
  /** A stored envelope that has one of the names matches this, however it is escaped. Postgres reads it too. */
  readonly hint: RegExp;

  constructor(readonly all: ReadonlySet<string>) {
    const names = [...all].sort();
    this.key = JSON.stringify(names);
    this.paths = names.filter((name) => name.includes('.'));
    this.inText = fieldPattern(names);
    this.hint = new RegExp(names.map((name) => name.match(/\w+/g)?.at(-1) ?? '.').join('|'), 'i');
    for (const name of names) this.byLowerCase.set(name.toLowerCase(), [...this.spelt(name), name]);
  }

  /** The names that a key is, in any case. */
  spelt(key: string): string[] {
    return this.byLowerCase.get(key.toLowerCase()) ?? [];
  }
}

export class Mask {
  constructor(
    private readonly names: MaskedNames,
    /** Without it, fields are hidden only by name. */
    private readonly known?: { secrets: SecretSet; scope: Scope },
    private readonly hidden?: Secret[],
  ) {}

  /** Whether it could hide anything at all. */
  get isActive(): boolean {
    return this.names.all.size > 0;
  }

  /** Two masks of one run hide the same if they have the same key and version. */
  get key(): string {
    return this.names.key;
  }

  get version(): number {
    return this.known?.secrets.version ?? 0;
  }

  /** Whether something that was made under an earlier version may show what this one hides, if only up to a `…`. */
  mayHide(made: object): boolean {
    const { known } = this;
    const parts = JSON.stringify(made).split('…');
    return !!known && parts.some((part, at) => known.secrets.find(part, known.scope, at < parts.length - 1).length > 0);
  }

  /** The same mask, which also adds to `hidden` whatever it hides. */
  noting(hidden: Secret[]): Mask {
    return new Mask(this.names, this.known, hidden);
  }

  /** What it would hide in an envelope. */
  secretsIn(envelope: Json): Secret[] {
    const hidden: Secret[] = [];
    const mask = this.noting(hidden);
    for (const [, value, { ownKeys }] of contentOf(envelope)) mask.hide(value, !ownKeys);
    return hidden;
  }

  text(text: string): string {
    return this.isActive ? this.hideValues(this.hideFields(text)) : text;
  }

  /** A tool's input or output, or other data. */
  value(value: Json): Json {
    const text = this.isActive ? this.hide(value, true) : value.text;
    return text === value.text ? value : parseJson(text);
  }

  envelope(envelope: Json): Json {
    if (!this.isActive) return envelope;
    const changes = contentOf(envelope).flatMap(([field, value, { ownKeys }]): [string, Json][] => {
      const text = this.hide(value, !ownKeys);
      return text === value.text ? [] : [[field, parseJson(text)]];
    });
    return changes.length > 0 ? toJson(withContent(envelope, changes)) : envelope;
  }

  /** A field with nothing to look for elsewhere is noted as empty. */
  private noteField(name: string, scalars: readonly string[]): void {
    const values = scalars.filter((value) => !NOBODYS.includes(value) && !this.names.all.has(value));
    for (const value of values.length > 0 ? values : ['']) this.hidden?.push({ name, value });
  }

  private hideFields(text: string): string {
    let [shown, at] = ['', 0];
    for (const { name, from, to, quote, scalars } of fieldsIn(text, this.names.inText)) {
      for (const declared of this.names.spelt(name)) this.noteField(declared, scalars);
      shown += text.slice(at, from) + quote + MASKED + quote;
      at = to;
    }
    return shown + text.slice(at);
  }

  private hideValues(text: string): string {
    let [shown, at] = ['', 0];
    for (const [from, to] of this.known?.secrets.find(text, this.known.scope) ?? []) {
      this.hidden?.push({ name: '', value: text.slice(from, to) });
      shown += text.slice(at, from) + MASKED;
      at = to;
    }
    return shown + text.slice(at);
  }

  /** A path can be followed into a string only if the whole string is JSON, as a tool message or an MCP result is. */
  private hideInJsonText(text: string, path: string): string {
    const value = /^\s*[[{]/.test(text) && this.names.hint.test(text) && tryParseJson(text);
    if (!value || value instanceof JsonError) return this.text(text);
    const shown = this.hide(value, true, path);
    return shown === value.text ? text : shown;
  }

  /** The JSON text to show. `path` is the keys that lead to the value, each after a dot. An array adds nothing to it. */
  private hide(value: Json, isData: boolean, path = ''): string {
    if (value.type === 'string') {
      const text = this.hideInJsonText(value.value, path);
      return text === value.value ? value.text : JSON.stringify(text);
    }
    if (value.type === 'number') return this.hideValues(value.text) === value.text ? value.text : MASKED_TEXT;
    if (value.type === 'array') {
      const items = value.items.map((item) => this.hide(item, isData, path));
      return items.every((text, at) => text === value.items[at]?.text) ? value.text : `[${items.join()}]`;
    }
    if (value.type !== 'object') return value.text;

    const { paths } = this.names;
    // The text of an object with a repeated key holds a value that its members do not.
    let changed = value.repeatedKeys !== undefined;
    const members = [...value.members].map(([key, item]) => {
      const inner = isData && paths.length > 0 ? `${path}.${key.toLowerCase()}` : '';
      const masks = isData && item.type !== 'null';
      const names = masks
        ? [...this.names.spelt(key), ...paths.filter((name) => inner.endsWith(`.${name.toLowerCase()}`))]
        : [];
      for (const name of names) this.noteField(name, scalarsOf(item));
      const text = names.length > 0 ? MASKED_TEXT : this.hide(item, isData || ARGUMENTS.includes(key), inner);
      const shownKey = this.text(key);
      changed ||= text !== item.text || shownKey !== key;
      return [shownKey, text];
    });
    return changed ? `{${members.map(([key, text]) => `${printJson(key)}:${text}`)}}` : value.text;
  }
}

export const NO_MASK = new Mask(new MaskedNames(new Set()));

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
