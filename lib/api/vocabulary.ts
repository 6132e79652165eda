/** The domain's words as schemas. One that is missing here fails the type check of the query that answers with it. */
import { z } from 'zod';
import { ROLES } from '@/lib/domain/access/roles';
import { NOTE_KINDS, REPORT_KINDS, REVIEW_WORDS, VERDICTS } from '@/lib/domain/cases/casework';
import { CAUSES } from '@/lib/domain/driving/causes';
import { STATUSES } from '@/lib/domain/log/event-kinds';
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
