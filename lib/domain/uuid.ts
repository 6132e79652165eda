/** UUIDs that are made from text, so that the same text always gives the same one. */
import { sha256 } from '@/lib/json/hash';

const isUuid = (text: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);

/** A UUID stays as it is. Any other text gives one from its SHA-256, marked as being of `version`. */
export function uuidOf(text: string, version: 4 | 8): string {
  if (isUuid(text)) return text.toLowerCase();
  const hex = sha256(text);
  const variant = '89ab'[Number.parseInt(hex.charAt(16), 16) % 4];
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${version}${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** An idempotency key for a provider that limits a key's length or form. Some accept only version 4. */
export const keyAsUuid = (key: string): string => uuidOf(key, 4);
