/** What a person sends about one position of a run. Who they are comes from their session or token, never from here. */

import { z } from 'zod';
import { toolName } from '@/lib/api/tools/tools';
import { projectName, timeLength, writtenText } from '@/lib/api/vocabulary';
import { NOTE_KINDS } from '@/lib/domain/cases/casework';
import { INBOX_GROUPS } from '@/lib/domain/driving/causes';
import { LOOKUP_FINDINGS } from '@/lib/domain/providers/findings';
import { HOLD_VERDICTS } from '@/lib/domain/writes/hold';

/** The hash of the log's last event when the person looked. If the run has moved since, nothing is recorded. */
const expectedHead = z.string('is required');
/** The case's `seen` when the person looked. If something that bears on it is new since, nothing is recorded. */
const seen = z.string().optional();
/** Sending the same id again gives the same receipt. */
const requestId = z.uuid('must be a UUID');
const takeOver = z.boolean().default(false);
/** JSON text, so that no parser on the way can change it. */
const jsonText = z.string('is required');

export const checkBody = z.object({ output: jsonText });

export const resolveBody = z.object({
  expectedHead,
  seen,
  requestId,
  verdict: z.enum(['went_through', 'by_hand', 'did_not_happen', 'try_again', ...HOLD_VERDICTS]).default('went_through'),
  /** For a held write: the write that the sender saw it resemble, as `RUN/SEQ`. If there is now a later one, nothing is recorded. */
  resembles: z.string().optional(),
  /** The id of the provider's answer that this rests on. It is the evidence, and if the write was found, gives the output. */
  answer: z.uuid().optional(),
  output: jsonText.optional(),
  evidence: writtenText.optional(),
  takeOver,
  overrideReason: writtenText.optional(),
});

export const approveBody = z.object({
  proposalId: z.uuid(),
  seen,
  requestId,
  takeOver,
  overrideReason: writtenText.optional(),
});
export const rejectBody = z.object({ proposalId: z.uuid(), seen, reason: writtenText });
export const answerBody = z.object({
  expectedHead,
  seen,
  requestId,
  input: jsonText,
  evidence: writtenText.optional(),
});
export const noteBody = z.object({ requestId, seen, kind: z.enum(NOTE_KINDS).default('note'), text: writtenText });

/** `from` is who the sender believes has it, so that two people cannot both think that they took it. */
export const ownerBody = z.object({ from: z.string().nullable(), to: z.string().nullable() });
export const reviewedBody = z.object({
  requestId,
  seen,
  text: writtenText,
  /** The newest review that the sender saw. */ seenAt: z.number(),
});

export const finishBody = z.object({ expectedHead, output: jsonText.optional(), reason: writtenText.optional() });
export const abandonBody = z.object({ expectedHead, seen, reason: writtenText.optional(), takeOver });

export type ResolveBody = z.output<typeof resolveBody>;
export type ApproveBody = z.output<typeof approveBody>;
export type AnswerBody = z.output<typeof answerBody>;
export type RejectBody = z.output<typeof rejectBody>;
export type OwnerBody = z.output<typeof ownerBody>;
export type ReviewedBody = z.output<typeof reviewedBody>;
export type NoteBody = z.output<typeof noteBody>;

export const inboxFilter = z.object({
  project: projectName.optional(),
  tool: toolName.optional(),
  finding: z.enum(LOOKUP_FINDINGS).optional(),
  /** Only cases that have waited this long. */
  older: timeLength.optional(),
});
export type InboxFilter = z.output<typeof inboxFilter>;

export const inboxQuery = inboxFilter.extend({
  group: z.enum(INBOX_GROUPS).optional(),
  limit: z.coerce.number().int().min(1).max(1000).optional(),
});
