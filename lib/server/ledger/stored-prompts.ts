/**
 * A recorded prompt is stored without the messages that it shares with an earlier one of its run. What is stored is still an
 * envelope, which is enough for searching and replaying. `WHOLE_ENVELOPE` gives the text that its hash covers.
 */
import { itemsOf, type Json } from '@/lib/json/value';
import type { Database } from '@/lib/server/platform/db/database';

/** A prompt's `messages`, of which the first `count` are all those of the prompt at `after`. */
export interface Sharing {
  messages: Json;
  after?: number;
  count: number;
}

/** `events.prompt`. The event's own messages are `length` bytes of its stored envelope from `at`, counting from 0. */
export type PromptSpan = [at: number, length: number, after: number | null, wholeBytes: number];

export function storedPrompt(
  whole: string,
  { messages, after, count }: Sharing,
): { envelope: string; prompt: PromptSpan } {
  const start = whole.indexOf(messages.text) + 1;
  const own = itemsOf(messages)
    .slice(count)
    .map(({ text }) => text)
    .join();
  const [head, tail] = [whole.slice(0, start), whole.slice(start + messages.text.length - 2)];
  return {
    envelope: head + own + tail,
    prompt: [Buffer.byteLength(head), Buffer.byteLength(own), after ?? null, Buffer.byteLength(whole)],
  };
}

const part = (row: string, at: number): string => `(${row}.prompt ->> ${at})::int`;
const bytesOf = (row: string): string => `convert_to(${row}.envelope, 'UTF8')`;

/** SQL for all the messages of the row `events`, as bytes with commas between. */
const ALL_MESSAGES = `(
  with recursive chain as (
    select events.seq, events.prompt, events.envelope
    union all
    select earlier.* from chain, lateral (
      select seq, prompt, envelope from events as one
      where one.run_id = events.run_id and one.seq = ${part('chain', 2)} and one.seq < chain.seq limit 1) as earlier)
  select string_agg(substring(${bytesOf('chain')} from ${part('chain', 0)} + 1 for ${part('chain', 1)}), ',' order by chain.seq)
  from chain where ${part('chain', 1)} > 0)`;

/** SQL for the envelope of the row `events`, as it was recorded. */
export const WHOLE_ENVELOPE = `case when events.prompt ->> 2 is null then events.envelope else convert_from(
  overlay(${bytesOf('events')} placing coalesce(${ALL_MESSAGES}, '') from ${part('events', 0)} + 1 for ${part('events', 1)}), 'UTF8') end`;

/** SQL for its size. */
export const WHOLE_BYTES = `coalesce(${part('events', 3)}, octet_length(events.envelope))`;

/** The messages of a recorded prompt, as JSON texts with commas between. */
export async function readMessages({ query }: Database, runId: string, seq: number): Promise<string> {
  const [[messages = ''] = []] = await query<[string]>(
    `select convert_from(${ALL_MESSAGES}, 'UTF8') from events where run_id = $1 and seq = $2`,
    [runId, seq],
  );
  return messages;
}
