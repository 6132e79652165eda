/** The one builder of page addresses. Alerts and tickets link to these, so they are part of the interface. */
import type { SsoFailure } from '@/lib/api/access/access';
import type { FilterText } from '@/lib/api/runs/runs';
import type { BulkKind } from '@/lib/domain/cases/bulk';
import { withQuery } from './base-path';

export type InboxFilterText = Partial<Record<'project' | 'tool' | 'finding' | 'older', string | null>>;

export const paths = {
  inbox: (filter?: InboxFilterText): string => withQuery('/inbox', filter),
  review: (kind: BulkKind, filter?: InboxFilterText): string => withQuery('/inbox/review', { kind, ...filter }),
  tools: (): string => '/tools',
  tool: (name: string): string => `/tools/${encodeURIComponent(name)}`,
  runs: (filter?: FilterText): string => withQuery('/runs', filter),
  run: (id: string, at?: { attempt?: number; seq?: number }): string => withQuery(`/runs/${id}`, at),
  story: (id: string, at?: { seq?: number }): string => withQuery(`/runs/${id}/story`, at),
  attempts: (id: string): string => `/runs/${id}/attempts`,
  forks: (id: string, at?: { branch?: number; left?: string; right?: string }): string =>
    withQuery(`/runs/${id}/forks`, at),
  graph: (id: string, at?: { seq?: number }): string => withQuery(`/runs/${id}/graph`, at),
  batches: (): string => '/runs/batches',
  batch: (id: string): string => `/runs/batches/${id}`,
  resolve: (id: string, seq: number): string => `/runs/${id}/resolve/${seq}`,
  audit: (tab?: 'register' | 'writes' | 'actions' | 'integrity'): string => withQuery('/audit', { tab }),
  reconcile: (filter?: { tool?: string }): string => withQuery('/reconcile', filter),
  statement: (id: string, filter?: { result?: string }): string => withQuery(`/reconcile/${id}`, filter),
  settings: (tab?: 'people' | 'tokens' | 'tools' | 'alerts' | 'data' | 'account'): string =>
    withQuery('/settings', { tab }),
  join: (secret: string): string => `/join/${secret}`,
  reset: (secret: string): string => `/reset/${secret}`,
  signIn: (next?: string, error?: SsoFailure): string => withQuery('/sign-in', { next, error }),
};
