/** The texts of an event that a search looks in. */
import { fieldsOf } from '@/lib/domain/log/event-kinds';
import { keyAsUuid } from '@/lib/domain/uuid';
import { unescaped } from '@/lib/domain/visibility/spelling';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { type Json, member, stringOf } from '@/lib/json/value';

/** Base64, perhaps after a `data:` prefix. An image would otherwise add more terms than a thousand runs. */
const isEncodedFile = (text: string): boolean => text.length > 2000 && !/[^A-Za-z\d+/=]/.test(text.slice(100));

/** As written, and if that differs, decoded. So an address is found inside a URL. */
const searchedForms = (text: string): Set<string> => new Set([text, unescaped(text)]);

function collect(value: Json, texts: string[]): void {
  if (value.type === 'number') texts.push(value.text);
  else if (value.type === 'array') for (const item of value.items) collect(item, texts);
  else if (value.type === 'object') {
    for (const [key, item] of value.members) {
      // A key that is not a field's name is data, as in a map of orders.
      if (/[^A-Za-z_$]/.test(key)) texts.push(...searchedForms(key));
      collect(item, texts);
    }
  } else if (value.type === 'string') {
    // An MCP result holds JSON in a string, with escapes of its own.
    const inner = /^[[{]/.test(value.value) ? tryParseJson(value.value) : undefined;
    if (inner && !(inner instanceof JsonError)) collect(inner, texts);
    else if (!isEncodedFile(value.value)) texts.push(...searchedForms(value.value));
  }
}

/** An envelope's decoded strings and its numbers. The tools that a prompt offers are left out: every run has them. */
export function textsOf(envelope: Json): string[] {
  const texts: string[] = [];
  const isWrite = stringOf(member(envelope, 'event', 'payload', 'effect')) === 'write';
  for (const [field, value, { searched }] of fieldsOf(envelope)) {
    if (field === 'request_body' && value.type === 'object') {
      // What was said makes a better excerpt than the instructions.
      for (const key of new Set(['messages', ...value.members.keys()])) {
        const part = value.members.get(key);
        if (part && key !== 'tools') collect(part, texts);
      }
    } else if (searched) collect(value, texts);
    // The provider's record may show a key only in this form.
    if (field === 'idempotency_key' && isWrite && value.type === 'string') texts.push(keyAsUuid(value.value));
  }
  return texts;
}
