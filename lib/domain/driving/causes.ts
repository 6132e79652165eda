/** Why a run is in its state, and all that follows from each reason. Pages read this, so it imports nothing. */

export const RUN_STATES = ['parked', 'blocked', 'stalled', 'in_flight', 'waiting', 'idle', 'closed'] as const;
export type RunState = (typeof RUN_STATES)[number];

const STOPPED = ['parked', 'blocked', 'stalled'] as const;
export const NEEDS_A_PERSON: readonly RunState[] = STOPPED;

/** The inbox's groups, most urgent first. No cause leads to `approval` or `review`: proposals and reviews do. */
export const INBOX_TITLES = {
  parked: 'Unconfirmed writes',
  held: 'Held before sending',
  stalled: 'Stalled, and not retried',
  blocked: 'Blocked threads',
  approval: 'Waiting for approval',
  waiting: 'Waiting for an answer',
  review: 'Writes to review',
};
export type InboxGroup = keyof typeof INBOX_TITLES;
export const INBOX_GROUPS = Object.keys(INBOX_TITLES) as InboxGroup[];

/** A run that needs a person must have a place in the inbox, and no other may. */
export type CauseRule = (
  | { state: (typeof STOPPED)[number]; inbox: Exclude<InboxGroup, 'approval' | 'review'> }
  | { state: Exclude<RunState, (typeof STOPPED)[number]>; inbox?: undefined }
) & {
  words: string;
  /** What a person does about it, if that is not to resolve it. */
  action?: string;
  /** A worker may continue the run with nobody's help. */
  resumable?: true;
  /** A person has just acted, so the inbox gives the application time to invoke the run again. */
  awaitsInvoke?: true;
  /** Its case is the log's last event, and not an open call or a wait. */
  atLastEvent?: true;
};

const UNCONFIRMED = { state: 'parked', inbox: 'parked' } as const;
const BLOCKED = { state: 'blocked', inbox: 'blocked' } as const;
const STALLED = { state: 'stalled', inbox: 'stalled', resumable: true } as const;
const ASKING = { state: 'parked', inbox: 'waiting' } as const;

const RULES = {
  closed: { state: 'closed', words: 'The run has ended.' },
  driven: { state: 'in_flight', words: 'An agent is running it now.' },
  untrusted_write: { ...UNCONFIRMED, words: 'Only a person may confirm this tool’s result.' },
  unsafe_to_retry: { ...UNCONFIRMED, words: 'Nobody knows how the call ended, and it is not safe to send again.' },
  key_expired: {
    ...UNCONFIRMED,
    words: 'Nobody knows how the call ended, and the provider may have forgotten its key.',
  },
  escalated: { ...UNCONFIRMED, words: 'An operator has escalated it, so it is not sent again.' },
  held: {
    state: 'parked',
    inbox: 'held',
    action: 'Decide',
    words: 'It has not been sent, and waits for a person’s decision.',
  },
  write_on_branch: {
    ...UNCONFIRMED,
    words: 'Nobody knows how the call ended, and the agent cannot pass it until a person says.',
  },
  suspended: { ...ASKING, action: 'Answer', words: 'The run is waiting for a person’s answer.' },
  over_budget: { ...ASKING, action: 'Extend the budget', words: 'The run has used up its budget.' },
  untrusted_read: { ...BLOCKED, words: 'This tool’s declaration does not let the agent report its result.' },
  failed_call: { ...BLOCKED, words: 'A call never returned, and new turns are refused until it is closed.' },
  code_changed: {
    ...BLOCKED,
    resumable: true,
    atLastEvent: true,
    words: 'Its code has changed, and no longer asks for the steps that it recorded.',
  },
  set_aside: {
    ...BLOCKED,
    atLastEvent: true,
    action: 'Look into it',
    words: 'Its worker has died at this point again and again, so workers now leave it alone.',
  },
  open_call: { ...STALLED, words: 'A call has no result. The next invoke runs it again, under the same key.' },
  driver_died: {
    ...STALLED,
    atLastEvent: true,
    words: 'The agent stopped between steps. The next invoke continues from there.',
  },
  resolved: {
    ...STALLED,
    awaitsInvoke: true,
    atLastEvent: true,
    words: 'A person’s answer is recorded. The next invoke continues from there.',
  },
  released: { ...STALLED, awaitsInvoke: true, words: 'A person has let it be sent. The next invoke sends it.' },
  sleep_or_signal: { state: 'waiting', words: 'The run is waiting for a timer or a signal.' },
  branches: { state: 'waiting', words: 'The run is waiting for its branches.' },
  at_rest: { state: 'idle', words: 'Nothing is running it, and no call is open.' },
} satisfies Record<string, CauseRule>;

export type Cause = keyof typeof RULES;
export const CAUSES: Record<Cause, CauseRule> = RULES;

export function causesWhere(fits: (rule: CauseRule) => unknown): Cause[] {
  return (Object.keys(CAUSES) as Cause[]).filter((cause) => fits(CAUSES[cause]));
}
