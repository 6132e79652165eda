/**
 * What each kind of event means: the status it leaves a run in, what each of its fields holds, and its words. A kind or
 * a field that `event-schema.ts` has and this table lacks does not compile.
 */
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';
import { askedIn, endWords, outputWords, replyWords, spanWords, type Wording } from './event-wording';
import type { EventOf, RunEvent } from './events';

export const STATUSES = [
  'not_started',
  'running',
  'awaiting_model',
  'awaiting_tool',
  'needs_reconciliation',
  'suspended',
  'sleeping',
  'budget_exceeded',
  'completed',
  'failed',
  'abandoned',
] as const;
export type Status = (typeof STATUSES)[number];

export interface FieldRule {
  /** Masking and erasure apply to it. The rest of an event is its place in the run. */
  content: boolean;
  searched: boolean;
  /** Its keys are a vocabulary of their own, so a masked name such as `name` does not mean one of them. */
  ownKeys?: true;
  /** Erasure removes it, where other content leaves a marker. */
  dropped?: true;
}

const DATA: FieldRule = { content: true, searched: true };
const MESSAGE: FieldRule = { ...DATA, ownKeys: true };
const NOTE: FieldRule = { ...MESSAGE, dropped: true };
const LABELS: FieldRule = { ...DATA, dropped: true };
const SCHEMA: FieldRule = { ...MESSAGE, searched: false };
const NAME: FieldRule = { content: false, searched: true };
const INTERNAL: FieldRule = { content: false, searched: false };

interface KindRule<Payload> {
  /** The run's status after it, or null if it leaves that alone. */
  status: Status | null;
  /** Whether a run's story tells it. The rest is an agent's bookkeeping. */
  inStory: boolean;
  fields: Record<Exclude<keyof Payload, 'drydock'>, FieldRule>;
  words(payload: Payload): Wording;
  /** Its words instead, when a workflow or a loop of the SDK has left a note on it. */
  noted?(payload: Payload, note: Json): Wording | undefined;
}

type EventKinds = { [Event in RunEvent as Event['kind']]: KindRule<Event['payload']> };

const started = ({ input }: { input: Json }): Wording => ({ title: 'Run started', value: input });

/** A kind that only marks where in a graph the run is. */
const MARKER = { status: null, inStory: false };

/** The start or the end of one of a node's items or passes. */
const iteration = (title: (nth: number) => string): KindRule<EventOf<'FoldIterationStarted'>['payload']> => ({
  ...MARKER,
  fields: { node: DATA, index: NAME },
  words: ({ node, index }) => ({ title: title(index + 1), facts: [node] }),
});

export const EVENT_KINDS: EventKinds = {
  RunStarted: {
    status: 'running',
    inStory: true,
    fields: { agent_def_hash: INTERNAL, input: DATA, labels: LABELS, driven_by: INTERNAL, caller: NAME },
    words: started,
  },
  GraphRunStarted: {
    status: 'running',
    inStory: true,
    fields: { graph_hash: NAME, input: DATA, labels: LABELS, forked_from: NOTE, caller: NAME },
    words: started,
  },
  ModelCallRequested: {
    status: 'awaiting_model',
    inStory: true,
    fields: { seq: INTERNAL, request_hash: INTERNAL, request_body: NOTE, performed_by: INTERNAL },
    words: (payload) => ({ title: 'Model call', question: askedIn(payload) }),
  },
  ModelCallCompleted: {
    status: 'running',
    inStory: true,
    fields: { seq: INTERNAL, response: MESSAGE, usage: INTERNAL },
    words: ({ response }) => replyWords(response),
  },
  ToolCallRequested: {
    status: 'awaiting_tool',
    inStory: true,
    fields: { seq: INTERNAL, tool: NAME, input: DATA, effect: INTERNAL, idempotency_key: DATA, performed_by: INTERNAL },
    // Its title comes from the tool's declaration.
    words: ({ input }) => ({ value: input }),
  },
  ToolCallCompleted: {
    status: 'running',
    inStory: true,
    fields: { seq: INTERNAL, output: DATA, deduplicated_from: INTERNAL, settled_by: NAME, settled_caller: NAME },
    words: ({ output }) => ({ value: output }),
  },
  NowObserved: { ...MARKER, fields: { now: INTERNAL }, words: () => ({ title: 'Read the clock' }) },
  RandomObserved: { ...MARKER, fields: { value: INTERNAL }, words: () => ({ title: 'Drew a random number' }) },
  Suspended: {
    status: 'suspended',
    inStory: true,
    fields: { reason: DATA, input_schema: SCHEMA, kind: NAME },
    words: ({ reason }) => ({ title: 'Suspended', facts: [reason] }),
  },
  Resumed: {
    status: 'running',
    inStory: true,
    fields: { input: DATA, caller: NAME },
    words: ({ input, drydock }) =>
      member(drydock, 'timed_out') ? { title: 'Nobody answered in time' } : { title: 'Resumed', value: input },
  },
  SleepStarted: {
    status: 'sleeping',
    inStory: true,
    fields: { wake_at: NAME },
    words: ({ wake_at }) => ({ title: 'Sleep started', value: toJson({ wake_at }) }),
  },
  SleepCompleted: { status: 'running', inStory: false, fields: {}, words: () => ({ title: 'Sleep completed' }) },
  BudgetExceeded: {
    status: 'budget_exceeded',
    inStory: true,
    fields: { budget: NAME, observed: NAME },
    words: ({ budget, observed }) => ({
      title: 'Budget exceeded',
      facts: [`${budget.kind}: ${observed.text} of ${budget.limit.text}`],
    }),
  },
  RunRedriven: {
    ...MARKER,
    fields: { caller: NAME },
    words: ({ caller }) => ({ title: 'Run redriven', value: toJson({ caller }) }),
  },
  RunCompleted: {
    status: 'completed',
    inStory: true,
    fields: { output: DATA },
    words: ({ output }) => ({ title: 'Run finished', ...outputWords(output) }),
  },
  RunFailed: {
    status: 'failed',
    inStory: true,
    fields: { error: DATA },
    words: ({ error }) => ({ title: 'Run failed', facts: [error], failed: true }),
  },
  RunAbandoned: {
    status: 'abandoned',
    inStory: true,
    fields: { reason: DATA, unresolved_write: NAME, caller: NAME },
    words: ({ reason }) => ({ title: 'Run abandoned', facts: [reason] }),
  },
  NodeEntered: {
    ...MARKER,
    fields: { node: DATA },
    words: ({ node }) => ({ title: `Node ${node}` }),
    noted: ({ node }, note) => spanWords(node, note),
  },
  NodeExited: {
    ...MARKER,
    fields: { node: DATA },
    words: ({ node }) => ({ title: `Left ${node}` }),
    noted: ({ node }, note) => endWords(node, note),
  },
  NodeSkipped: {
    ...MARKER,
    fields: { node: DATA, reason: DATA },
    words: ({ node, reason }) => ({ title: `Skipped ${node}`, facts: [reason] }),
  },
  BranchTaken: {
    ...MARKER,
    fields: { node: DATA, case: DATA },
    words: ({ node, case: taken }) => ({ title: `Took the ${taken} case`, facts: [node] }),
  },
  MapFannedOut: {
    ...MARKER,
    fields: { node: DATA, items: DATA },
    // Once erased, the list is no longer there to count.
    words: ({ node, items }) => ({
      title: items.type === 'array' ? `Map over ${items.items.length} items` : 'Parallel branches',
      facts: [node],
    }),
    noted({ items }) {
      const count = itemsOf(items).length;
      return { title: count === 1 ? '1 branch' : `${count} parallel branches` };
    },
  },
  MapIterationStarted: {
    ...iteration((nth) => `Item ${nth}`),
    fields: { node: DATA, index: NAME, child_run: NAME },
    noted: ({ index, child_run }) => ({ title: `Branch ${index + 1} started`, child: child_run }),
  },
  MapIterationJoined: {
    ...iteration((nth) => `Item ${nth} done`),
    noted: ({ index }, note) => endWords(`Branch ${index + 1}`, note),
  },
  FoldIterationStarted: iteration((nth) => `Pass ${nth}`),
  FoldIterationJoined: iteration((nth) => `Pass ${nth} done`),
  FoldConverged: {
    ...MARKER,
    fields: { node: DATA, winner_index: NAME, reason: DATA },
    words: ({ winner_index, reason }) => ({ title: `Fold settled on pass ${winner_index + 1}`, facts: [reason] }),
  },
  Unknown: { ...MARKER, fields: { kind: DATA, value: DATA }, words: ({ kind, value }) => ({ title: kind, value }) },
};

/** The row for a kind as a log spells it, which may be one that this version does not know. */
export function kindRule(kind: string): KindRule<RunEvent['payload']> {
  const known = Object.hasOwn(EVENT_KINDS, kind) ? (kind as keyof EventKinds) : 'Unknown';
  return EVENT_KINDS[known] as KindRule<RunEvent['payload']>;
}

/** A stored envelope's payload, member by member. One that the table does not list is data. */
export function fieldsOf(envelope: Json): [field: string, value: Json, rule: FieldRule][] {
  const payload = member(envelope, 'event', 'payload');
  const fields: Record<string, FieldRule> = kindRule(stringOf(member(envelope, 'event', 'kind')) ?? '').fields;
  const ruleOf = (field: string): FieldRule | false => Object.hasOwn(fields, field) && (fields[field] as FieldRule);
  const members = payload?.type === 'object' ? [...payload.members] : [];
  return members.map(([field, value]) => [field, value, field === 'drydock' ? NOTE : ruleOf(field) || DATA]);
}

/** The words of an event that a workflow or a loop recorded. A graph's events have none. */
export function flowWords({ kind, payload }: RunEvent): Wording | undefined {
  return payload.drydock && kindRule(kind).noted?.(payload, payload.drydock);
}
