/** A prompt usually begins with the whole of an earlier one. Those messages are sent and stored once. */
import { createHash } from 'node:crypto';

/** Of a prompt's messages, as JSON texts: the digest of the first, of the first two, and so on. The last is the prompt's own. */
export function prefixDigests(messages: readonly string[]): string[] {
  const hash = createHash('sha256');
  return messages.map((text, at) =>
    hash
      .update(at === 0 ? text : `,${text}`)
      .copy()
      .digest('base64url')
      .slice(0, 22),
  );
}
