/** A declaration's `[lookup]` table: how to ask the provider what became of a write. */
import { z } from 'zod';
import { anyJson } from '@/lib/json/typed';

const path = z.string().min(1, 'must not be empty');
const statuses = z.record(z.string(), z.array(anyJson).min(1, 'must list a value')).optional();

export const lookupTable = z.strictObject({
  /** A GET. Without it, the tool's own `lookup` function answers, through a worker. */
  url: z
    .string()
    .regex(
      /^https?:\/\/[^/?#{}@\\]+([/?][^#]*)?$/,
      'must start with http:// or https:// and a fixed host, and have no # or user name',
    )
    .optional(),
  /** `${NAME}` is from the server's environment. */
  headers: z.record(z.string().regex(/^[\w-]+$/), z.string(), 'must be a table of header names and texts').default({}),
  /** The path to the list of records in the answer, and what a record must have to be about this write. */
  records: path.optional(),
  where: z.record(z.string(), z.string()).default({}),
  /** The path to whatever says that there is a further page, if it has no usual name. */
  more: path.optional(),
  /** Each output field's path in the record. Without it, the record is the output. */
  output: z.record(z.string(), path).optional(),
  done_when: statuses,
  failed_when: statuses,
  /** Whether a 404 is the provider's way to say that it has no record. A mistyped address gives one too. */
  absent_on_404: z.boolean().default(false),
  absent_after_seconds: z.number().min(0).default(300),
  settle: z.enum(['ask', 'found']).default('ask'),
});
export type LookupTable = z.output<typeof lookupTable>;

export const ENVIRONMENT_NAME = /\$\{(\w+)\}/g;
