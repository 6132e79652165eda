/** Digests of a recorded prompt and reply, by which a path is later told to be a next turn or a divergence. */
import type { PromptShape } from '@/lib/domain/driving/paths';
import { replyDigest } from '@/lib/domain/log/reply-digest';
import { fingerprint } from '@/lib/json/hash';
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';

export function promptShape(body: Json | undefined): PromptShape | undefined {
  const messages = itemsOf(member(body, 'messages'));
  if (messages.length === 0) return undefined;
  const texts = messages.map((message) => message.text);
  const roles = messages.map((message) => stringOf(member(message, 'role')));
  const last = roles.lastIndexOf('ai');
  const reply = messages[last];
  return {
    whole: fingerprint(texts.join()),
    history: reply && {
      before: fingerprint(texts.slice(0, last).join()),
      reply: replyDigest(reply),
      askedAgain: roles.includes('human', last),
    },
  };
}
