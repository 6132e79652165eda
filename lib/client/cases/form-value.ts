/** JSON text from what was typed into a form, and back. No number passes through a float. */
import { amountAdvice, moneyOf, parseAmount, plainAmount } from '@/lib/domain/tools/money';
import { sameValue } from '@/lib/json/canonical';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { printJson, verbatim } from '@/lib/json/print';
import { itemsOf, type Json, member, plainText } from '@/lib/json/value';
import { type Control, type Field, isRequired } from './schema-form';

export type Typed = Readonly<Record<string, string>>;

const onlyOption = (control: Control): string | undefined =>
  control.type === 'choice' && control.options.length === 1 ? control.options[0]?.value : undefined;

/** What a field shows: what was typed, or else the one value that it must have. */
export function shownText(field: Field, typed: Typed): string {
  if (field.control.type === 'locked') return field.control.option.value;
  return typed[field.path] ?? (isRequired(field) ? onlyOption(field.control) : undefined) ?? '';
}

function encode(control: Control, text: string): { json: string } | { error: string } {
  switch (control.type) {
    case 'text':
      return { json: JSON.stringify(text) };
    case 'mcp':
      return { json: JSON.stringify([{ type: 'text', text }]) };
    case 'lines':
      return {
        json: JSON.stringify(
          text
            .split('\n')
            .map((line) => line.trim())
            .filter(Boolean),
        ),
      };
    case 'integer':
      return /^-?\d+$/.test(text) ? { json: String(BigInt(text)) } : { error: 'Enter a whole number, in digits only.' };
    case 'number':
      return /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text)
        ? { json: text }
        : { error: 'Enter a number, such as 12.5.' };
    case 'money': {
      const amount = parseAmount(text, control.denomination);
      if (amount === undefined) return { error: amountAdvice(control.denomination) };
      return { json: control.quoted ? JSON.stringify(amount) : amount };
    }
    default: {
      const value = tryParseJson(text);
      return value instanceof JsonError ? { error: `This is not JSON: ${value.message}.` } : { json: value.text };
    }
  }
}

function decode(control: Control, value: Json): string {
  switch (control.type) {
    case 'mcp':
      return plainText(member(itemsOf(value)[0], 'text') ?? value);
    case 'lines':
      return itemsOf(value).map(plainText).join('\n');
    case 'money': {
      const money = moneyOf(value, control.denomination);
      return money ? plainAmount(money.amount) : value.text;
    }
    default:
      return control.type === 'text' ? plainText(value) : value.text;
  }
}

export interface Built {
  /** JSON text of all that could be read. It is the answer only if there are no errors. */
  text: string;
  errors: Record<string, string>;
}

/** A field or a group with nothing typed into it is left out if it may be, and otherwise null if it may be. */
export function buildValue(fields: readonly Field[], typed: Typed): Built {
  const errors: Record<string, string> = {};
  const textOf = (field: Field): string => shownText(field, typed).trim();

  /** These fields share their first `depth` keys. */
  function build(group: readonly Field[], depth: number): unknown {
    const [field] = group as [Field];
    const { required = true, nullable = false } = field.levels[depth - 1] ?? {};
    if (!group.some(textOf) && (!required || nullable)) return required ? null : undefined;
    if (depth < field.keys.length) {
      const names = new Set(group.map(({ keys }) => keys[depth]));
      return new Map(
        Array.from(names, (name) => [
          name,
          build(
            group.filter(({ keys }) => keys[depth] === name),
            depth + 1,
          ),
        ]),
      );
    }
    const text = textOf(field) || onlyOption(field.control);
    const encoded =
      text || field.control.type === 'lines' ? encode(field.control, text ?? '') : { error: 'This is required.' };
    if ('json' in encoded) return verbatim(encoded.json);
    errors[field.path] = encoded.error;
    return undefined;
  }
  const value = fields.length > 0 ? build(fields, 0) : undefined;
  return { text: value === undefined ? '' : printJson(value), errors };
}

/** What to type so that the form gives this JSON text. Undefined if the form cannot hold all of it. */
export function typedFor(fields: readonly Field[], text: string): Typed | undefined {
  const value = tryParseJson(text);
  if (value instanceof JsonError) return text.trim() ? undefined : {};
  const typed = Object.fromEntries(
    fields.flatMap(({ path, keys, control }) => {
      const part = member(value, ...keys);
      return part && part.type !== 'null' ? [[path, decode(control, part)]] : [];
    }),
  );
  const again = tryParseJson(buildValue(fields, typed).text);
  return !(again instanceof JsonError) && sameValue(again, value) ? typed : undefined;
}
