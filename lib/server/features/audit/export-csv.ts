/**
 * CSV for a spreadsheet: UTF-8 with its mark, text quoted and never able to run as a formula, and amounts as numbers.
 * Each row names the period, so the file has one header and a row that is copied out still says what it belongs to.
 */
import { stringify } from 'csv-stringify/sync';
import type { ActionView, Period, Population, RegisterItem } from '@/lib/api/audit/audit-answers';
import { dateIn } from '@/lib/domain/audit/period';
import { plainAmount } from '@/lib/domain/tools/money';

/** An amount is kept as its digits, and so never passes through a float. */
type Cell = string | number | { amount: string } | undefined;
type Columns<Item> = Record<string, (item: Item) => Cell>;

const cast = {
  object: ({ amount }: Record<string, unknown>) => ({ value: plainAmount(amount as string), escape_formulas: false }),
};

async function* csv<Item>(columns: Columns<Item>, pages: AsyncIterable<Item[]>): AsyncGenerator<string> {
  const options = { escape_formulas: true, quoted_string: true, record_delimiter: 'windows', cast } as const;
  yield stringify([Object.keys(columns)], { ...options, bom: true });
  for await (const items of pages) {
    yield stringify(
      items.map((item) => Object.values(columns).map((cell) => cell(item))),
      options,
    );
  }
}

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
