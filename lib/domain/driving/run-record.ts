/** All that is kept about a run besides its events. It holds no payload, and its size does not grow with the log. */

import {
  type Amounts,
  addAmounts,
  addWait,
  type PersonWaits,
  type Pricing,
  readAmounts,
  readPricing,
} from '@/lib/domain/log/budgets';
import { type EventNote, isFailure } from '@/lib/domain/log/event-note';
import {
  answerByOf,
  type Envelope,
  GUARDED_CALL,
  type HeadEvent,
  isCompletion,
  isIntent,
  LANGCHAIN_AGENT,
} from '@/lib/domain/log/events';
import { EMPTY_FOLD, type Fold, fold } from '@/lib/domain/log/fold';
import { clip } from '@/lib/json/clip';
import { member, stringOf } from '@/lib/json/value';
import type { Attempt } from './attempts';
import { NO_TURNS, type Turns } from './later-turns';
import { describePath } from './paths';

/** What the events and their notes add up to. It can be rebuilt from them. */
export interface RunSummary {
  fold: Fold;
  /** Timeline rows: events, less completions. */
  rows: number;
  modelCalls: number;
  /** Writes that were started, not counting copies or those that a person kept from being sent. */
  writes: number;
  copies: number;
  failures: number;
  laterPaths: number;
  divergences: number;
  /** Where the second path starts. No stock client's cursor reaches a step from there on. */
  firstPathEnd?: number;
  /** The intents that a list tells the run's story with: its latest real write, latest tool call and latest answer. */
  lastWrite?: number;
  lastTool?: number;
  lastAnswer?: number;
  /** The latest event that a person appended. */
  byPerson?: number;
  /** The latest suspension waits for a system, not a person. */
  awaitsSignal?: true;
  /** What extensions have added to the run's budgets. */
  extended?: Amounts;
  /** Only for a run with a time budget. */
  personWaits?: PersonWaits;
  /** Only for a run that a worker could continue: when it last got further, and when its sleep ends. */
  progressAt?: number;
  wakeAt?: number;
  /** When the latest question stops waiting for its answer, if it has a timeout. */
  answerBy?: number;
  /** A client drives the run, as opposed to the server that it was imported from. */
  clientDriven?: true;
  /** It is a conversation. */
  thread?: true;
  /** It holds one guarded call. That is `settled` while its last try has a result, and is not to be made again. */
  guarded?: 'open' | 'settled';
}

export interface Lease {
  token: string;
  recordPrompts: boolean;
  /** Drydock's own SDK holds it, and is promised this long between renewals. */
  sdk?: { leaseMs: number };
  /** It is live until then. An expired token still works until someone else opens the run. */
  expiresAt: number;
}

/**
 * Only a person may close an `untrusted` call. `park`, `key_expired` and `escalated` are the reasons for not sending a
 * write again. A write that is `held`, or has been `released` from that, has not been sent at all.
 */
export type OpenPolicy = 'untrusted' | 'park' | 'key_expired' | 'escalated' | 'held' | 'released';

export interface Sending {
  /** When its key was first used. */
  keyedAt: number;
  /** Until when it may be sent again unasked. */
  resendUntil?: number;
  /** The attempt that has the go-ahead, until it reports. It may ask again, because the answer can be lost. */
  attempt?: number;
  /** An earlier try under this key may have happened, so a "no" to this one does not show that nothing did. */
  resent?: true;
  /** How often it has had another go-ahead at its own position, which leaves no event. */
  resends?: number;
}

export interface RunRecord {
  summary: RunSummary;
  lease?: Lease;
  /** The token of the lease that was last released or taken away. */
  formerToken?: string;
  /** The latest attempt. */
  attempt?: Attempt;
  turns: Turns;
  /** The turn whose invoke's input is kept, for a worker to invoke it again with. */
  keptTurn?: number;
  /** The position of the case that alerts have been raised about, until it closes. */
  paged?: number;
  /** That case is only stalled, so it has an overdue alert waiting and has had no other. */
  pagedQuietly?: true;
  /** When events were last imported into it. */
  importedAt?: number;
  /** The times of its first and last imported event as written, which may be finer than a millisecond. */
  importedTimes?: [first: string, last: string];
  erasedAt?: number;
  /** Why the open tool call may not simply be made again. */
  openPolicy?: OpenPolicy;
  /** The open write, once it has had a go-ahead. */
  sending?: Sending;
  /**
   * A driver found its lease gone. The stock client then opens again and repeats that request, which is how the
   * attempt `of` is known to be going on.
   */
  interrupted?: { request: string; of?: Attempt };
}

export const EMPTY_RECORD: RunRecord = {
  summary: {
    fold: EMPTY_FOLD,
    rows: 0,
    modelCalls: 0,
    writes: 0,
    copies: 0,
    failures: 0,
    laterPaths: 0,
    divergences: 0,
  },
  turns: NO_TURNS,
};

export function summarize(before: RunSummary, envelope: Envelope, note: EventNote): RunSummary {
  const { seq, event } = envelope;
  const next = { ...before, fold: fold(before.fold, envelope) };
  if (!isCompletion(event) && !(event.kind === 'RunRedriven' && before.fold.open)) next.rows++;
  if (event.kind === 'RunStarted') {
    if (event.payload.driven_by === 'client') next.clientDriven = true;
    if (event.payload.agent_def_hash === LANGCHAIN_AGENT) next.thread = true;
    if (event.payload.agent_def_hash === GUARDED_CALL) next.guarded = 'open';
  }
  if (before.guarded) next.guarded = note.outcome && !note.retry ? 'settled' : 'open';
  if (event.kind === 'ModelCallRequested') next.modelCalls++;
  if (event.kind === 'ToolCallRequested') {
    next.lastTool = seq;
    if (event.payload.effect !== 'read' && note.copyOf !== undefined) next.copies++;
    else if (event.payload.effect !== 'read') {
      next.writes++;
      next.lastWrite = seq;
    }
  }
  if (event.kind === 'Suspended') {
    next.awaitsSignal = event.payload.kind === 'signal' || undefined;
    next.answerBy = answerByOf(event.payload);
  }
  if (event.kind === 'Resumed' && before.fold.status === 'budget_exceeded') {
    next.extended = addAmounts(before.extended, readAmounts(member(event.payload.input, 'extend')));
  }
  if (
    before.personWaits ||
    (event.kind === 'RunStarted' && member(event.payload.drydock, 'budgets', 'wall_time_seconds'))
  )
    next.personWaits = addWait(before.personWaits, envelope);
  const continuable =
    before.progressAt !== undefined || (event.kind === 'RunStarted' && programOf(event) !== undefined);
  if (continuable && !isIntent(event) && note.by !== 'server') next.progressAt = Date.parse(envelope.recorded_at);
  if (event.kind === 'SleepStarted') next.wakeAt = Date.parse(event.payload.wake_at);
  if (note.by === 'operator') next.byPerson = seq;
  if (note.unsent) next.writes--;
  if (isFailure(note)) next.failures++;
  if (note.outcome === 'answer') next.lastAnswer = note.closes;
  if (note.path) {
    if (note.path.within === undefined) next.laterPaths++;
    next.firstPathEnd ??= seq;
    if (describePath(note.path).diverged) next.divergences++;
  }
  return next;
}

/** What the head says about a run, kept apart so that a list need not read the head's input. */
export interface RunHead {
  /** Its thread id, else the name its SDK gave, else a short id. */
  name: string;
  agentDefHash?: string;
  labels?: Record<string, string>;
  caller?: string;
  budgets?: Amounts;
  pricing?: Pricing;
  /** Which worker may continue it, such as `workflow:research`. A branch has its root's. */
  program?: string;
  /** For a parallel branch or a nested workflow. */
  parent?: { run: string; seq: number; index: number; root: string };
  /** `lineage` is the first run in a line of forks. */
  forkedFrom?: { run: string; throughSeq: number; lineage?: string };
  /** For a run that was started from a tool's body: the outermost run that it works for. */
  inside?: string;
}

/** The program of a named agent's threads. Stored runs have this prefix, so it serves for every framework. */
export const threadProgram = (agent: string): string => `langchain:${agent}`;

/** A workflow or a loop, as opposed to an agent. */
export const isProgram = (head: RunHead | undefined): boolean => /^(workflow|loop):/.test(head?.program ?? '');

function programOf({ payload: { drydock } }: HeadEvent): string | undefined {
  const program = stringOf(member(drydock, 'program'));
  return program && clip(program, LONGEST_NAME).toWellFormed();
}

function relativesIn({ payload: { drydock } }: HeadEvent): Pick<RunHead, 'parent' | 'forkedFrom' | 'inside'> {
  const id = (...keys: string[]): string | undefined =>
    /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.exec(stringOf(member(drydock, ...keys)) ?? '')?.[0];
  const count = (...keys: string[]): number => Number(member(drydock, ...keys)?.text) || 0;
  const [run, root, origin] = [id('parent', 'run_id'), id('parent', 'root'), id('forked_from', 'run_id')];
  return {
    parent: run && root ? { run, root, seq: count('parent', 'seq'), index: count('parent', 'index') } : undefined,
    forkedFrom: origin
      ? { run: origin, throughSeq: count('forked_from', 'through_seq'), lineage: id('forked_from', 'lineage') }
      : undefined,
    inside: id('inside'),
  };
}

const LONGEST_NAME = 200;

export function readHead(runId: string, event: HeadEvent): RunHead {
  const { input, drydock, labels, caller } = event.payload;
  const name = stringOf(member(input, 'thread_id')) || stringOf(member(drydock, 'name')) || runId.slice(0, 8);
  const agentDefHash = event.kind === 'RunStarted' ? event.payload.agent_def_hash : undefined;
  const [budgets, pricing] = [readAmounts(member(drydock, 'budgets')), readPricing(member(drydock, 'pricing'))];
  const family = drydock && relativesIn(event);
  return {
    name: clip(family?.forkedFrom ? `${name} (fork)` : name, LONGEST_NAME),
    agentDefHash,
    labels,
    caller,
    budgets,
    pricing,
    program: programOf(event),
    ...family,
  };
}
