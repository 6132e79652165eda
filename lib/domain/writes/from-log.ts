/** A write's row from its events, for one that was not ruled on here and now: imported, inherited by a fork, or in an older store. */
import type { EventNote } from '@/lib/domain/log/event-note';
import { type Envelope, failureOf } from '@/lib/domain/log/events';
import type { Json } from '@/lib/json/value';
import type { IdentityRules } from './identity';
import { isDeclined, outcomeAfter } from './outcome';
import { type Kinship, providerIdOf, type Write, writeOf } from './write';

interface Logged {
  envelope: Envelope;
  note: EventNote;
}

type Declaration = IdentityRules & { isDecline(message: string): boolean };

export const rulesOfUndeclared = (name: string): IdentityRules => ({
  name,
  effect: 'write',
  on_repeat: 'hold',
  identity: [],
  idempotency_key: [],
  require_equal: [],
});

/** Whether a failure in a log that took any error for one leaves the write's outcome unknown. */
export function isInDoubt(
  output: Json,
  extra: Json | undefined,
  { by }: EventNote,
  tool: Declaration | undefined,
): boolean {
  return failureOf(output) !== undefined && by === undefined && !isDeclined(output, extra, tool);
}

/** `next` is the event after the intent, if there is one. Undefined for a read, or for any other event. */
export function writeInLog(
  { envelope: { event, recorded_at }, note }: Logged,
  next: Logged | undefined,
  kinship: Kinship,
  tool: Declaration | undefined,
): Write | undefined {
  if (event.kind !== 'ToolCallRequested' || event.payload.effect === 'read') return undefined;
  const begun = writeOf(event.payload, kinship, tool ?? rulesOfUndeclared(event.payload.tool), Date.parse(recorded_at));
  const write = { ...begun, toolVersion: note.toolVersion, key: note.erased ? undefined : begun.key };
  const closing = next?.envelope.event;
  if (!next || closing?.kind !== 'ToolCallCompleted') return write;

  const { output, drydock, deduplicated_from: from, settled_caller } = closing.payload;
  const doubt = next.note.doubt || isInDoubt(output, drydock, next.note, tool) || undefined;
  return {
    ...write,
    outcome: outcomeAfter(
      { copyOf: note.copyOf ?? (next.note.unsent ? undefined : from?.seq) },
      { ...next.note, doubt },
    ),
    settledAt: Date.parse(next.envelope.recorded_at),
    settledBy: settled_caller,
    providerId: from ? undefined : providerIdOf(tool?.console, output),
    copyRun: from?.run_id,
    copySeq: from?.seq,
  };
}
