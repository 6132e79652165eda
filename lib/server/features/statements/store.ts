/** Keeps what a reconciliation found. It is stored in short statements, and shows only once its action has been recorded. */

import { createHash, randomUUID } from 'node:crypto';
import { eq } from 'drizzle-orm';
import type { ExceptionView, StatementView } from '@/lib/api/statements/statements';
import type { Actor } from '@/lib/domain/access/roles';
import { type Line, moneyKey } from '@/lib/domain/statements/results';
import { DAY_MS } from '@/lib/domain/statements/times';
import { fingerprint } from '@/lib/json/hash';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';
import type { Database } from '@/lib/server/platform/db/database';
import { looseTextMask } from '@/lib/server/visibility/payloads';
import type { Compared, Match } from './comparison';
import { disputePaidWrites } from './dispute';
import type { Header } from './find-header';
import { MATCHED_SINCE } from './matched-since';
import { eachPaced } from './pace';
import { statements } from './tables';

export type Facts = Pick<ExceptionView, 'payment' | 'write' | 'suggested' | 'remark'>;

/** What the action log holds of a statement, beside the file's name. */
export type Summary = Pick<
  StatementView,
  'sha256' | 'format' | 'period' | 'counts' | 'currencies' | 'unlisted' | 'passedOver'
>;

export interface Found extends Omit<Compared, 'totals'> {
  tool: string;
  projects?: string[];
  file: string;
  header: Header;
  summary: Summary;
}

const MATCHES_PER_ROW = 1000;
const EXCEPTIONS_PER_WRITE = 1000;

/** It leaves out row numbers, which differ between a day's statement and the month's. */
async function findingsOf({ tool, projects, exceptions }: Found): Promise<string[]> {
  const seen = new Map<string, number>();
  const findings: string[] = [];
  await eachPaced(exceptions, ({ result, payment, write }) => {
    const paid = payment && [payment.id ?? [payment.reference, payment.at], moneyKey(payment)];
    const digest = fingerprint(JSON.stringify([tool, projects, result, paid, write?.runId, write?.seq]));
    const nth = seen.get(digest) ?? 0;
    seen.set(digest, nth + 1);
    findings.push(`${digest}.${nth}`);
  });
  return findings;
}

function factsOf({ payment, write: own, repeats, suggested, remark }: Line): Facts {
  const write = own ?? repeats;
  return {
    payment: payment && { ...payment, id: undefined, reference: undefined },
    write: write && {
      runId: write.runId,
      seq: write.seq,
      outcome: write.outcome,
      amount: write.amount,
      currency: write.currency,
      at: write.at,
    },
    suggested: suggested && { runId: suggested.write?.runId, seq: suggested.write?.seq, row: suggested.row },
    remark,
  };
}

async function storeExceptions(
  kernel: Kernel,
  id: string,
  lines: Line[],
  findings: string[],
  onPage: () => void,
): Promise<void> {
  const mask = await looseTextMask(kernel);
  for (let from = 0; from < lines.length; onPage()) {
    const rows = lines.slice(from, from + bulkPageSize(EXCEPTIONS_PER_WRITE)).map((line) => {
      const { result, payment } = line;
      const write = line.write ?? line.repeats ?? line.suggested?.write;
      const { amount, currency } = payment ?? write ?? {};
      const texts = {
        payment_id: payment?.id && mask(payment.id),
        reference: payment?.reference && mask(payment.reference),
      };
      const facts = JSON.stringify(factsOf(line));
      return {
        finding: findings[from],
        position: ++from,
        result,
        amount,
        currency,
        run_id: write?.runId,
        seq: write?.seq,
        facts,
        ...texts,
      };
    });
    await kernel.database.query(
      `insert into statement_exceptions
         (statement, position, finding, result, amount, currency, run_id, seq, facts, payment_id, reference, explanation)
       select $1, found.*,
         (select max(explanation) from statement_exceptions where finding = found.finding and not ${MATCHED_SINCE})
       from json_to_recordset($2::text::json) as found (position int, finding text, result text, amount numeric, currency text,
         run_id uuid, seq int, facts text, payment_id text, reference text)`,
      [id, JSON.stringify(rows)],
    );
  }
}

async function storeMatches(
  { query }: Database,
  id: string,
  { matches }: Found,
  onPage: (count: number) => void,
): Promise<void> {
  const waiting: Match[] = [];
  let part = 0;
  async function write(): Promise<void> {
    const some = waiting.splice(0);
    const column = (value: (match: Match) => unknown): string => `{${some.map(value).join()}}`;
    await query('insert into statement_matches values ($1, $2, $3::text::int[], $4::text::uuid[], $5::text::int[])', [
      id,
      part++,
      column(([row]) => row),
      column(([, { runId }]) => runId),
      column(([, { seq }]) => seq),
    ]);
    onPage(some.length);
  }
  for await (const page of matches.pages())
    for (const match of page) if (waiting.push(match) === MATCHES_PER_ROW) await write();
  if (waiting.length > 0) await write();
}

/** For one that never got its action. */
async function discard({ query }: Database, id: string): Promise<void> {
  if ((await query('select 1 from statements where id = $1 and action is null', [id])).length === 0) return;
  for (const [table, place] of [
    ['statement_exceptions', 'position'],
    ['statement_matches', 'part'],
  ]) {
    const some = `select ${place} from ${table} where statement = $1 order by 1 limit 200`;
    while (
      (await query(`delete from ${table} where statement = $1 and ${place} = any (array(${some})) returning 1`, [id]))
        .length > 0
    );
  }
  await query('delete from statements where id = $1', [id]);
}

/** Gives the id of the statement that holds these results, which is an earlier one if there is one. `report` takes a share. */
export async function storeStatement(
  kernel: Kernel,
  actor: Actor,
  found: Found,
  report: (share: number) => void,
): Promise<{ id: string; repeated: boolean }> {
  const { database } = kernel;
  const { tool, projects, header, summary, file, exceptions } = found;
  const findings = await findingsOf(found);
  const { sha256, period, counts, currencies } = summary;
  const sums = currencies.map(({ currency, results }) => [currency, results]).filter(([, results]) => results?.length);
  const hash = createHash('sha256').update(
    JSON.stringify([sha256, tool, projects, period.from, period.to, counts, sums]),
  );
  await eachPaced(findings, (finding) => hash.update(finding));
  const digest = hash.digest('hex');
  const earlier = async (): Promise<string | undefined> =>
    (
      await database.query<[string]>('select id from statements where digest = $1 and action is not null', [digest])
    )[0]?.[0];
  const known = await earlier();
  if (known) return { id: known, repeated: true };

  // What a crash left behind.
  const stale = 'select id from statements where action is null and started_at < $1';
  for (const [id] of await database.query<[string]>(stale, [storeTime() - DAY_MS])) await discard(database, id);

  const id = randomUUID();
  const reading = JSON.stringify(header.reading);
  await database.db
    .insert(statements)
    .values({ id, tool, projects, digest, header: header.digest, reading, startedAt: storeTime() });
  try {
    let stored = 0;
    await storeMatches(database, id, found, (count) => {
      stored += count;
      report(stored / counts.matched);
    });
    await storeExceptions(kernel, id, exceptions, findings, () => report(1));
    await database.db.transaction(async (tx) => {
      const totals = { matched: counts.matched, exceptions: exceptions.length };
      const detail = {
        statement_id: id,
        tool,
        text: file,
        ...totals,
        file_sha256: sha256,
        findings: JSON.stringify(summary),
      };
      const { position } = await recordAction(tx, actor, { action: 'statement.reconcile', detail });
      await tx.update(statements).set({ action: position }).where(eq(statements.id, id));
      await disputePaidWrites(tx, id);
    });
    return { id, repeated: false };
  } catch (error) {
    await discard(database, id);
    // Another request or server stored the same results first.
    const winner = await earlier();
    if (winner) return { id: winner, repeated: winner !== id };
    throw error;
  }
}
