/** One reconciliation, from a saved upload to its stored results. Nothing is stored until all of the file has been read. */
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { Reconciled, ReconcileQuery, StatementView } from '@/lib/api/statements/statements';
import type { Progress } from '@/lib/api/vocabulary';
import { narrowed } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { dateIn, dayAfter, startOfDay } from '@/lib/domain/audit/period';
import { Refusal } from '@/lib/domain/refusal';
import { FIELDS } from '@/lib/domain/statements/layouts';
import type { Booked } from '@/lib/domain/statements/results';
import { DAY_MS } from '@/lib/domain/statements/times';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readerOf } from '@/lib/server/visibility/payloads';
import { bookedWrites } from './booked-writes';
import { Comparison } from './comparison';
import { csvTables, type Table } from './csv-tables';
import { findHeader, type Header } from './find-header';
import { closeMissing } from './matched-since';
import { type PaymentsRead, readPayments } from './read-payments';
import { readStatement } from './statement-views';
import { storeStatement } from './store';
import type { Upload } from './upload';

async function withTables<Result>({ path, size }: Upload, use: (tables: Table[]) => Promise<Result>): Promise<Result> {
  const file = await open(path);
  const start = (await file.read(Buffer.alloc(4)).finally(() => file.close())).buffer.toString('latin1');
  if (start === '\xd0\xcf\x11\xe0')
    throw new Refusal(
      'bad_request',
      'This is an .xls file, or a workbook with a password. Save it as .xlsx with no password, or as CSV.',
    );
  if (start === '%PDF') throw new Refusal('bad_request', 'This is a PDF. Download the statement as CSV or XLSX.');
  return start === 'PK\x03\x04' ? (await import('./xlsx-tables')).withWorkbook(path, use) : use(csvTables(path, size));
}

function headerOf({ database }: Kernel, actor: Actor, tables: Table[], asked: ReconcileQuery): Promise<Header> {
  const { tool, sheet, choose, decimal, dates, payments, kind } = asked;
  const columns = Object.fromEntries(FIELDS.map((field) => [field, asked[`${field}_column`]]));
  return findHeader(database, actor, tables, {
    tool,
    sheet,
    choose,
    reading: { columns, decimal, dates, payments, kind },
  });
}

/** Refuses a file whose columns are not known, before the answer begins, so that the refusal can offer them. */
export async function requireHeader(
  kernel: Kernel,
  actor: Actor,
  upload: Upload,
  asked: ReconcileQuery,
): Promise<void> {
  await withTables(upload, (tables) => headerOf(kernel, actor, tables, asked));
}

function periodOf(
  { from, to, zone = 'UTC' }: ReconcileQuery,
  { count, first, last }: PaymentsRead,
): StatementView['period'] {
  if (count === 0 && !(from && to))
    throw new Refusal(
      'bad_request',
      'It lists no payments to compare. If that is right, give its period (--from and --to).',
    );
  const period = { from: from ?? dateIn(first, zone), to: to ?? dateIn(last, zone), zone, inferred: !(from && to) };
  if (period.to < period.from)
    throw new Refusal('bad_request', `The period would end on ${period.to}, before its start on ${period.from}.`);
  return period;
}

/** Where each stage starts and ends, in hundredths of the whole. */
const STAGES = { read: [0, 35], writes: [35, 65], pair: [65, 90], store: [90, 100] } as const;

export async function reconcile(
  kernel: Kernel,
  actor: Actor,
  upload: Upload,
  asked: ReconcileQuery,
  onProgress: (progress: Progress) => void,
): Promise<Reconciled> {
  function report(stage: keyof typeof STAGES, share: number): void {
    const [start, end] = STAGES[stage];
    onProgress({ done: Math.floor(start + (end - start) * share), total: 100 });
  }
  const windowDays = kernel.tools.named(asked.tool)?.repeat_window_days;
  const comparison = new Comparison(upload.dir, windowDays && windowDays * DAY_MS);
  const { header, read } = await withTables(upload, async (tables) => {
    const header = await headerOf(kernel, actor, tables, asked);
    const read = await readPayments(header, asked.zone, join(upload.dir, 'later'), {
      add: (payment) => comparison.add(payment),
      flush: (share) => comparison.flush().then(() => report('read', share)),
    });
    return { header, read };
  });

  const { tool, name: file } = asked;
  const [period, projects] = [periodOf(asked, read), narrowed(actor, asked.project)];
  async function* writes(): AsyncGenerator<Booked[]> {
    for await (const { writes, share } of bookedWrites(kernel, tool, projects)) {
      report('writes', share);
      yield writes;
    }
  }
  const span = { start: startOfDay(period.from, period.zone), end: startOfDay(dayAfter(period.to), period.zone) };
  const { totals, ...lines } = await comparison.against(writes(), span, (placed) => {
    if (placed > 0) report('pair', placed / read.count);
  });
  const tallied = totals.currencies.reduce((count, { statement }) => count + statement.count, 0);
  if (tallied !== read.count) throw new Error(`${read.count} payments were read, but the results hold ${tallied}`);

  const summary = {
    sha256: upload.sha256,
    format: header.layout.format,
    period,
    ...totals,
    passedOver: read.passedOver,
  };
  const found = { ...lines, tool, projects, file, header, summary };
  const { id, repeated } = await storeStatement(kernel, actor, found, (share) => report('store', share));
  await closeMissing(kernel.database, id);
  return { ...(await readStatement(readerOf(kernel, actor), id)), repeated };
}
