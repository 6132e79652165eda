/** A stretch of one run's log under a mask, a page at a time. A missing event is left out, so a broken run stays readable. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EventNote } from '@/lib/domain/log/event-note';
import type { Mask } from '@/lib/domain/visibility/masking';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { type Json, member } from '@/lib/json/value';
import { logPages } from '@/lib/server/ledger/read-log';
import type { Database } from '@/lib/server/platform/db/database';
import { maskedText, type ShownEvent, showEvent } from './shown-events';

interface Stretch {
  runId: string;
  mask: Mask;
  from?: number;
  before: number;
}

const pagesOf = (database: Database, { runId, from = 0, before }: Stretch): ReturnType<typeof logPages> =>
  logPages(database, runId, from, before, 'skip');

/** Envelopes as text. */
export async function* maskedLog(database: Database, stretch: Stretch): AsyncGenerator<string[]> {
  for await (const page of pagesOf(database, stretch)) yield page.map(([text]) => maskedText(stretch.mask, text));
}

export async function* shownLog(
  database: Database,
  stretch: Stretch,
): AsyncGenerator<ShownEvent & { note: EventNote }> {
  const { runId, mask } = stretch;
  for await (const page of pagesOf(database, stretch)) {
    for (const [text, note, seq] of page)
      yield { ...showEvent(mask, { runId, seq }, '', text), note: JSON.parse(note) };
  }
}

/** Characters of envelopes that are parsed in one turn of the event loop. */
const SLICE = 32_000;

type Slice = { event: Json | undefined; note: EventNote }[];

/** Events as JSON, a few at a time, with a turn for the event loop after each few. */
export async function* shownSlices(database: Database, stretch: Stretch): AsyncGenerator<Slice> {
  const { mask } = stretch;
  const pages = pagesOf(database, stretch);
  for (let read = await pages.next(); !read.done; ) {
    // The database reads the next page while this one is parsed. If this reading ends first, nobody awaits it.
    const next = pages.next();
    next.catch(() => {});
    let [slice, size]: [Slice, number] = [[], 0];
    for (const [at, [text, note]] of read.value.entries()) {
      const json = tryParseJson(text);
      const event = json instanceof JsonError ? undefined : member(mask.envelope(json), 'event');
      slice.push({ event, note: JSON.parse(note) });
      size += text.length;
      if (size < SLICE && at < read.value.length - 1) continue;
      yield slice;
      [slice, size] = [[], 0];
      await nextTurn();
    }
    read = await next;
  }
}
