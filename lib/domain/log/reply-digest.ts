import { valueForm } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import type { Json } from '@/lib/json/value';
import { readReply } from './model-reply';

/** Equal for a stored response and for the same message inside a later prompt. */
export function replyDigest(message: Json): string {
  const { text, toolCalls } = readReply(message);
  return fingerprint(JSON.stringify([text, toolCalls.map(({ name, args }) => [name, args && valueForm(args)])]));
}
