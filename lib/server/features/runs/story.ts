/** A page of a run as a conversation: its steps, with what the person and the model said in full. */
import type { Story, StoryEntry } from '@/lib/api/runs/inspect';
import { STORY_ROWS } from '@/lib/api/runs/paging';
import { kindRule } from '@/lib/domain/log/event-kinds';
import { askedIn, questionOf } from '@/lib/domain/log/event-wording';
import { failureOf, isHead, type RunEvent } from '@/lib/domain/log/events';
import { replyProse } from '@/lib/domain/log/model-reply';
import { clip } from '@/lib/json/clip';
import { member, plainText, stringOf } from '@/lib/json/value';
import { batchesOf } from '@/lib/server/visibility/event-briefs';
import { existingRun, type Reader, shownEvents } from '@/lib/server/visibility/shown-events';
import { readRows, readStepsAt, rowsOf } from './steps';
import { markedSteps } from './timeline';

const LONGEST_PASSAGE = 100_000;

const passage = (text: string | undefined): string | undefined =>
  text?.trim() ? clip(text, LONGEST_PASSAGE) : undefined;

/** Every later prompt of a turn repeats its question, so a prompt is read for one only where a turn begins. */
function wordsIn(event: RunEvent, beginsTurn: boolean): Omit<StoryEntry, 'step'> {
  if (isHead(event)) {
    const { input } = event.payload;
    const onlyThread = input.type === 'object' && [...input.members.keys()].every((key) => key === 'thread_id');
    return {
      asked: passage(questionOf(input) ?? (onlyThread || input.type === 'null' ? undefined : plainText(input))),
    };
  }
  if (event.kind === 'ModelCallRequested') {
    const { drydock } = event.payload;
    const model = stringOf(member(drydock, 'model'));
    return {
      asked: passage(beginsTurn ? askedIn(event.payload) : stringOf(member(drydock, 'question'))),
      model: model && clip(model, 80),
    };
  }
  if (event.kind !== 'ModelCallCompleted' || failureOf(event.payload.response) !== undefined) return {};
  return { said: passage(replyProse(event.payload.response)) };
}

export async function runStory(reader: Reader, id: string, place: { from?: number; seq?: number }): Promise<Story> {
  const run = await existingRun(reader, id);
  const row = place.seq === undefined ? 0 : ((await rowsOf(reader, id, [place.seq])).get(place.seq) ?? 0);
  const from = place.from ?? row - (row % STORY_ROWS);
  const rows = (await readRows(reader, run, from, from + STORY_ROWS)).filter(({ step }) => kindRule(step.kind).inStory);
  const entries = new Map(
    (await markedSteps(reader, run, rows, undefined)).map((step): [number, StoryEntry] => [step.row, { step }]),
  );

  const spoken = rows.flatMap(({ step, first, result }) =>
    step.call === 'model' || step.seq === 0 ? [first, result ?? []].flat() : [],
  );
  for (const batch of batchesOf(spoken)) {
    for (const [at, { envelope }] of (await shownEvents(reader, batch)).entries()) {
      const entry = entries.get(batch[at]?.row ?? 0) as StoryEntry;
      Object.assign(entry, wordsIn(envelope.event, entry.step.heading !== undefined));
    }
  }

  const { lastTool, lastAnswer, firstPathEnd = Number.POSITIVE_INFINITY } = run.record.summary;
  const latest = [lastTool, lastAnswer].flatMap((seq) =>
    seq !== undefined && seq >= firstPathEnd ? { runId: id, seq } : [],
  );
  return {
    from,
    entries: [...entries.values()],
    latest: [...(await readStepsAt(reader, latest)).values()].map(({ step }) => step),
  };
}
