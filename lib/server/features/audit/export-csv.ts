/** CSV that a spreadsheet opens as text: UTF-8 with its mark, every cell quoted, and none that could run as a formula. */
import { stringify } from 'csv-stringify/sync';
import type { ActionView, RegisterItem } from '@/lib/api/audit/audit-answers';
import { plainAmount } from '@/lib/domain/tools/money';

type Columns<Item> = Record<string, (item: Item) => string | number | undefined>;

async function* csv<Item>(columns: Columns<Item>, pages: AsyncIterable<Item[]>): AsyncGenerator<string> {
  const options = { escape_formulas: true, quoted_string: true, record_delimiter: 'windows' } as const;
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
  amount: ({ money }) => money && plainAmount(money.amount),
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

export const registerCsv = (pages: AsyncIterable<RegisterItem[]>): AsyncGenerator<string> => csv(REGISTER, pages);
export const actionsCsv = (pages: AsyncIterable<ActionView[]>): AsyncGenerator<string> => csv(ACTIONS, pages);
