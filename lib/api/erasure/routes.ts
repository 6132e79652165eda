import { z } from 'zod';
import { finding } from '@/lib/api/audit/audit-answers';
import { reasonBody } from '@/lib/api/audit/audit-requests';
import { manager, type Routes } from '@/lib/api/route';
import { wholeNumber } from '@/lib/api/vocabulary';
import { RUN_STATES } from '@/lib/domain/driving/causes';
import { runId } from '@/lib/domain/log/event-schema';
import { spelled } from '@/lib/domain/visibility/spelling';

export const MOST_FOUND = 10_000;

const namedRun = z.object({ id: z.string(), name: z.string() });

/** What erasing one run would take with it. */
const erasurePlan = z.object({
  /** Runs of its workflow, itself included, and other runs that hold a copy of part of it. */
  family: z.int(),
  copies: z.int(),
  /** The first few of the copies, and of all those that are open and so stand in the way. */
  someCopies: z.array(namedRun),
  open: z.array(namedRun),
});
export type ErasurePlan = z.infer<typeof erasurePlan>;

const erasureReport = z.object({
  erased: z.number(),
  /** Reasons and searches that belong to no run, and rows of providers’ statements. */
  texts: z.number().optional(),
  /** Runs that are left as they are. */
  refused: z.array(finding),
});
export type ErasureReport = z.infer<typeof erasureReport>;

const personBody = z.object({
  /** What identifies the person: an address, a name, a number. A run needs to hold only one. */
  identifiers: z
    .array(
      z
        .string()
        .max(200, 'must have at most 200 characters')
        .refine((text) => spelled(text).length >= 3, 'must have at least 3 letters or digits'),
    )
    .min(1, 'needs an address, a name or a number')
    .max(20, 'takes at most 20'),
});

const personsData = z.object({
  runs: z.array(
    namedRun.extend({
      project: z.string(),
      state: z.enum(RUN_STATES),
      /** The match with whatever is written against it, which shows a longer address to be someone else's. */
      foundAs: z.string(),
      /** It, or a run that would go with it, is open, and erasure cannot simply finish that. */
      blocked: z.boolean(),
      /** How many runs that are not listed would be erased with it. */
      takes: z.int(),
      /** Its place in `groups`. */
      group: z.int(),
    }),
  ),
  /** The ids of all that erasing a run takes: its family, and the runs that hold copies. One group may include another. */
  groups: z.array(z.array(z.string())),
  texts: z.int(),
});
export type PersonsData = z.infer<typeof personsData>;

const someRuns = z.array(runId).max(MOST_FOUND);
const erasePersonBody = personBody.extend({ ...reasonBody.shape, runs: someRuns, keep: someRuns.default([]) });
export type PersonErasure = z.output<typeof erasePersonBody>;

export const ERASURE = {
  'GET /api/runs/:id/erasure': manager('Say what erasing a run would erase', { answer: erasurePlan }),
  'POST /api/runs/:id/erase': manager('Erase a closed run, its workflow, and the runs that hold copies of them', {
    body: reasonBody,
  }),
  'GET /api/erasure': manager('Count the runs that closed so many days ago', {
    query: z.object({ days: wholeNumber }),
    answer: z.object({ before: z.number(), count: z.int() }),
  }),
  'POST /api/erasure': manager('Erase every run that closed before a time', {
    body: reasonBody.extend({ before: z.number('is required') }),
    result: erasureReport,
  }),
  'POST /api/person/find': manager('List every run that holds a person’s data, masked or not', {
    body: personBody,
    result: personsData,
  }),
  'POST /api/person/erase': manager(
    'Erase these `runs`, none that is in `keep`, and other texts that name the person',
    {
      body: erasePersonBody,
      result: erasureReport,
    },
  ),
} satisfies Routes;
