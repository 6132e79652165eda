/**
 * A run's state as a function of its events. Every prefix of a log has one. The fold validates nothing, and points at
 * payloads by position instead of holding them, so its size does not depend on theirs.
 */
import type { Json } from '@/lib/json/value';
import { EVENT_KINDS, type Status } from './event-kinds';
import type { Effect, Envelope, RunEvent, Usage } from './events';

export interface Fold {
  status: Status;
  /** The event that set `status`. */
  statusSeq: number;
  nextSeq: number;
  usage: Usage;
  /** The intent that has no completion. Abandoning a run keeps it. */
  open?: { seq: number; call: 'model' | Effect };
  /** A sleep has started and not completed. */
  asleep?: true;
}

export const EMPTY_FOLD: Fold = {
  status: 'not_started',
  statusSeq: 0,
  nextSeq: 0,
  usage: { input_tokens: 0, output_tokens: 0 },
};

export function fold(before: Fold, { seq, event }: Pick<Envelope, 'seq' | 'event'>): Fold {
  const { status } = EVENT_KINDS[event.kind];
  const next: Fold = {
    status: status ?? before.status,
    statusSeq: status ? seq : before.statusSeq,
    nextSeq: seq + 1,
    usage: before.usage,
    open: before.open,
    asleep: before.asleep,
  };
  switch (event.kind) {
    case 'ModelCallRequested':
      next.open = { seq, call: 'model' };
      break;
    case 'ToolCallRequested':
      next.open = { seq, call: event.payload.effect };
      if (event.payload.effect === 'write') next.status = 'needs_reconciliation';
      break;
    case 'ModelCallCompleted':
      next.open = undefined;
      next.usage = {
        input_tokens: before.usage.input_tokens + event.payload.usage.input_tokens,
        output_tokens: before.usage.output_tokens + event.payload.usage.output_tokens,
      };
      break;
    case 'ToolCallCompleted':
      next.open = undefined;
      break;
    case 'SleepStarted':
    case 'SleepCompleted':
      next.asleep = event.kind === 'SleepStarted' || undefined;
  }
  return next;
}

export function isTerminal(status: Status): boolean {
  return status === 'completed' || status === 'failed' || status === 'abandoned';
}

export const endsRun = ({ kind }: RunEvent): boolean => isTerminal(EVENT_KINDS[kind].status ?? 'running');

/** The run will not go on until an answer, a timer or a larger budget arrives. */
export function isWaiting(status: Status): boolean {
  return status === 'suspended' || status === 'sleeping' || status === 'budget_exceeded';
}

/** Whether `describeStatus` has anything to take from the event at `statusSeq`. */
export function statusHasDetail(status: Status): boolean {
  return isTerminal(status) || isWaiting(status);
}

/** The protocol's status object. `setter` is the event at `statusSeq`. */
export function describeStatus(state: Status, setter: RunEvent | undefined, now: number): Record<string, unknown> {
  if (!setter || !statusHasDetail(state)) return { state };
  if (setter.kind !== 'SleepStarted') return { state, ...setter.payload, caller: undefined, drydock: undefined };
  const { wake_at: sent } = setter.payload;
  const late = now - Date.parse(sent);
  const wake_at = `${new Date(sent).toISOString().slice(0, -5)}${/\.\d+/.exec(sent)?.[0] ?? ''}Z`;
  return { state, wake_at, ...(late > 0 && { overdue: true, overdue_seconds: Math.floor(late / 1000) }) };
}

export type Pending =
  | { kind: 'model'; seq: number; request_hash: string }
  | { kind: 'tool'; seq: number; tool: string; input: Json; effect: Effect; idempotency_key: string | null };

/** The protocol's pending-call object. `intent` is the event at `open.seq`. */
export function describePending(intent: RunEvent | undefined): Pending | null {
  if (intent?.kind === 'ModelCallRequested') {
    return { kind: 'model', seq: intent.payload.seq, request_hash: intent.payload.request_hash };
  }
  if (intent?.kind !== 'ToolCallRequested') return null;
  const { seq, tool, input, effect, idempotency_key } = intent.payload;
  return { kind: 'tool', seq, tool, input, effect, idempotency_key };
}
