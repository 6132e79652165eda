/** The run list and a run's header. Times are Unix milliseconds. */
import { z } from 'zod';
import { writeDescription } from '@/lib/api/cases/write-description';
import { cause, projectName, status, timeLength, timeZone } from '@/lib/api/vocabulary';
import { RUN_STATES } from '@/lib/domain/driving/causes';
import { BUDGET_KINDS } from '@/lib/domain/log/budgets';
import { runId } from '@/lib/domain/log/event-schema';
import { LONGEST_QUERY } from '@/lib/domain/search/search-text';

const state = z.enum(RUN_STATES, `must be one of ${RUN_STATES.join(', ')}`);

export const words = z.string().max(LONGEST_QUERY, `must be at most ${LONGEST_QUERY} characters`);
const time = z
  .union([z.iso.date(), z.iso.datetime({ offset: true })], 'must be a date such as 2027-01-31, or an RFC 3339 time')
  .transform(Date.parse);

/** An empty search is no search. */
export const searchText = words.transform((text) => text.trim() || undefined).optional();

/** Which runs a list, its plots or a batch is about. `from`, `to` and `idle` are about a run's last event. */
export const runFilter = z.object({
  q: searchText,
  state: state.optional(),
  project: projectName.optional(),
  tool: words.optional(),
  agent: words.optional(),
  /** `key=value`. */
  label: words.optional(),
  from: time.optional(),
  /** Not included. */
  to: time.optional(),
  /** In milliseconds, once read. */
  idle: timeLength.optional(),
});
export type RunFilter = z.output<typeof runFilter>;
/** A filter as an address holds it. */
export type FilterText = { [Name in keyof RunFilter]?: string | null };

/** Days begin at midnight in `zone`. */
export const runStatsQuery = runFilter.extend({ zone: timeZone });
export const runListQuery = runFilter.extend({ cursor: z.string().optional() });
export const liveQuery = z.object({ run: runId.optional() });

export const excerpt = z.object({ before: z.string(), match: z.string(), after: z.string() });

const callCounts = z.object({ writes: z.number(), copies: z.number(), failures: z.number() });
export type CallCounts = z.infer<typeof callCounts>;

export const runItem = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string(),
  state,
  cause,
  status,
  startedAt: z.number(),
  lastAt: z.number(),
  /** Its open tool call, else its latest write, else its latest tool call, in business terms. */
  headline: z
    .object({
      seq: z.number(),
      text: z.string(),
      changesThings: z.boolean(),
      corrected: z.boolean().optional(),
      outcome: z.enum(['open', 'done', 'failed', 'held', 'unsent', 'unknown']),
      at: z.number(),
      write: writeDescription.optional(),
    })
    .optional(),
  /** Its open call, or the event that suspended it. */
  waitsAt: z.number().optional(),
  /** How it ended or what it waits for, else its latest answer. */
  lastWords: z.string().optional(),
  rows: z.number(),
  /** A workflow's counts include its branches', which `inBranches` gives apart. */
  failures: z.number(),
  copies: z.number(),
  inBranches: callCounts.optional(),
  /** Its paths after the first. */
  branches: z.number(),
  divergences: z.number(),
  /** It is a conversation. */
  thread: z.boolean(),
  /** In the list, for a branch: the workflow at the top of its family. */
  workflow: z.object({ id: z.string(), name: z.string() }).optional(),
  /** In a search: what matched, and in which event if not in its name or id. */
  found: z.object({ excerpt, seq: z.number().optional(), exact: z.boolean() }).optional(),
  /** In a search: the write that matched, if that is not its headline. */
  foundWrite: writeDescription.optional(),
});
export type RunItem = z.infer<typeof runItem>;

export const runList = z.object({
  runs: z.array(runItem),
  nextCursor: z.string().optional(),
  /** Counting stops at `countLimit`, so that its cost does not grow with the store. */
  counts: z.record(state, z.number()),
  countLimit: z.number(),
});
export type RunList = z.infer<typeof runList>;

export const runDetail = runItem.extend({
  /** Events in the log. */
  length: z.number(),
  headHash: z.string(),
  /** Where its code no longer asks for what it recorded. */
  mismatch: z.object({ seq: z.number(), message: z.string() }).optional(),
  /** It is a workflow or a loop, or a branch of one. */
  program: z.boolean(),
  /** For a branch: the run and the step that it came from. */
  parent: z.object({ run: z.string(), seq: z.number(), name: z.string() }).optional(),
  /** For a run that was started from a tool: the id of the outermost run. */
  inside: z.string().optional(),
  attempts: z.number(),
  modelCalls: z.number(),
  writes: z.number(),
  tokens: z.object({ input: z.number(), output: z.number() }),
  /** In US dollars, if its agent gave prices. */
  cost: z.number().optional(),
  budgets: z.array(z.object({ kind: z.enum(BUDGET_KINDS), limit: z.number(), observed: z.number() })),
  agent: z.string().optional(),
  labels: z.array(z.tuple([z.string(), z.string()])),
});
export type RunDetail = z.infer<typeof runDetail>;

export const runIdQuery = z.object({ given: z.string('is needed').min(1, 'must not be empty') });
