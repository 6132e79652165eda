/** What a person is shown of a case, and of the inbox. */
import { z } from 'zod';
import { payloadSchema } from '@/lib/api/payload';
import { lookupView } from '@/lib/api/providers/providers';
import { statementRow } from '@/lib/api/statements/statements';
import { cause, holdReason, reportKind, reviewKind, verdict, writeOutcome } from '@/lib/api/vocabulary';
import { BULK_KINDS } from '@/lib/domain/cases/bulk';
import { CIRCUMSTANCE_KINDS } from '@/lib/domain/cases/circumstances';
import { INBOX_GROUPS } from '@/lib/domain/driving/causes';
import { LOOKUP_FINDINGS } from '@/lib/domain/providers/findings';
import { note, signature } from './signatures';
import { writeDescription } from './write-description';

export const person = z.object({ id: z.string(), name: z.string() });
export type Person = z.infer<typeof person>;

/** What a form is generated from. */
export const formSpec = z.object({
  /** A JSON Schema, as text. */
  schema: z.string().optional(),
  /** For a write, the field to ask for if the schema names none. */
  reference: z.string().optional(),
  /** Top-level fields that must equal the intent's, with their values as JSON text. */
  locked: z.array(z.tuple([z.string(), z.string()])),
  money: z
    .object({ fields: z.array(z.string()), denomination: z.object({ currency: z.string(), scale: z.number() }) })
    .optional(),
});
export type FormSpec = z.infer<typeof formSpec>;

export const writeFacts = z.object({
  tool: z.string(),
  input: payloadSchema,
  key: z.string().nullable(),
  /** The same key as a UUID. The tool may have given the provider either. */
  uuid: z.string().optional(),
  /** After this the provider may have forgotten the key. */
  keyExpiresAt: z.number(),
  /** The name of the field that says what is written to, such as "order ID". */
  subject: z.string().optional(),
  provider: z.string().optional(),
  link: z.string().optional(),
  /** A failure recorded here is given to every retry: by replay on the first path, and to the SDK on any. */
  failureIsFinal: z.boolean(),
  /** The agent is on Drydock's SDK, and can be told to make the write again. */
  canTryAgain: z.boolean(),
  approval: z.object({ above: z.string(), canOverride: z.boolean() }).optional(),
  copyOf: z.number().optional(),
  copyRun: z.string().optional(),
  repeats: z.number().optional(),
  repeatsRun: z.string().optional(),
  outcome: writeOutcome.optional(),
});
export type WriteFacts = z.infer<typeof writeFacts>;

export const decision = z.object({
  verdict,
  at: z.number(),
  by: signature,
  approver: signature.optional(),
  evidence: z.string().optional(),
  overrideReason: z.string().optional(),
  tookOver: z.boolean(),
});
export type Decision = z.infer<typeof decision>;

export const receipt = z.object({
  /** Of the event that was appended. */
  seq: z.number(),
  at: z.number(),
  value: payloadSchema,
  failed: z.boolean(),
  /** Its message, if it failed. */
  failure: z.string().optional(),
  /** Absent if the agent recorded it, or it was imported. */
  decision: decision.optional(),
  byPerson: z.boolean(),
  /** What has happened to the run since. */
  sequel: z.enum(['waiting', 'continued', 'closed']),
});
export type Receipt = z.infer<typeof receipt>;

export const proposal = z.object({
  id: z.string(),
  at: z.number(),
  verdict,
  output: payloadSchema,
  by: signature,
  evidence: z.string().optional(),
});
export type Proposal = z.infer<typeof proposal>;

/** How a person ended the run. An imported log may not say who. */
export const ending = z.object({
  how: z.enum(['abandoned', 'finished']),
  at: z.number(),
  by: z.string().optional(),
  reason: z.string().optional(),
});
export type Ending = z.infer<typeof ending>;

/** One thing that bears on a decision, in a sentence. */
export const circumstance = z.object({
  id: z.string(),
  kind: z.enum(CIRCUMSTANCE_KINDS),
  text: z.string(),
  /** The person whose doing it is. */
  by: z.string().optional(),
});

/** A write that was held before it was sent. */
export const holdFacts = z.object({
  reason: holdReason,
  /** Nobody has decided yet. */
  waiting: z.boolean(),
  /** A person has let it be sent, and it has not been yet. */
  released: z.boolean(),
  /** That person's decision. */
  release: decision.optional(),
  resembles: writeDescription
    .extend({
      outcome: writeOutcome,
      /** The two inputs, field by field. Those that identify a write come first, and then those that differ. */
      fields: z.array(
        z.object({
          name: z.string(),
          held: z.string().optional(),
          other: z.string().optional(),
          differs: z.boolean(),
          identifies: z.boolean(),
        }),
      ),
      output: payloadSchema.optional(),
      corrected: z.boolean(),
      /** Only a digest of its identity is left, so it has no fields and no output. */
      erased: z.boolean(),
    })
    .optional(),
});
export type HoldFacts = z.infer<typeof holdFacts>;

export const caseView = z.object({
  project: z.string(),
  runId: z.string(),
  runName: z.string(),
  /** The workflow that the run is a branch of. */
  root: z.string().optional(),
  seq: z.number(),
  headHash: z.string(),
  /** `write` covers idempotent calls, and `call` model calls and reads. `step` is any other event. */
  kind: z.enum(['write', 'call', 'suspension', 'budget', 'step']),
  summary: z.string(),
  /** What the provider has said of a write whose outcome is, or was, unknown. */
  lookup: lookupView.optional(),
  /** All of a suspension's question, which `summary` may cut. */
  question: z.string().optional(),
  /** The tool calls that the question asks to have approved. */
  toApprove: z.array(z.object({ tool: z.string(), input: payloadSchema })),
  /** When the question stops waiting, if it has a timeout. */
  answerBy: z.number().optional(),
  since: z.number(),
  /** Whether a person can still append to it. */
  open: z.boolean(),
  abandoned: z.boolean(),
  ending: ending.optional(),
  /** The run has got no further than this, and its agent has not come back. */
  stalled: z.boolean(),
  cause,
  driverAlive: z.boolean(),
  form: formSpec.optional(),
  write: writeFacts.optional(),
  /** Of its write, or of the write that its event completes. */
  description: writeDescription.optional(),
  hold: holdFacts.optional(),
  /** It is still shown once the run is abandoned, although it can then no longer be approved. */
  proposal: proposal.optional(),
  receipt: receipt.optional(),
  /** Unverified. */
  reports: z.array(
    z.object({
      at: z.number(),
      kind: reportKind,
      sender: z.string(),
      output: payloadSchema,
      error: z.string().optional(),
    }),
  ),
  sameSubject: z.array(writeDescription),
  sameProviderId: z.array(writeDescription),
  /** Provider ids that the agent reported, other than the one that is recorded or waits for approval. */
  otherClaimedIds: z.array(z.string()),
  notes: z.array(note),
  owner: person.optional(),
  reviews: z.array(z.object({ kind: reviewKind, at: z.number() })),
  /** What providers’ statements say about this write, unless they simply agree. */
  statementRows: z.array(statementRow),
  circumstances: z.array(circumstance),
  /** Names all of `circumstances`. Send it with a decision, which is then refused if there is a new one. */
  seen: z.string(),
});
export type CaseView = z.infer<typeof caseView>;

/** What a person should know before confirming an output that has passed its checks. */
export const checkResult = caseView.pick({ sameProviderId: true, otherClaimedIds: true });
export type CheckResult = z.infer<typeof checkResult>;

export const finishPreview = z.object({ headHash: z.string(), output: payloadSchema, unfinished: z.boolean() });

export const inboxItem = z.object({
  project: z.string(),
  runId: z.string(),
  runName: z.string(),
  seq: z.number(),
  summary: z.string(),
  /** At stake, as people read it. */
  money: z.string().optional(),
  since: z.number(),
  cause,
  holdReason: holdReason.optional(),
  finding: z.enum(LOOKUP_FINDINGS).optional(),
  owner: person.optional(),
  proposedBy: signature.optional(),
  reviews: z.array(reviewKind),
  corrected: z.boolean(),
  write: writeDescription.optional(),
});
export type InboxItem = z.infer<typeof inboxItem>;

/** `money` has a total for each currency. */
const tally = z.object({ count: z.int(), money: z.array(z.string()) });
export type Tally = z.infer<typeof tally>;

export const inbox = z.object({
  /** Oldest first within a group. */
  groups: z.array(tally.extend({ group: z.enum(INBOX_GROUPS), items: z.array(inboxItem), more: z.boolean() })),
  /** What could be decided many at once. */
  offers: z.array(tally.extend({ kind: z.enum(BULK_KINDS) })),
  /** What there is to filter by. */
  tools: z.array(z.string()),
  findings: z.array(z.enum(LOOKUP_FINDINGS)),
});
export type Inbox = z.infer<typeof inbox>;
