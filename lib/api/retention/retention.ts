/** When a project's idle threads are finished and its closed runs erased. Times are Unix milliseconds. */
import { z } from 'zod';
import { projectName, wholeNumber } from '@/lib/api/vocabulary';
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import { MOST_DAYS } from '@/lib/domain/retention/retention';

const RANGE = `must be a whole number of days from 1 to ${MOST_DAYS.toLocaleString('en-US')}`;
const days = z.int(RANGE).min(1, RANGE).max(MOST_DAYS, RANGE);
const project = projectName.default(DEFAULT_PROJECT);

/** Null is never. Both must be given, so that a misspelt one switches nothing off. */
export const policyBody = z.strictObject({
  project,
  finishIdleDays: days.nullable(),
  eraseClosedDays: days.nullable(),
});

/** One that is left out is never. */
export const previewQuery = z.strictObject({
  project,
  finishIdleDays: wholeNumber.pipe(days).optional(),
  eraseClosedDays: wholeNumber.pipe(days).optional(),
});

export const policy = z.object({
  project: z.string(),
  finishIdleDays: z.number().nullable(),
  eraseClosedDays: z.number().nullable(),
  /** Absent if nobody has ever set it. */
  changed: z.object({ at: z.number(), by: z.string() }).optional(),
});
export type Policy = z.infer<typeof policy>;

/** What the policy would do now. */
export const retentionPreview = z.object({
  finish: z.number(),
  erase: z.number(),
  /** Runs that are old enough, and are left alone because they or a relative need a person. */
  kept: z.number(),
});
export type RetentionPreview = z.infer<typeof retentionPreview>;
