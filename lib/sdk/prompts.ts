/** The prompts that the server holds for a run, so that a new one need bring only its new messages. */
import { prefixDigests } from '@/lib/domain/log/shared-messages';
import { printJson, verbatim } from '@/lib/json/print';

export interface SentPrompt {
  fields: { request_body: unknown; prompt_after?: string };
  /** Of all its messages, which the server's limits apply to. */
  characters: number;
  /** Call it once the prompt is recorded, or is sure to be. */
  recorded(): void;
}

export function shortened(body: unknown, known: Set<string>): SentPrompt {
  const { messages } = Object(body);
  if (!Array.isArray(messages)) return { fields: { request_body: body }, characters: 0, recorded() {} };
  const texts = messages.map(printJson);
  const digests = prefixDigests(texts);
  const last = digests.findLastIndex((digest) => known.has(digest));
  const request_body = { ...(body as object), messages: texts.slice(last + 1).map(verbatim) };
  return {
    fields: { request_body, prompt_after: digests[last] },
    characters: texts.reduce((sum, { length }) => sum + length, 0),
    recorded: () => void known.add(digests.at(-1) ?? ''),
  };
}
