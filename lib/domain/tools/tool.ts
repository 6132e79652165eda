/** A tool's declaration: the operator's word on its effect, its schemas, whom to trust, and how people should see it. */
import { z } from 'zod';
import { effect } from '@/lib/domain/log/event-schema';
import { anyJson } from '@/lib/json/typed';
import { isJson, itemsOf, type Json, member, stringOf } from '@/lib/json/value';
import { lookupTable } from './lookup';

const name = z.string().min(1, 'must not be empty');
const names = z.array(name).default([]);

const amount = z.custom<Json>((value) => isJson(value) && value.type === 'number', 'must be a number');
const decimals = z.int().min(0).max(18);

const money = z
  .strictObject({
    /** Top-level fields of the input or output. The first one in the input is the money at stake. */
    fields: z.array(name).min(1, 'must name a field'),
    /** `minor` is cents, pence or yen; `major` is dollars. */
    unit: z.enum(['minor', 'major']),
    currency: z
      .string()
      .regex(/^[A-Z]{3}$/, 'must be an ISO 4217 code such as USD')
      .optional(),
    currency_field: name.optional(),
    /** How many of a minor amount's digits are decimals, where the provider departs from ISO 4217: for all currencies, or by code. */
    exponent: anyJson
      .transform(({ text }): unknown => JSON.parse(text))
      .pipe(
        z.union(
          [decimals, z.record(z.string().regex(/^[A-Z]{3}$/), decimals)],
          'must be a number such as 2, or a table such as { ISK = 2 }',
        ),
      )
      .optional(),
    /** In the fields' own unit. A larger write is held until a person lets it be sent. */
    ask_above: amount.optional(),
    /** A write is held if it would take the tool's total in its currency past this, over any such length of time. */
    limit: z
      .strictObject({
        amount,
        per: z.string().regex(/^[1-9]\d{0,3}[smhd]$/, 'must be a length of time such as 1h or 7d'),
      })
      .optional(),
    /** In the fields' own unit. Resolving a larger write takes a second person. */
    approval_above: amount.optional(),
    /** Whether an operator who can reach nobody may go ahead alone, with a reason. */
    approval_override: z.boolean().default(true),
  })
  .refine((table) => table.currency ?? table.currency_field, 'needs `currency` or `currency_field`');

const consoleTable = z.strictObject({
  /** A line such as `{amount_cents} refund for {order_id}`. */
  summary: name.optional(),
  money: money.optional(),
  /** Who performs the write, and where its record can be looked up. */
  provider: name.optional(),
  link: z
    .string()
    .regex(/^https?:\/\/[^/?#{}]+([/?#]|$)/, 'must start with http:// or https:// and a fixed host')
    .optional(),
  /** The output field that holds the provider's id for the write. */
  provider_id: name.optional(),
  /** The input field that names what is written to, such as the order. */
  subject: name.optional(),
  /** Field names whose values people see only by revealing them, at any depth of any tool's input or output. */
  mask: z.array(name).optional(),
  /** How long the provider remembers an idempotency key. */
  key_lifetime_hours: z.number().min(1).optional(),
});

export const toolDeclaration = z
  .strictObject({
    name: name.max(200).regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must not hold control characters'),
    effect,
    input_schema: anyJson,
    output_schema: anyJson.optional(),
    trust_completion: z.boolean().default(false),
    require_equal: names,
    idempotency_key: names,
    /** The input fields that make two calls the same write. */
    identity: names,
    /** Regular expressions. An error whose text matches one means that the provider said no, and nothing happened. */
    declined: names,
    on_crash: z.enum(['retry', 'park']).optional(),
    on_repeat: z.enum(['hold', 'allow']).default('hold'),
    /** For how long a write with the same identity is held. */
    repeat_window_days: z.number().min(1).default(30),
    /** Set by the server on a declaration that the SDK sent with a call. */
    from_agent: z.boolean().default(false),
    console: consoleTable.optional(),
    lookup: lookupTable.optional(),
  })
  .superRefine((tool, context) => {
    const flag = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    const demand = (key: 'require_equal' | 'idempotency_key', schema: 'input_schema' | 'output_schema'): void => {
      for (const field of tool[key]) {
        if (!requiredFields(tool[schema]).includes(field)) flag(key, `names "${field}", which ${schema} must require`);
      }
    };
    demand('require_equal', 'input_schema');
    demand('require_equal', 'output_schema');
    demand('idempotency_key', 'input_schema');
    for (const field of tool.idempotency_key.filter((key) => key === 'run' || key === 'tool')) {
      flag('idempotency_key', `cannot use a field named "${field}", which every key already holds`);
    }
  })
  .transform((tool) => {
    // Declaring key fields is the one sign that the provider honours keys, and so that sending a write again is safe.
    const safeToResend = tool.effect !== 'write' || tool.idempotency_key.length > 0;
    return { ...tool, on_crash: tool.on_crash ?? (safeToResend ? 'retry' : 'park') };
  });

export type ToolDeclaration = z.output<typeof toolDeclaration>;
export type ConsoleTable = z.output<typeof consoleTable>;
export type MoneyTable = z.output<typeof money>;

function requiredFields(schema: Json | undefined): (string | undefined)[] {
  return itemsOf(member(schema, 'required')).map(stringOf);
}
