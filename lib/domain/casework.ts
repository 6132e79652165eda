/** The vocabulary and rules of a person's decision about a run. */
import { sameValue } from '@/lib/json/canonical';
import { compareNumbers } from '@/lib/json/number';
import type { Json } from '@/lib/json/value';
import { failureOf, failureOutput } from './events';
import { amountText, stakeOf } from './money';
import type { ConsoleTable } from './tool';

/** What a person recorded: of a call, or in answer to a suspension or an exceeded budget. */
export type Verdict = 'went_through' | 'by_hand' | 'did_not_happen' | 'try_again' | 'answered' | 'extended';

export const DID_NOT_HAPPEN: Json = failureOutput('An operator confirmed that this call did not happen.');
export const TRY_AGAIN: Json = failureOutput(
  'An operator confirmed that this call did not happen, and let the agent try once more.',
);

/** How the decision reached the server. */
export type Route = 'console' | 'command_line' | 'v1';

/** A result `claimed` for a write that only a person may close, `refused` as invalid, or sent `late`, once it was closed. */
export type ReportKind = 'claimed' | 'refused' | 'late';

export const NOTE_KINDS = ['note', 'something_else', 'cannot_tell', 'correction'] as const;
export type NoteKind = (typeof NOTE_KINDS)[number] | 'rejection' | 'reviewed';

export const REVIEW_WORDS = {
  disagreement: 'The agent later reported a different result',
  escalated: 'An operator escalated it',
  repeated_write: 'An equal write was made again under a new key',
  override: 'It was resolved without the second person',
  outcome_unknown: 'The run was abandoned with its outcome unknown',
} as const;
export type ReviewKind = keyof typeof REVIEW_WORDS;

/** Whether resolving this write takes a second person. An amount that cannot be read counts as above the threshold. */
export function needsApproval(table: ConsoleTable | undefined, input: Json): boolean {
  const threshold = table?.money?.approval_above;
  if (!threshold) return false;
  const amount = amountText(stakeOf(table.money, input));
  return amount === undefined || compareNumbers(amount.replace(/^-/, ''), threshold.text) > 0;
}

/** Whether an agent's report contradicts what a person recorded. A field that only one of them gives does not. */
export function contradicts(report: Json, recorded: Json): boolean {
  const failures = [report, recorded].filter((result) => failureOf(result) !== undefined).length;
  if (failures > 0) return failures === 1;
  if (report.type !== 'object' || recorded.type !== 'object') return !sameValue(report, recorded);
  return [...report.members].some(([field, value]) => !sameValue(value, recorded.members.get(field) ?? value));
}
