/** The register, the action log, verification, import and erasure. Times are Unix milliseconds. */

import { withQuery } from '@/lib/api/base-path';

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

export const REGISTER_PAGE = 50;
