/** The audit page's CSV files. Each row names the period, so a row that is copied out still says what it belongs to. */

import type { ActionView, ListedWrite, Period, Population, RegisterItem } from '@/lib/api/audit/audit-answers';
import { dateIn } from '@/lib/domain/audit/period';
import { type Columns, csv } from '@/lib/server/platform/http/csv';

const time = ({ at }: { at: number }): string => new Date(at).toISOString();

const REGISTER: Columns<RegisterItem> = {
  settled_at: time,
  run_id: (item) => item.runId,
  run: (item) => item.runName,
  seq: (item) => item.seq,
  tool: (item) => item.tool,
  summary: (item) => item.summary,
  amount: ({ money }) => money && { amount: money.amount },
  currency: (item) => item.money?.currency,
  outcome: (item) => item.outcome,
  by: (item) => item.by?.name,
  role: (item) => item.by?.role,
  approver: (item) => item.approver?.name,
  route: (item) => item.route,
  reason: (item) => item.reason,
  evidence: (item) => item.evidence,
  schema_version: (item) => item.toolVersion,
  exceptions: (item) => item.exceptions.join(' '),
  picked: (item) => item.picked,
  input: (item) => item.input,
  output: (item) => item.output,
};

const WRITES: Columns<ListedWrite> = {
  sent_at: ({ sentAt }) => time({ at: sentAt }),
  project: (write) => write.project,
  run_id: (write) => write.runId,
  run: (write) => write.description?.runName,
  seq: (write) => write.seq,
  tool: (write) => write.tool,
  summary: (write) => write.description?.summary,
  amount: ({ amount }) => (amount === undefined ? undefined : { amount }),
  currency: (write) => write.currency,
  outcome: (write) => write.outcome,
  provider_id: (write) => write.providerId,
  key: (write) => write.key,
  settled_by: (write) => write.description?.settledBy,
  correction: (write) => write.description?.correction?.text,
};

const ACTIONS: Columns<ActionView> = {
  position: (view) => view.position,
  at: time,
  action: (view) => view.action,
  by: (view) => view.actor.name,
  role: (view) => view.actor.role,
  run_id: (view) => view.runId,
  run: (view) => view.runName,
  seq: (view) => view.seq,
  detail: (view) => view.detail.map(([name, value]) => `${name}: ${value}`).join('\n'),
};

/** The first and last day. An open side has none. */
function daysOf({ zone, start, end }: Period): (string | undefined)[] {
  return [start, end === undefined ? undefined : end - 1].map((at) =>
    at === undefined ? undefined : dateIn(at, zone),
  );
}

function periodColumns(period: Period): Columns<unknown> {
  const [from, to] = daysOf(period);
  return { period_from: () => from, period_to: () => to, zone: () => period.zone };
}

export function csvName(what: string, period: Period): string {
  const [from, to] = daysOf(period);
  return `drydock-${what}${from ? `-from-${from}` : ''}${to ? `-to-${to}` : ''}.csv`;
}

export function registerCsv(
  pages: AsyncIterable<RegisterItem[]>,
  { period, population, seed }: { period: Period; population?: Population; seed?: string },
): AsyncGenerator<string> {
  const drawn = { population: () => population?.id, fingerprint: () => population?.digest, seed: () => seed };
  return csv({ ...REGISTER, ...periodColumns(period), ...drawn }, pages);
}

export const actionsCsv = (pages: AsyncIterable<ActionView[]>, period: Period): AsyncGenerator<string> =>
  csv({ ...ACTIONS, ...periodColumns(period) }, pages);

export const writesCsv = (pages: AsyncIterable<ListedWrite[]>, period: Period): AsyncGenerator<string> =>
  csv({ ...WRITES, ...periodColumns(period) }, pages);
