/** A case is one position of a run as the person who must decide about it sees it. */
import type { NoteKind, ReportKind, ReviewKind, Verdict } from '@/lib/domain/casework';
import type { Denomination } from '@/lib/domain/money';
import type { Role } from '@/lib/domain/roles';
import type { Cause } from '@/lib/domain/run-state';
import { withQuery } from './paths';
import type { Payload } from './payload';

export const casePaths = {
  view: (id: string, seq: number): string => `/api/runs/${id}/cases/${seq}`,
  act: (id: string, seq: number, verb: string): string => `/api/runs/${id}/cases/${seq}/${verb}`,
  finish: (id: string): string => `/api/runs/${id}/finish`,
  abandon: (id: string): string => `/api/runs/${id}/abandon`,
  operators: (): string => '/api/operators',
  inbox: (expand?: { group: InboxGroup; limit: number }): string => withQuery('/api/inbox', expand),
};

export interface Person {
  id: string;
  name: string;
}

export interface Signature {
  person: string;
  name: string;
  role: Role;
}

/** What a form is generated from. */
export interface FormSpec {
  /** A JSON Schema, as text. */
  schema?: string;
  /** Top-level fields that must equal the intent's, with their values as JSON text. */
  locked: [field: string, value: string][];
  money?: { fields: string[]; denomination: Denomination };
}

export interface WriteFacts {
  tool: string;
  input: Payload;
  key: string | null;
  /** After this the provider may have forgotten the key. */
  keyExpiresAt: number;
  /** The name of the field that says what is written to, such as "order ID". */
  subject?: string;
  provider?: string;
  link?: string;
  /** A failure recorded here is replayed for good, because the agent's next invoke comes back to this position. */
  failureIsFinal: boolean;
  /** The agent is on Drydock's SDK, and can be told to make the write again. */
  canTryAgain: boolean;
  approval?: { above: string; canOverride: boolean };
  copyOf?: number;
  copyRun?: string;
  repeats?: number;
}

export interface Receipt {
  /** Of the event that was appended. */
  seq: number;
  at: number;
  value: Payload;
  failed: boolean;
  /** Absent if the agent recorded it, or it was imported. */
  decision?: {
    verdict: Verdict;
    by: Signature;
    approver?: Signature;
    evidence?: string;
    overrideReason?: string;
    tookOver: boolean;
  };
  byPerson: boolean;
  /** What has happened to the run since. */
  sequel: 'waiting' | 'continued' | 'closed';
}

export interface Proposal {
  id: string;
  at: number;
  verdict: Verdict;
  output: Payload;
  by: Signature;
  evidence?: string;
}

export interface Note {
  id: string;
  at: number;
  kind: NoteKind;
  text: string;
  by: Signature;
}

/** Another write, in any run. */
export interface RelatedWrite {
  runId: string;
  runName: string;
  seq: number;
  at: number;
  summary: string;
}

export interface CaseView {
  runId: string;
  runName: string;
  /** The workflow that the run is a branch of. */
  root?: string;
  seq: number;
  headHash: string;
  /** `write` covers idempotent calls, and `call` model calls and reads. `step` is any other event. */
  kind: 'write' | 'call' | 'suspension' | 'budget' | 'step';
  summary: string;
  since: number;
  /** Whether a person can still append to it. */
  open: boolean;
  abandoned: boolean;
  cause: Cause;
  driverAlive: boolean;
  form?: FormSpec;
  write?: WriteFacts;
  proposal?: Proposal;
  receipt?: Receipt;
  /** Unverified. */
  reports: { at: number; kind: ReportKind; sender: string; output: Payload }[];
  sameSubject: RelatedWrite[];
  sameProviderId: RelatedWrite[];
  notes: Note[];
  owner?: Person;
  reviews: { kind: ReviewKind; at: number }[];
}

/** What a person should know before confirming an output that has passed its checks. */
export interface CheckResult {
  sameProviderId: RelatedWrite[];
}

export interface FinishPreview {
  headHash: string;
  output: Payload;
}

/** Most urgent first. */
export const INBOX_GROUPS = ['parked', 'stalled', 'blocked', 'approval', 'waiting', 'review'] as const;
export type InboxGroup = (typeof INBOX_GROUPS)[number];

export interface InboxItem {
  runId: string;
  runName: string;
  seq: number;
  summary: string;
  /** At stake, as people read it. */
  money?: string;
  since: number;
  cause: Cause;
  owner?: Person;
  proposedBy?: Signature;
  reviews: ReviewKind[];
  corrected: boolean;
}

export interface Inbox {
  /** Oldest first within a group. */
  groups: { group: InboxGroup; items: InboxItem[]; more: boolean }[];
}
