/** What the audit screens and commands are told. Times are Unix milliseconds. */
import { z } from 'zod';
import { signature } from '@/lib/api/cases/signatures';
import { writeDescription } from '@/lib/api/cases/write-description';
import { kin } from '@/lib/api/runs/comparisons';
import { keysOf, verdict, writeOutcome } from '@/lib/api/vocabulary';
import { EXCEPTION_WORDS } from './audit';

/** A write that a person settled, or left unsettled by abandoning its run. */
export const registerItem = z.object({
  runId: z.string(),
  runName: z.string(),
  /** Of the intent. */
  seq: z.number(),
  at: z.number(),
  tool: z.string().optional(),
  summary: z.string(),
  /** `amount` is exact, in major units. */
  money: z.object({ currency: z.string(), amount: z.string(), text: z.string() }).optional(),
  /** Its run was erased, and with it any amount that it had. */
  amountErased: z.boolean().optional(),
  outcome: z.enum([...verdict.options, 'abandoned']),
  /** An imported name has no role. */
  by: signature.partial({ person: true, role: true }).optional(),
  approver: signature.optional(),
  route: z.string(),
  reason: z.string().optional(),
  evidence: z.string().optional(),
  toolVersion: z.string().optional(),
  input: z.string().optional(),
  output: z.string().optional(),
  exceptions: z.array(keysOf(EXCEPTION_WORDS)),
  /** Why it is in the sample. */
  picked: z.enum(['drawn', 'above']).optional(),
});
export type RegisterItem = z.infer<typeof registerItem>;

export const period = z.object({
  zone: z.string(),
  /** `start` is in the period and `end` is not. An open side is absent. */
  start: z.number().optional(),
  end: z.number().optional(),
});
export type Period = z.infer<typeof period>;

export const population = z.object({
  /** The position of the action that froze it. */
  id: z.number(),
  at: z.number(),
  by: z.string(),
  /** Of its items' places, sorted. */
  digest: z.string(),
});
export type Population = z.infer<typeof population>;

export const register = z.object({
  period,
  population: population.optional(),
  count: z.number(),
  /** Of writes that were confirmed as made. */
  totals: z.array(z.object({ currency: z.string(), count: z.number(), text: z.string() })),
  /** Confirmed writes that the totals leave out, because their runs were erased. */
  amountsErased: z.number(),
  /** Those that they leave out because a mask hides the amount. */
  amountsMasked: z.number(),
  exceptions: z.record(keysOf(EXCEPTION_WORDS), z.number()),
  /** Items that the exception filter or the sample leaves, of which `items` is one page. */
  selected: z.number(),
  items: z.array(registerItem),
});
export type Register = z.infer<typeof register>;

export const actionView = z.object({
  position: z.number(),
  at: z.number(),
  action: z.string(),
  actor: z.object({ name: z.string(), role: z.string() }),
  runId: z.string().optional(),
  runName: z.string().optional(),
  seq: z.number().optional(),
  detail: z.array(z.tuple([z.string(), z.string()])),
});
export type ActionView = z.infer<typeof actionView>;

export const actionList = z.object({
  /** Newest first. */
  actions: z.array(actionView),
  /** Pass it as `before` to go on. */
  next: z.number().optional(),
});
export type ActionList = z.infer<typeof actionList>;

export const finding = z.object({
  runId: z.string().optional(),
  seq: z.number().optional(),
  /** A position in the action log. */
  action: z.number().optional(),
  problem: z.string(),
});
export type Finding = z.infer<typeof finding>;

export const verification = z.object({
  /** `not_checked`: nothing was found wrong, but the bundle has masked lines that its server did not sign. */
  verdict: z.enum(['intact', 'broken', 'not_checked']),
  runs: z.number(),
  events: z.number(),
  actions: z.number(),
  erased: z.number(),
  /** Runs of a bundle that have masked events. */
  masked: z.number(),
  /** Masked events and actions of a bundle, each proved by the server's signature in place of its hash. */
  vouched: z.number().optional(),
  /** Notes, receipts, proposals, owners and batches of a store that were compared with the action log. */
  statements: z.number().optional(),
  /** When each checkpoint that the logs were compared with was signed, oldest first. */
  checkpoints: z.array(z.number()),
  findingCount: z.number(),
  /** The first hundred. */
  findings: z.array(finding),
});
export type Verification = z.infer<typeof verification>;

export const checkpointView = z.object({ at: z.number(), runs: z.number(), actions: z.number() });
export type CheckpointView = z.infer<typeof checkpointView>;

export const integrity = z.object({
  last: verification.extend({ at: z.number(), by: z.string() }).optional(),
  checkpoints: z.array(checkpointView),
  keyFingerprint: z.string(),
});
export type Integrity = z.infer<typeof integrity>;

/** What a reader of one run must be told before they trust what they see. */
export const standing = z.object({
  broken: z.object({ seq: z.number(), problem: z.string() }).optional(),
  importedAt: z.number().optional(),
  erasedAt: z.number().optional(),
  /** The run holds values that are masked unless revealed. */
  masked: z.boolean(),
  revealedUntil: z.number().optional(),
  kin: z.array(kin),
  /** How many runs were forked from it. `kin` has only the first few. */
  forks: z.number(),
});
export type Standing = z.infer<typeof standing>;

export const importReport = z.object({
  format: z.string(),
  /** Whether the file had hashes of its own to check. */
  chained: z.boolean(),
  added: z.number(),
  extended: z.number(),
  unchanged: z.number(),
  /** Runs of a bundle whose payloads had been erased. */
  erased: z.number(),
  events: z.number(),
  failedCount: z.number(),
  /** The first thousand. */
  failed: z.array(finding),
});
export type ImportReport = z.infer<typeof importReport>;

const listedWrite = z.object({
  runId: z.string(),
  seq: z.int(),
  /** When it was made or, if it was held, let through. */
  sentAt: z.number(),
  project: z.string(),
  tool: z.string(),
  outcome: writeOutcome,
  /** In major units, as exact decimal text. */
  amount: z.string().optional(),
  currency: z.string().optional(),
  providerId: z.string().optional(),
  key: z.string().optional(),
  description: writeDescription.optional(),
});
export type ListedWrite = z.infer<typeof listedWrite>;

export const writeList = z.object({ writes: z.array(listedWrite), next: z.string().optional() });
export type WriteList = z.infer<typeof writeList>;
