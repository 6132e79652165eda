/** A body's sleeps and questions. The caller has its turn. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { SHORT_SLEEP_MS } from '@/lib/domain/driving/waking';
import { timestamp } from '@/lib/domain/log/events';
import { unlessAborted } from '@/lib/sdk/abort';
import { decode } from '@/lib/sdk/values';
import { Unanswered, Waits } from '@/lib/sdk/waits';
import { checked, failure, stepError } from './failures';
import type { Flow } from './flow';
import { jsonSchemaOf } from './recorded';

/** Refuses an option that is given and is no length of time, or no count. */
export function requireAmounts(options: Record<string, number | undefined>): void {
  for (const [name, amount] of Object.entries(options)) {
    if (amount !== undefined && !(Number.isFinite(amount) && amount >= 0))
      throw stepError(`${name} must be a number, 0 or more, and is ${amount}.`);
  }
}

export function sleepFor(flow: Flow, ms: number): Promise<void> {
  // A long sleep that begins now lets go, however much of it is used up by recording that.
  const mayWait = !flow.replayOnly && (ms <= SHORT_SLEEP_MS || flow.recorder.tape.next !== undefined);
  return new Waits(flow.recorder, undefined).sleepUntil(timestamp(Date.now() + ms), async (left) => {
    if (mayWait && left <= SHORT_SLEEP_MS) await unlessAborted(sleep(left + 2), flow.scope.timeout);
  });
}

export async function ask(
  flow: Flow,
  reason: string,
  schema: z.ZodType,
  timeoutMs: number | undefined,
): Promise<unknown> {
  requireAmounts({ timeoutMs });
  const answer_by = timeoutMs === undefined ? undefined : timestamp(Date.now() + timeoutMs);
  const question = { reason, input_schema: jsonSchemaOf(schema), drydock: { answer_by, ...flow.stamp } };
  const answer = await new Waits(flow.recorder, undefined).ask('Suspended', question).catch((error) => {
    throw error instanceof Unanswered ? failure('WorkflowStepTimeout', error.message) : error;
  });
  return checked(schema, decode(answer), 'WorkflowStepError', 'The answer is not valid');
}
