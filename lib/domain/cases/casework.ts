/** The vocabulary and rules of a person's decision about a run. */

import { failureOf, failureOutput } from '@/lib/domain/log/events';
import { isAbove } from '@/lib/domain/tools/money';
import type { ConsoleTable } from '@/lib/domain/tools/tool';
import { HOLD_VERDICTS } from '@/lib/domain/writes/hold';
import { sameValue } from '@/lib/json/canonical';
import type { Json } from '@/lib/json/value';

/** What a person recorded: of a call, of a held write, or in answer to a suspension or an exceeded budget. */
export const VERDICTS = [
  'went_through',
  'by_hand',
  'did_not_happen',
  'try_again',
  ...HOLD_VERDICTS,
  'answered',
  'extended',
] as const;
export type Verdict = (typeof VERDICTS)[number];

/** What follows a write's summary, in an alert or a terminal. */
export const VERDICT_WORDS: Record<Verdict, string> = {
  went_through: 'confirmed',
  by_hand: 'done by hand',
  did_not_happen: 'did not happen',
  try_again: 'did not happen, and the agent may try once more',
  same: 'the same as an earlier write, and not sent',
  send: 'may now be sent',
  refuse: 'refused, and not sent',
  answered: 'answered',
  extended: 'extended',
};

export const DID_NOT_HAPPEN: Json = failureOutput('An operator confirmed that this call did not happen.');
export const TRY_AGAIN: Json = failureOutput(
  'An operator confirmed that this call did not happen, and let the agent try once more.',
);

/** How the decision reached the server. With `family`, it followed from a decision about a run above this one, with `retention` from a policy, and with `lookup` from the provider's record. */
export type Route = 'console' | 'command_line' | 'v1' | 'family' | 'retention' | 'lookup';

/**
 * A result `claimed` for a write that only a person may close, `refused` as invalid, or sent `late`, once it was closed.
 * An `error` is one that does not show whether the write happened.
 */
export const REPORT_KINDS = ['claimed', 'refused', 'late', 'error'] as const;
export type ReportKind = (typeof REPORT_KINDS)[number];

export const NOTE_KINDS = ['note', 'something_else', 'cannot_tell', 'correction'] as const;
export type NoteKind = (typeof NOTE_KINDS)[number] | 'rejection' | 'reviewed';

/** What follows the name of a note's author. */
export const NOTE_WORDS: Record<NoteKind, string> = {
  note: 'noted',
  something_else: 'found that something else happened',
  cannot_tell: 'could not tell',
  correction: 'corrected the record',
  rejection: 'turned down the request',
  reviewed: 'reviewed it',
};

export const REVIEW_WORDS = {
  disagreement: 'The agent later reported a different result',
  escalated: 'An operator escalated it',
  repeated_write: 'An equal write was made again under a new key',
  may_have_happened: 'It ended in an error, and may have happened all the same',
  not_sent_yet: 'An operator let it be sent, and the agent has not asked for it again',
  override: 'It was resolved without the second person',
  outcome_unknown: 'The run was abandoned with its outcome unknown',
} as const;
export type ReviewKind = keyof typeof REVIEW_WORDS;

/** Whether a tool's approval threshold applies. The others neither send anything nor say what became of something sent. */
export const needsSecondPerson = (verdict: Verdict): boolean => verdict !== 'same' && verdict !== 'refuse';

/** Whether resolving this write takes a second person. */
export const needsApproval = (table: ConsoleTable | undefined, input: Json): boolean =>
  isAbove(table?.money, table?.money?.approval_above, input);

/** Whether an agent's report contradicts what a person recorded. A field that only one of them gives does not. */
export function contradicts(report: Json, recorded: Json): boolean {
  const failures = [report, recorded].filter((result) => failureOf(result) !== undefined).length;
  if (failures > 0) return failures === 1;
  if (report.type !== 'object' || recorded.type !== 'object') return !sameValue(report, recorded);
  return [...report.members].some(([field, value]) => !sameValue(value, recorded.members.get(field) ?? value));
}
