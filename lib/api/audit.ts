/** The register, the action log, verification, import and erasure. Times are Unix milliseconds. */
import type { Verdict } from '@/lib/domain/casework';
import type { Signature } from './cases';
import { withQuery } from './paths';

type Filter = Record<string, string | number | null | undefined>;

export const auditPaths = {
  register: (filter?: Filter): string => withQuery('/api/audit/register', filter),
  registerCsv: (filter?: Filter): string => withQuery('/api/audit/register.csv', filter),
  populations: (): string => '/api/audit/populations',
  actions: (filter?: Filter): string => withQuery('/api/audit/actions', filter),
  actionsCsv: (filter?: Filter): string => withQuery('/api/audit/actions.csv', filter),
  integrity: (): string => '/api/audit/integrity',
  verify: (): string => '/api/audit/verify',
  checkpoints: (): string => '/api/audit/checkpoints',
  publicKey: (): string => '/api/audit/public-key.pem',
  bundle: (filter?: Filter): string => withQuery('/api/audit/bundle', filter),
  history: (id: string, filter?: Filter): string => withQuery(`/api/runs/${id}/history.json`, filter),
  report: (id: string): string => `/api/runs/${id}/report`,
  standing: (id: string): string => `/api/runs/${id}/standing`,
  reveal: (id: string): string => `/api/runs/${id}/reveal`,
  eraseRun: (id: string): string => `/api/runs/${id}/erase`,
  erasure: (filter?: Filter): string => withQuery('/api/erasure', filter),
  backup: (): string => '/api/backup',
  import: (sizes: Filter): string => withQuery('/api/import', sizes),
};

export const EXCEPTION_WORDS = {
  override: 'No second person',
  outcome_unknown: 'Outcome unknown',
  corrected: 'Corrected',
  no_actor: 'No named actor',
} as const;
export type Exception = keyof typeof EXCEPTION_WORDS;

/** A write that a person settled, or left unsettled by abandoning its run. */
export interface RegisterItem {
  runId: string;
  runName: string;
  /** Of the intent. */
  seq: number;
  at: number;
  tool?: string;
  summary: string;
  /** `amount` is exact, in major units. */
  money?: { currency: string; amount: string; text: string };
  outcome: Verdict | 'abandoned';
  /** An imported name has no role. */
  by?: Pick<Signature, 'name'> & Partial<Signature>;
  approver?: Signature;
  route: string;
  reason?: string;
  evidence?: string;
  toolVersion?: string;
  input?: string;
  output?: string;
  exceptions: Exception[];
  /** Why it is in the sample. */
  picked?: 'drawn' | 'above';
}

export interface Period {
  zone: string;
  /** `start` is in the period and `end` is not. An open side is absent. */
  start?: number;
  end?: number;
}

export interface Population {
  /** The position of the action that froze it. */
  id: number;
  at: number;
  by: string;
  /** Of its items' places, sorted. */
  digest: string;
}

export interface Register {
  period: Period;
  population?: Population;
  count: number;
  /** Of writes that were confirmed as made. */
  totals: { currency: string; count: number; text: string }[];
  exceptions: Record<Exception, number>;
  /** Items that the exception filter or the sample leaves, of which `items` is one page. */
  selected: number;
  items: RegisterItem[];
}
export const REGISTER_PAGE = 50;

export interface ActionView {
  position: number;
  at: number;
  action: string;
  actor: { name: string; role: string };
  runId?: string;
  runName?: string;
  seq?: number;
  detail: [name: string, value: string][];
}

export interface ActionList {
  /** Newest first. */
  actions: ActionView[];
  /** Pass it as `before` to go on. */
  next?: number;
}

export interface Finding {
  runId?: string;
  seq?: number;
  /** A position in the action log. */
  action?: number;
  problem: string;
}

export interface Verification {
  /** `not_checked`: nothing was found wrong, but masked events could not be hashed. */
  verdict: 'intact' | 'broken' | 'not_checked';
  runs: number;
  events: number;
  actions: number;
  erased: number;
  masked: number;
  /** When each checkpoint that the logs were compared with was signed, oldest first. */
  checkpoints: number[];
  findingCount: number;
  /** The first hundred. */
  findings: Finding[];
}

export interface CheckpointView {
  at: number;
  runs: number;
  actions: number;
}

export interface Integrity {
  last?: Verification & { at: number; by: string };
  checkpoints: CheckpointView[];
  keyFingerprint: string;
}

/** What a reader of one run must be told before they trust what they see. */
export interface Standing {
  broken?: { seq: number; problem: string };
  importedAt?: number;
  erasedAt?: number;
  /** The run holds values that are masked unless revealed. */
  masked: boolean;
  revealedUntil?: number;
  kin: Kin[];
}

/** A run and one that was forked from it at `node`. */
export interface Kin {
  origin: string;
  fork: string;
  node: string;
}

export interface ImportReport {
  format: string;
  /** Whether the file had hashes of its own to check. */
  chained: boolean;
  added: number;
  extended: number;
  unchanged: number;
  /** Runs of a bundle whose payloads had been erased. */
  erased: number;
  events: number;
  failedCount: number;
  /** The first thousand. */
  failed: Finding[];
}

export interface ErasureReport {
  erased: number;
  /** Broken runs, which are left as they are. */
  refused: Finding[];
}

export interface Progress {
  done: number;
  total: number;
}

/** Long work answers with one of these on each line, the last being `result` or `error`. */
export type ProgressLine<Result> =
  { progress: Progress } | { result: Result } | { error: { code: string; message: string } };
