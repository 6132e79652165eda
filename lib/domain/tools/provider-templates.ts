/** A declaration's templates that name one write at its provider: the link to its record, and the address of a lookup. */
import { keyAsUuid } from '@/lib/domain/uuid';
import { type Json, plainText } from '@/lib/json/value';
import { fieldOf, PLACEHOLDER } from './call-words';
import type { ConsoleTable } from './tool';

/** What such a template may use besides input fields. */
export const KEY_FIELDS = new Map<string, (key: string) => string>([
  ['idempotency_key', (key) => key],
  ['idempotency_uuid', keyAsUuid],
]);

/** `write` is given an empty text for what is missing. */
export function fillTemplate(
  template: string,
  input: Json,
  key: string | null,
  write: (text: string, field: string) => string,
): string {
  return template.replace(PLACEHOLDER, (_, field) => {
    const value = fieldOf(input, field);
    const own = (key && KEY_FIELDS.get(field)?.(key)) ?? '';
    return write(value && value.type !== 'null' ? plainText(value) : own, field);
  });
}

/** The link to the provider's record. */
export function providerLink(table: ConsoleTable | undefined, input: Json, key: string | null): string | undefined {
  return table?.link && fillTemplate(table.link, input, key, (text) => encodeURIComponent(text.toWellFormed()));
}
