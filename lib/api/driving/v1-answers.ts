/** The answers of `/v1`, which Salvor's protocol fixes. They are printed losslessly, so only tests hold them to these. */
import { z } from 'zod';
import { status } from '@/lib/api/vocabulary';
import { effect, PAYLOADS, usage } from '@/lib/domain/log/event-schema';

const [text, whole, json, yes] = [z.string(), z.int(), z.unknown(), z.literal(true)];
const [run, time] = [z.guid(), z.iso.datetime({ offset: true })];

export const envelope = z.object({
  run_id: run,
  seq: whole,
  schema_version: whole,
  recorded_at: time,
  event: z.object({ kind: text.meta({ examples: Object.keys(PAYLOADS) }), payload: json }),
});
export const runLog = z.object({ log: z.array(envelope) });
export const openedRun = runLog.extend({ run, drive_token: text });
export const appended = z.object({ appended: z.array(whole) });

const settled = {
  seq: whole,
  settled: z.boolean().describe('The call is already recorded: do not make it.'),
  drydock: json.optional(),
};
export const modelIntent = z.object({ ...settled, response: json.optional(), usage: usage.optional() });
export const toolIntent = z.object({ ...settled, idempotency_key: text.nullable(), effect, output: json.optional() });
export const completed = z.object({ seq: whole, completed: yes });
export const heartbeat = z.object({ lapses_in_seconds: whole });
export const released = z.object({ released: z.boolean() });

export const runStatus = z
  .looseObject({ state: status })
  .describe('With the payload of the event that ended or suspended the run.');
const pending = z
  .discriminatedUnion('kind', [
    z.object({ kind: z.literal('model'), seq: whole, request_hash: text }),
    z.object({
      kind: z.literal('tool'),
      seq: whole,
      tool: text,
      input: json,
      effect,
      idempotency_key: text.nullable(),
    }),
  ])
  .nullable();
const totals = z.object({ input_tokens: whole, output_tokens: whole });
const overview = z.object({
  run,
  status: runStatus,
  event_count: whole,
  usage: totals,
  first_recorded_at: time,
  last_recorded_at: time,
  driver: z.enum(['attached', 'none']).optional(),
  caller: text.optional(),
});
export const runView = overview.extend({ pending });
export const runEntries = z.object({
  runs: z.array(
    overview.extend({ step_count: whole, agent_def_hash: text.optional(), labels: z.record(text, text).optional() }),
  ),
  next_cursor: text.optional(),
});
export const replayed = z.object({ status: runStatus, usage: totals, next_seq: whole, pending });
export const resolved = z.object({ run, resolved: yes, status: runStatus.optional() });
export const abandoned = z.object({ run, abandoned: yes, appended_seq: whole, status: runStatus });
export const resumed = z.object({ run, outcome: status, status: runStatus });
export const graphForks = z.object({
  run,
  derived: yes,
  forks: z.array(z.object({ run, from_node: text, through_seq: whole, acknowledged_writes: z.array(whole) })),
});

export const capabilities = z.object({
  capabilities: z.object({ fork: z.boolean() }),
  server: z.object({ version: text }),
});
export const clientTools = z.object({
  client_tools: z.array(
    z.object({
      name: text,
      effect,
      input_schema: json,
      output_schema: json.optional(),
      trust_completion: z.boolean(),
      require_equal: z.array(text).optional(),
      idempotency_key: z.array(text).optional(),
    }),
  ),
});
