/** Closing a run's open call, whoever does it, and handing a result to the current attempt. */
import type { Attempt } from '@/lib/domain/driving/attempts';
import { type CallIndex, changesThings, succeeded } from '@/lib/domain/driving/calls';
import { cursorAfter, markAnswered, markReceived, type Thread } from '@/lib/domain/driving/later-turns';
import type { EventNote, Outcome } from '@/lib/domain/log/event-note';
import { type EventOf, failureOf, NO_USAGE, type Usage } from '@/lib/domain/log/events';
import { readReply } from '@/lib/domain/log/model-reply';
import { outcomeAfter } from '@/lib/domain/writes/outcome';
import { toJson } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';

/** Under `drydock` on a failure that had no effect: the SDK makes the call again. */
export const RETRY: Json = toJson({ retry: true });

export function outcomeOf(result: Json, ofModel: boolean): Outcome {
  if (failureOf(result) !== undefined) return 'failed';
  return ofModel && readReply(result).toolCalls.length === 0 ? 'answer' : 'ok';
}

export function asksRetry(outcome: Outcome, drydock: Json | undefined): true | undefined {
  return (outcome === 'failed' && member(drydock, 'retry')?.text === 'true') || undefined;
}

export type ResultExtra = Partial<Omit<EventOf<'ToolCallCompleted'>['payload'], 'seq' | 'output'>> & {
  usage?: Usage;
  /** For the write's row. */
  providerId?: string;
};

/** Appends the completion of the open call. */
export function appendResult(run: Draft, result: Json, note: EventNote, extra: ResultExtra = {}): void {
  const { open } = run.fold;
  if (!open) throw new Error('no call is open');
  const { seq } = open;
  const { usage = NO_USAGE, deduplicated_from, settled_by, settled_caller, drydock } = extra;
  const outcome = outcomeOf(result, open.call === 'model');
  const closing = { ...note, closes: seq, outcome, retry: asksRetry(outcome, drydock), at: Math.floor(run.now) };
  run.append(
    open.call === 'model'
      ? { kind: 'ModelCallCompleted', payload: { seq, response: result, usage, drydock } }
      : {
          kind: 'ToolCallCompleted',
          payload: { seq, output: result, deduplicated_from, settled_by, settled_caller, drydock },
        },
    closing,
  );
  run.update({ openPolicy: undefined, sending: undefined });
  if (!changesThings(open.call)) return;
  run.saveWrite({
    runId: run.id,
    seq,
    outcome: outcomeAfter({ copyOf: note.unsent ? undefined : deduplicated_from?.seq }, closing),
    settledAt: closing.at,
    settledBy: settled_caller,
    providerId: extra.providerId,
    // A result, or a person's word, answers whatever doubt was raised while it was open.
    disputed: outcome !== 'failed' || settled_by ? false : undefined,
  });
}

export function threadOf({ config }: Kernel, run: Draft, calls: CallIndex): Thread {
  return { calls, turns: run.record.turns, now: run.now, windowMs: config.retryWindowMs };
}

/** Notes that `attempt` now has the result of the call at `seq`. */
export function deliver(services: Kernel, run: Draft, calls: CallIndex, attempt: Attempt, seq: number): void {
  const step = calls.at(seq);
  if (!step) throw new Error(`run ${run.id} has no call at seq ${seq}`);
  const cursor = cursorAfter(attempt.cursor, step, step.copyOf !== undefined);
  run.update({
    attempt: { ...attempt, cursor, restsOn: succeeded(step) ? seq : undefined },
    turns: markReceived(run.record.turns, step),
  });
  if (step.outcome === 'answer') run.update({ turns: markAnswered(threadOf(services, run, calls), step, run.length) });
}
