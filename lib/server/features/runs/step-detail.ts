/** One step in full: its payloads, its raw events, and who settled it. */
import { and, desc, eq } from 'drizzle-orm';
import type { StepDetail } from '@/lib/api/runs/timeline';
import type { Actor } from '@/lib/domain/access/roles';
import { flowWords } from '@/lib/domain/log/event-kinds';
import { askedIn } from '@/lib/domain/log/event-wording';
import { failureOf, isCompletion, resultOf } from '@/lib/domain/log/events';
import { replyProse } from '@/lib/domain/log/model-reply';
import { Refusal } from '@/lib/domain/refusal';
import { clip } from '@/lib/json/clip';
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';
import { withInheritedCorrection } from '@/lib/server/features/cases/describe-writes';
import { shownNote } from '@/lib/server/features/cases/signatures';
import { notes, resolutions } from '@/lib/server/features/cases/tables';
import { actions } from '@/lib/server/ledger/actions/tables';
import { isAt, type Place } from '@/lib/server/ledger/place';
import { maskFor, showPayload } from '@/lib/server/visibility/payloads';
import {
  existingRun,
  noSuchEvent,
  type Reader,
  type ShownEvent,
  shownEvents,
} from '@/lib/server/visibility/shown-events';
import { withLanes } from './lanes';
import { type ReadStep, readRows, rowsOf } from './steps';

/** The keys of an event's payload that hold what its author sent, and their labels. */
const PAYLOAD_LABELS = {
  input: 'Input',
  output: 'Output',
  request_body: 'Prompt',
  response: 'Response',
  input_schema: 'Answer’s schema',
  items: 'Items',
};
const SCRIPT = 'Script, frozen for this run';
const LONGEST_PASSAGE = 20_000;

const fieldOf = ({ json }: ShownEvent, field: string): Json | undefined => member(json, 'event', 'payload', field);

/** A pass or a branch of a workflow keeps its result in the SDK's note. A fan-out's items are shown as its lanes. */
function labelsFor(event: ShownEvent): Record<string, string> {
  const words = flowWords(event.envelope.event);
  if (!words) return PAYLOAD_LABELS;
  return words.value || member(fieldOf(event, 'drydock'), 'operations') ? { drydock: 'Recorded' } : {};
}

/** The step that holds an event, with its first event and its completion in full. */
export async function stepInFull(
  reader: Reader,
  { runId, seq }: Place,
): Promise<ReadStep & { intent: ShownEvent; completion?: ShownEvent; events: ShownEvent[] }> {
  const run = await existingRun(reader, runId);
  const row = (await rowsOf(reader, runId, [seq])).get(seq);
  const [read] = row === undefined ? [] : await readRows(reader, run, row, row + 1);
  if (!read) throw noSuchEvent(seq);
  const places = Array.from({ length: read.step.lastSeq - read.step.seq + 1 }, (_, at) => ({
    runId,
    seq: read.step.seq + at,
  }));
  const events = await shownEvents(reader, places);
  return { ...read, events, intent: events[0] as ShownEvent, completion: read.result && events.at(-1) };
}

async function actorOf({ database: { db } }: Reader, place: Place): Promise<StepDetail['actor']> {
  const [receipt] = await db.select().from(resolutions).where(isAt(resolutions, place)).orderBy(desc(resolutions.at));
  if (receipt) return { name: receipt.actor.name, role: receipt.actor.role, at: receipt.at };
  const [action] = await db.select().from(actions).where(isAt(actions, place)).orderBy(actions.position).limit(1);
  const actor: Actor | undefined = action && JSON.parse(action.entry).actor;
  return action && actor && { name: actor.name, role: actor.role, at: action.at };
}

async function correctionsOf(reader: Reader, place: Place): Promise<StepDetail['corrections']> {
  const mask = await maskFor(reader, place.runId);
  const written = await reader.database.db
    .select()
    .from(notes)
    .where(and(isAt(notes, place), eq(notes.kind, 'correction')))
    .orderBy(notes.at);
  return written.map((note) => shownNote(mask, note));
}

export async function stepDetail(reader: Reader, place: Place): Promise<StepDetail> {
  const { runId } = place;
  const { step, first, events, intent, completion } = await stepInFull(reader, place);
  const [asked, done] = [intent.envelope.event, completion?.envelope.event];
  const prompt = fieldOf(intent, 'request_body');
  const result = done && isCompletion(done) ? resultOf(done) : undefined;
  const noted = fieldOf(intent, 'drydock');
  const error = asked.kind === 'RunFailed' ? asked.payload.error : stringOf(member(noted, 'error', 'message'));
  const failure = result ? failureOf(result) : error;
  const withheld = itemsOf(member(noted, 'withheld')).map(plainText).join(', ');
  const passages = {
    [SCRIPT]: stringOf(member(noted, 'source')),
    Role: stringOf(member(noted, 'role')),
    'Not offered to this role': withheld,
    'Last asked': asked.kind === 'ModelCallRequested' && askedIn(asked.payload),
    [step.outcome === 'answer' ? 'Answer' : 'Reply']: step.call === 'model' && result && replyProse(result),
  };
  const [withLane] = await withLanes(reader, await existingRun(reader, runId), [{ step, first, result: undefined }]);
  return {
    step: withLane?.step ?? step,
    failure: failure && clip(failure, LONGEST_PASSAGE),
    passages: Object.entries(passages).flatMap(([label, text]) =>
      text ? { label, text: clip(text, LONGEST_PASSAGE), code: label === SCRIPT || undefined } : [],
    ),
    ...(asked.kind === 'ToolCallRequested' && {
      tool: asked.payload.tool,
      idempotencyKey: asked.payload.idempotency_key ?? undefined,
    }),
    ...(asked.kind === 'ModelCallRequested' && { requestHash: asked.payload.request_hash }),
    promptMissing: step.call === 'model' && !prompt,
    actor: step.by === 'operator' ? await actorOf(reader, first) : undefined,
    corrections: withInheritedCorrection(await correctionsOf(reader, first), step.write),
    payloads: events.flatMap((event) =>
      Object.entries(labelsFor(event)).flatMap(([field, label]) => {
        const value = fieldOf(event, field);
        return value ? { label, payload: showPayload(value, { runId, seq: event.envelope.seq, field }) } : [];
      }),
    ),
    events: events.map(({ json, hash, envelope: { seq, event } }) => ({
      seq,
      kind: event.kind === 'Unknown' ? event.payload.kind : event.kind,
      hash,
      envelope: showPayload(json, { runId, seq }),
    })),
  };
}

/** The JSON text of a whole envelope, or of one key of its payload. */
export async function payloadText(reader: Reader, place: Place, field: string | undefined): Promise<string> {
  const [event] = await shownEvents(reader, [place]);
  if (!event) throw noSuchEvent(place.seq);
  const value = field === undefined ? event.json : fieldOf(event, field);
  if (!value)
    throw new Refusal('not_found', `Event ${place.seq} has no field ${JSON.stringify(clip(field ?? '', 80))}.`);
  return value.text;
}
