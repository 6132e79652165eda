/** What the audit screens and commands send. */

import { z } from 'zod';
import { day, projectName, timeZone, wholeNumber, writtenText } from '@/lib/api/vocabulary';
import { runId } from '@/lib/domain/log/event-schema';
import { EXCEPTION_WORDS, type Exception } from './audit';

const days = {
  from: day.optional(),
  to: day.optional(),
  zone: timeZone,
};

export const periodBody = z.object(days);

export const registerQuery = z.object({
  ...days,
  population: wholeNumber.optional(),
  exception: z.enum(Object.keys(EXCEPTION_WORDS) as Exception[]).optional(),
  seed: z.string().max(200).optional(),
  size: wholeNumber.default(25),
  above: z
    .string()
    .regex(/^\d{1,18}(\.\d{1,18})?$/, 'must be an amount such as 1000 or 999.99')
    .optional(),
  offset: wholeNumber.default(0),
});

const reveal = z.stringbool().default(false);
export const revealQuery = z.object({ reveal });
export const bundleQuery = registerQuery.extend({
  scope: z.enum(['all', 'register']).default('all'),
  run: runId.optional(),
  reveal,
});

export const actionsQuery = z.object({
  ...days,
  q: z.string().trim().max(200).optional(),
  before: wholeNumber.optional(),
});

export const writesQuery = z.object({
  ...days,
  tool: z
    .string()
    .max(1200)
    .regex(/^[^\0]*$/, 'holds a character that no name can')
    .optional(),
  /** An earlier answer's `next`. */
  before: z
    .string()
    .regex(
      /^\d{1,15}(\.\d{1,9})?_[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}_\d{1,9}$/,
      'must be the `next` of an earlier page',
    )
    .optional(),
});
export type WritesQuery = z.output<typeof writesQuery>;

export const reasonBody = z.object({ reason: writtenText });

export type Days = z.output<typeof periodBody>;
export type RegisterQuery = z.output<typeof registerQuery>;
export type ActionsQuery = z.output<typeof actionsQuery>;

const size = z
  .string('is required')
  .regex(/^\d{1,15}$/, 'must be a number of bytes')
  .transform(Number);
/** The sizes of the parts of an upload. */
export const importQuery = z.object({
  name: z.string().max(300).default('upload'),
  file: size,
  wal: size.default(0),
  anchor: size.optional(),
  /** Where new runs go. */
  project: projectName.optional(),
});
