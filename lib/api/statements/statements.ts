/** What is sent and answered about providers' statements. Amounts are exact decimal text, in major units. */
import { z } from 'zod';
import { day, keysOf, projectName, timeZone, wholeNumber, writeOutcome, writtenText } from '@/lib/api/vocabulary';
import { DECIMAL_MARKS } from '@/lib/domain/statements/amounts';
import { FORMAT_WORDS, PAYMENT_SIGNS } from '@/lib/domain/statements/layouts';
import { REMARK_WORDS, RESULT_WORDS } from '@/lib/domain/statements/results';
import { DATE_ORDERS } from '@/lib/domain/statements/times';

const name = z
  .string('is required')
  .min(1, 'is required')
  .max(300, 'may be at most 300 characters')
  .refine((text) => text.isWellFormed() && !text.includes('\0'), 'holds a character that cannot be stored');

export const reconcileQuery = z.object({
  from: day.optional(),
  to: day.optional(),
  tool: name,
  /** The file's. */
  name: name.default('statement'),
  project: projectName.optional(),
  zone: timeZone.unwrap().optional(),
  sheet: name.optional(),
  /** With no column given, it is refused with the columns to choose from, even if they are known. */
  choose: z.stringbool().default(false),
  id_column: name.optional(),
  amount_column: name.optional(),
  currency_column: name.optional(),
  time_column: name.optional(),
  reference_column: name.optional(),
  kind_column: name.optional(),
  kind: name.optional(),
  decimal: z.enum(DECIMAL_MARKS).optional(),
  dates: z.enum(DATE_ORDERS).optional(),
  payments: z.enum(PAYMENT_SIGNS).optional(),
});
export type ReconcileQuery = z.output<typeof reconcileQuery>;

/** In the `details` of a refusal that a choice of columns would answer. */
export interface ColumnChoice {
  columns: { name: string; example: string }[];
  found: Record<string, string | undefined>;
}

const result = keysOf(RESULT_WORDS);
const sum = z.object({ count: z.int(), amount: z.string() });
const sides = z.object({ statement: sum, recorded: sum, difference: z.string() });
/** The statement has `more` for some of a line's writes, and `less` for others. */
const netted = z.object({ more: z.string(), less: z.string() });

export const statementView = z.object({
  id: z.string(),
  tool: z.string(),
  /** Absent if it was compared with the writes of every project. */
  projects: z.array(z.string()).optional(),
  file: z.string(),
  sha256: z.string(),
  format: keysOf(FORMAT_WORDS),
  by: z.string(),
  at: z.number(),
  /** `inferred` if its days are those of the first and last payment. */
  period: z.object({ from: z.string(), to: z.string(), zone: z.string(), inferred: z.boolean() }),
  counts: z.record(result, z.int()),
  currencies: z.array(
    sides.extend({
      currency: z.string(),
      results: z.array(sides.extend({ result, nets: netted.optional() })),
      outside: sum,
      unconfirmed: sum,
    }),
  ),
  unlisted: z.object({ unconfirmed: z.int(), unpaid: z.int() }),
  passedOver: z.object({ others: z.int(), totals: z.int(), reversals: z.int() }),
  /** Exceptions that still need a person. */
  open: z.int(),
});
export type StatementView = z.infer<typeof statementView>;

export const reconciled = statementView.extend({
  /** This file was loaded before, with the same results, and nothing was added. */
  repeated: z.boolean(),
});
export type Reconciled = z.infer<typeof reconciled>;

export const statementList = z.object({ statements: z.array(statementView), next: z.int().optional() });
export const statementsQuery = z.object({ tool: name.optional(), before: wholeNumber.optional() });

const place = z.object({ runId: z.string(), seq: z.int() });

export const exceptionView = z.object({
  /** From 1, within its statement. */
  position: z.int(),
  result,
  payment: z
    .object({
      row: z.int(),
      id: z.string().optional(),
      reference: z.string().optional(),
      amount: z.string(),
      currency: z.string(),
      at: z.number(),
    })
    .optional(),
  /** As it stood when the statement was loaded. For a duplicate it may be the write that the first payment paid. */
  write: place
    .extend({
      outcome: writeOutcome,
      providerId: z.string().optional(),
      amount: z.string().optional(),
      currency: z.string().optional(),
      at: z.number(),
    })
    .optional(),
  /** The same amount at about the same time: a write for a payment, or a row for a write. */
  suggested: place.partial().extend({ row: z.int().optional() }).optional(),
  remark: keysOf(REMARK_WORDS).optional(),
  open: z.boolean(),
  explanation: z.object({ by: z.string(), at: z.number(), text: z.string() }).optional(),
});
export type ExceptionView = z.infer<typeof exceptionView>;

export const exceptionsQuery = z.object({
  result: result.optional(),
  open: z.stringbool().default(false),
  after: wholeNumber.default(0),
  limit: wholeNumber.pipe(z.int().min(1).max(1000)).default(50),
});
export type ExceptionsQuery = z.output<typeof exceptionsQuery>;
export const exceptionList = z.object({ exceptions: z.array(exceptionView), next: z.int().optional() });

export const explainBody = z
  .object({ text: writtenText, position: z.int().min(1).max(1e9).optional(), result: result.optional() })
  .refine(
    ({ position, result }) => (position === undefined) !== (result === undefined),
    'needs a position or a result, and not both',
  );
export type Explanation = z.output<typeof explainBody>;

export const openExceptions = z.object({
  count: z.int(),
  /** There are more than were counted. */
  more: z.boolean(),
  groups: z.array(
    z.object({
      statement: z.string(),
      tool: z.string(),
      file: z.string(),
      at: z.number(),
      result,
      count: z.int(),
      totals: z.array(z.object({ amount: z.string(), currency: z.string() })),
    }),
  ),
});
export type OpenExceptions = z.infer<typeof openExceptions>;

/** What a statement says about one write. A `suggestion` shares only its amount and time. */
export const statementRow = z.object({
  /** Absent for a reader who does not see all of its projects. */
  statement: z.string().optional(),
  /** The same for one finding, whichever statement made it. */
  finding: z.string(),
  result,
  suggestion: z.boolean(),
  payment: exceptionView.shape.payment,
});
export type StatementRow = z.infer<typeof statementRow>;
