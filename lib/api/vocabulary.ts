/** The domain's words as schemas. One that is missing here fails the type check of the query that answers with it. */
import { z } from 'zod';
import { ROLES } from '@/lib/domain/access/roles';
import { NOTE_KINDS, REPORT_KINDS, REVIEW_WORDS, VERDICTS } from '@/lib/domain/cases/casework';
import { CAUSES } from '@/lib/domain/driving/causes';
import { LIMITS } from '@/lib/domain/limits';
import { STATUSES } from '@/lib/domain/log/event-kinds';
import { lengthInMs } from '@/lib/domain/time-length';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { HOLD_WORDS } from '@/lib/domain/writes/hold';
import { WRITE_OUTCOMES } from '@/lib/domain/writes/outcome';

export const keysOf = <Key extends string>(table: Record<Key, unknown>): z.ZodEnum<{ [Each in Key]: Each }> =>
  z.enum(Object.keys(table) as Key[]) as z.ZodEnum<{ [Each in Key]: Each }>;

export const role = z.enum(ROLES);
export const cause = keysOf(CAUSES);
export const verdict = z.enum(VERDICTS);
export const noteKind = z.enum([...NOTE_KINDS, 'rejection', 'reviewed']);
export const reportKind = z.enum(REPORT_KINDS);
export const holdReason = keysOf(HOLD_WORDS);
export const writeOutcome = z.enum(WRITE_OUTCOMES);
export const reviewKind = keysOf(REVIEW_WORDS);
export const status = z.enum(STATUSES);

/** A position or a count in an address. The largest is that of a Postgres integer. */
export const wholeNumber = z
  .string('is required')
  .regex(/^\d{1,9}$/, 'must be a whole number of at most nine digits')
  .transform(Number);

export const writtenText = z
  .string('is required')
  .trim()
  .min(1, 'is required')
  .max(LIMITS.noteLength, `may be at most ${LIMITS.noteLength} characters`)
  .refine((text) => text.isWellFormed() && !text.includes('\0'), 'holds a character that cannot be stored');

export const progress = z.object({ done: z.number(), total: z.number() });

export type Progress = z.infer<typeof progress>;

export const projectName = z
  .string('must be text')
  .regex(
    /^[a-z0-9][a-z0-9_-]{0,39}$/,
    'must be up to 40 small letters, digits, - and _, starting with a letter or digit',
  );

/** The only projects that someone or something is for, or null for all. */
export const projectLimit = z
  .array(projectName, 'must be a list of projects, or null for all')
  .min(1, 'must name at least one project')
  .max(200, 'may name at most 200 projects')
  .overwrite((names) => [...new Set(names)].sort())
  .nullable();

const isZone = (name: string): unknown => unlessThrown(() => new Intl.DateTimeFormat('en', { timeZone: name }));
export const timeZone = z.string().refine(isZone, 'must be an IANA time zone').default('UTC');

export const day = z.iso.date('must be a date such as 2027-01-31').regex(/^(19|2)/, 'must be a year from 1900 to 2999');

/** In milliseconds, once read. */
export const timeLength = z
  .string()
  .regex(/^\d{1,4}[smhd]$/, 'must be a length of time such as 30m, 6h or 14d')
  .transform(lengthInMs);
