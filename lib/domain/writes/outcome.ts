/**
 * How a write ended. Only a result shows that it happened, and only the provider's "no" shows that it did not. Any other
 * error, a timeout above all, leaves it unknown.
 */
import type { EventNote } from '@/lib/domain/log/event-note';
import { failureOf } from '@/lib/domain/log/events';
import { type Json, member, stringOf } from '@/lib/json/value';

export const WRITE_OUTCOMES = [
  'done',
  'declined',
  /** It has had its go-ahead, and nobody has shown how it ended. That includes a write that is still running. */
  'unknown',
  /** It has had no go-ahead, and waits for a person. */
  'held',
  /** A person has let it be sent, and the agent has yet to come back for it. */
  'released',
  /** A person has said that it must not be made, or has abandoned its run while it was held. */
  'refused',
  /** A person has said that it is the same as an earlier write, whose result it was given. */
  'same',
  /** It was a retry, and was given an earlier write's result. */
  'copied',
  /** A later try under its key stands for it. */
  'superseded',
] as const;
export type WriteOutcome = (typeof WRITE_OUTCOMES)[number];

/** Whether an agent's failure shows that nothing happened. `extra` is what the SDK sent with it. */
export function isDeclined(
  failure: Json,
  extra: Json | undefined,
  tool: { isDecline(message: string): boolean } | undefined,
): boolean {
  const kind = stringOf(member(failure, '__salvor_error', 'kind'));
  // The tool returned, whatever the error of recording its result then says.
  if (kind === 'output_serialization') return false;
  const said = stringOf(member(extra, 'outcome'));
  // Asking for a retry is the SDK's word that the call had no effect, unless it says otherwise.
  if (kind === 'invalid_input' || (said ? said === 'declined' : member(extra, 'retry')?.text === 'true')) return true;
  return tool?.isDecline(failureOf(failure) ?? '') === true;
}

/** The outcome of a write that has this completion. */
export function outcomeAfter(intent: Pick<EventNote, 'copyOf'>, completion: EventNote): WriteOutcome {
  if (intent.copyOf !== undefined) return 'copied';
  if (completion.unsent) return completion.unsent;
  if (completion.outcome !== 'failed') return 'done';
  return completion.doubt ? 'unknown' : 'declined';
}
