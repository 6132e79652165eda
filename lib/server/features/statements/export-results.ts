/** A statement's results as CSV: the exceptions, and then the matches. Each side's amounts add up to its total. */

import { remarkWords } from '@/lib/api/statements/statement-words';
import type { ExceptionView, StatementView } from '@/lib/api/statements/statements';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';
import { type Columns, csv } from '@/lib/server/platform/http/csv';
import { masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { listExceptions } from './exception-views';

/** A match keeps no time of the statement's. */
type Exported = Omit<ExceptionView, 'payment'> & { payment?: Partial<ExceptionView['payment']> };

const iso = (at: number | undefined): string | undefined => (at === undefined ? undefined : new Date(at).toISOString());
const amountOf = (amount: string | undefined): { amount: string } | undefined =>
  amount === undefined ? undefined : { amount };

/** A write that is named only as the one that was paid again has its amount on its own line. */
const recorded = ({ result, remark, write }: Exported): Exported['write'] =>
  write?.outcome === 'done' && (result !== 'duplicate' || remark === 'same_identity') ? write : undefined;

const COLUMNS: Columns<Exported> = {
  result: ({ result }) => result,
  row: ({ payment }) => payment?.row,
  id: ({ payment, write }) => payment?.id ?? write?.providerId,
  reference: ({ payment }) => payment?.reference,
  statement_time: ({ payment }) => iso(payment?.at),
  statement_amount: ({ payment }) => amountOf(payment?.amount),
  statement_currency: ({ payment }) => payment?.currency,
  recorded_amount: (line) => amountOf(recorded(line)?.amount),
  recorded_currency: (line) => recorded(line)?.currency,
  run_id: ({ write }) => write?.runId,
  seq: ({ write }) => write?.seq,
  outcome: ({ write }) => write?.outcome,
  sent_at: ({ write }) => iso(write?.at),
  remark: (line) => remarkWords(line as ExceptionView).join(' '),
  suggested_write: ({ suggested }) => suggested?.runId && `${suggested.runId}/${suggested.seq}`,
  explained_by: ({ explanation }) => explanation?.by,
  explanation: ({ explanation }) => explanation?.text,
};

async function* linesOf(reader: Reader, id: string): AsyncGenerator<Exported[]> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const { exceptions, next } = await listExceptions(reader, id, { after, open: false, limit: bulkPageSize(1000) });
    yield exceptions;
    after = next;
  }
  for (let part = 0; ; part++) {
    const rows = await reader.database.query<[number, string, number, string | null, string, string, number]>(
      `select match.row, match.run_id, match.seq, provider_id, trim_scale(abs(amount))::text, currency, coalesce(released_at, at)
       from statement_matches, unnest(rows, run_ids, seqs) as match (row, run_id, seq),
         lateral (select * from writes where run_id = match.run_id and seq = match.seq offset 0) as write
       where statement = $1 and part = $2`,
      [id, part],
    );
    if (rows.length === 0) return;
    const maskOf = await masksFor(
      reader,
      rows.map(([, runId]) => runId),
    );
    yield rows.map(([row, runId, seq, providerId, amount, currency, at]) => ({
      position: 0,
      result: 'matched',
      open: false,
      payment: { row, amount, currency },
      write: {
        runId,
        seq,
        outcome: 'done',
        providerId: providerId ? maskOf(runId).text(providerId) : undefined,
        amount,
        currency,
        at,
      },
    }));
  }
}

export function resultsCsv(reader: Reader, { id, tool, period, sha256 }: StatementView): AsyncGenerator<string> {
  const whose = {
    tool: () => tool,
    period_from: () => period.from,
    period_to: () => period.to,
    zone: () => period.zone,
    file_sha256: () => sha256,
  };
  return csv({ ...COLUMNS, ...whose }, linesOf(reader, id));
}
