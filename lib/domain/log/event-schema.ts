/** Every event kind and its payload. Fields are listed in stored order, which the hash chain depends on. */
import { z } from 'zod';
import { LIMITS } from '@/lib/domain/limits';
import { canonicalJson } from '@/lib/json/canonical';
import { compareNumbers, isIntegerLiteral } from '@/lib/json/number';
import { parseJson } from '@/lib/json/parse';
import { anyJson } from '@/lib/json/typed';
import { isJson, type Json } from '@/lib/json/value';

const isNumber = (value: unknown): value is Json => isJson(value) && value.type === 'number';

export const position = z
  .number()
  .min(0, 'must not be negative')
  .max(2 ** 64, 'is too large');

export const runId = z
  .string()
  .regex(/^[0-9a-f]{8}(-?)[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{12}$/i, 'must be a UUID')
  .transform((id) => (id.length === 32 ? id.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : id).toLowerCase());

/** RFC 3339 with the offset it came with, in the one spelling that the protocol stores. */
export const instant = z.iso
  .datetime({ offset: true, error: 'must be an RFC 3339 time' })
  .transform((time) => time.replace(/(\.\d{9})\d+/, '$1').replace(/(?:(\.\d*[1-9])0*|\.0+)(?=\D)/, '$1'))
  .transform((time) => time.replace(/[+-]00:00$/, 'Z'));

const u64 = z.custom<Json>(
  (value) => isNumber(value) && /^\d+$/.test(value.text) && compareNumbers(value.text, '18446744073709551615') <= 0,
  'must be a whole number from 0 to 2^64 - 1',
);

const float = z
  .custom<Json>(isNumber, 'must be a number')
  .transform((value) =>
    isIntegerLiteral(value.text) ? parseJson(canonicalJson(parseJson(`${value.text}.0`))) : value,
  );

const tokens = position.max(LIMITS.tokensPerCall, `must be at most ${LIMITS.tokensPerCall}`);
export const usage = z.object({ input_tokens: tokens, output_tokens: tokens });
export const effect = z.enum(['read', 'idempotent', 'write']);

/** Optional, and `null` leaves it unset. */
export const unsetJson = anyJson.optional();

const text = z.string();
const labels = z.record(text, text).optional();
const performedBy = z.enum(['client', 'server']).optional();
const caller = text.optional();
const node = text;

/** Any payload may carry `drydock`, the SDK's own key. The fold and the guard ignore it. */
function payload<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape & { drydock: typeof unsetJson }> {
  return z.object({ ...shape, drydock: unsetJson });
}

export const PAYLOADS = {
  RunStarted: payload({
    agent_def_hash: text,
    input: anyJson,
    labels,
    driven_by: z.enum(['client', 'server']).optional(),
    caller,
  }),
  ModelCallRequested: payload({
    seq: position,
    request_hash: text,
    request_body: unsetJson,
    performed_by: performedBy,
  }),
  ModelCallCompleted: payload({ seq: position, response: anyJson, usage }),
  ToolCallRequested: payload({
    seq: position,
    tool: text,
    input: anyJson,
    effect,
    idempotency_key: text.nullable().default(null),
    performed_by: performedBy,
  }),
  ToolCallCompleted: payload({
    seq: position,
    output: anyJson,
    deduplicated_from: z.object({ run_id: runId, seq: position }).optional(),
    settled_by: z.literal('operator').optional(),
    settled_caller: caller,
  }),
  NowObserved: payload({ now: instant }),
  RandomObserved: payload({ value: u64 }),
  Suspended: payload({ reason: text, input_schema: anyJson, kind: z.literal('signal').optional() }),
  Resumed: payload({ input: anyJson, caller }),
  SleepStarted: payload({ wake_at: instant }),
  SleepCompleted: payload({}),
  BudgetExceeded: payload({
    budget: z.object({ kind: z.enum(['steps', 'tokens', 'cost_usd', 'wall_time']), limit: float }),
    observed: float,
  }),
  RunRedriven: payload({ caller }),
  RunCompleted: payload({ output: anyJson }),
  RunFailed: payload({ error: text }),
  RunAbandoned: payload({
    reason: text.optional(),
    unresolved_write: z.object({ seq: position, tool: text }).optional(),
    caller,
  }),
  GraphRunStarted: payload({
    graph_hash: text,
    input: anyJson,
    labels,
    forked_from: z
      .object({
        run_id: runId,
        through_seq: position,
        from_node: node,
        graph_hash: text,
        acknowledged_writes: z.array(position),
      })
      .optional(),
    caller,
  }),
  NodeEntered: payload({ node }),
  NodeExited: payload({ node }),
  NodeSkipped: payload({ node, reason: text }),
  BranchTaken: payload({ node, case: text }),
  MapFannedOut: payload({ node, items: anyJson }),
  MapIterationStarted: payload({ node, index: position, child_run: text }),
  MapIterationJoined: payload({ node, index: position }),
  FoldIterationStarted: payload({ node, index: position }),
  FoldIterationJoined: payload({ node, index: position }),
  FoldConverged: payload({ node, winner_index: position, reason: text }),
};

/** An envelope whose payload is not yet read. */
export const envelopeFrame = z.object({
  run_id: runId,
  seq: position,
  schema_version: position.max(2 ** 32 - 1),
  recorded_at: instant,
  event: z.object({ kind: text, payload: anyJson }),
});
