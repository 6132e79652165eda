/** A statement's exceptions as people see them: on its page, in the inbox and on a write's case. */
import type { ExceptionsQuery, ExceptionView, OpenExceptions, StatementRow } from '@/lib/api/statements/statements';
import { ERASED } from '@/lib/domain/log/event-content';
import { RESULTS, type Result } from '@/lib/domain/statements/results';
import { readEntry } from '@/lib/server/ledger/actions/read-actions';
import type { Place } from '@/lib/server/ledger/place';
import { looseTextMask, masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { MATCHED_SINCE } from './matched-since';
import { IS_OPEN, seenBy } from './statement-views';
import type { Facts } from './store';

type Text = string | null;

function paymentOf({ payment }: Facts, id: Text, reference: Text, mask: (text: string) => string): Facts['payment'] {
  return (
    payment && {
      ...payment,
      id: id === null ? undefined : mask(id),
      reference: reference === null ? undefined : mask(reference),
    }
  );
}

/** The caller has made sure that the reader may see this statement. */
export async function listExceptions(
  reader: Reader,
  id: string,
  { result, open, after, limit }: ExceptionsQuery,
): Promise<{ exceptions: ExceptionView[]; next?: number }> {
  const rows = await reader.database.query<[number, Result, string, Text, Text, boolean, Text, Text, Text, Text]>(
    `select position, result, facts, payment_id, reference, ${IS_OPEN}, run_id,
       (select provider_id from writes where run_id = found.run_id and seq = found.seq),
       (select entry from actions where position = explanation and not ${MATCHED_SINCE}),
       (select words from actions where position = explanation)
     from statement_exceptions as found
     where statement = $1 and position > $2 and ($3::text is null or result = $3) and (not $4 or ${IS_OPEN})
     order by position limit $5`,
    [id, after, result ?? null, open, limit + 1],
  );
  const [mask, maskOf] = await Promise.all([
    looseTextMask(reader),
    masksFor(
      reader,
      rows.flatMap((row) => row[6] ?? []),
    ),
  ]);
  const exceptions = rows
    .slice(0, limit)
    .map(([position, result, stored, paymentId, reference, open, runId, providerId, entry, words]) => {
      const facts: Facts = JSON.parse(stored);
      const shown = (text: string): string => mask(runId ? maskOf(runId).text(text) : text);
      const said = entry === null ? undefined : readEntry<{ text?: string }>({ entry, words });
      return {
        position,
        result,
        ...facts,
        payment: paymentOf(facts, paymentId, reference, shown),
        write: facts.write && { ...facts.write, providerId: providerId === null ? undefined : shown(providerId) },
        open,
        explanation: said && { by: said.actor.name, at: Date.parse(said.at), text: shown(said.detail.text ?? ERASED) },
      };
    });
  return { exceptions, next: rows.length > limit ? exceptions.at(-1)?.position : undefined };
}

const MOST_COUNTED = 10_000;

/** One that several statements found counts once, under the latest. With `project`, only statements that cover it. */
export async function countOpenExceptions(reader: Reader, project?: string): Promise<OpenExceptions> {
  const rows = await reader.database.query<[string, string, string, Text, Result, Text, Text, number, number]>(
    `with open as materialized (
       select statement, statements.action, tool, finding, result, currency, amount
       from statement_exceptions as found join statements on id = statement
       where ${IS_OPEN} and statements.action is not null and ${seenBy('$1')}
         and ($2::text is null or projects is null or $2 = any (projects))
       limit ${MOST_COUNTED}),
     sums as (
       select statement, action, tool, result, currency, trim_scale(sum(amount))::text as amount, count(*)::int
       from (select distinct on (finding) * from open order by finding, action desc) as latest group by 1, 2, 3, 4, 5)
     select statement, tool, (select entry from actions where position = sums.action),
       (select words from actions where position = sums.action), result, currency, amount, count, (select count(*)::int from open)
     from sums order by action desc, array_position($3::text[], result), currency`,
    [reader.actor.projects ?? null, project ?? null, RESULTS],
  );
  const mask = await looseTextMask(reader);
  const groups = new Map<string, OpenExceptions['groups'][number]>();
  for (const [statement, tool, entry, words, result, currency, amount, count] of rows) {
    const read = readEntry<{ text?: string }>({ entry, words });
    const [file, at] = [mask(read?.detail.text ?? ERASED), read ? Date.parse(read.at) : 0];
    const group = groups.get(statement + result) ?? { statement, tool, file, at, result, count: 0, totals: [] };
    group.count += count;
    if (currency && amount) group.totals.push({ amount, currency });
    groups.set(statement + result, group);
  }
  return {
    count: rows.reduce((sum, row) => sum + row[7], 0),
    more: rows[0]?.[8] === MOST_COUNTED,
    groups: [...groups.values()],
  };
}

/** For whoever may see the write's run, whether or not they may open the statement. */
export async function statementRowsAbout(reader: Reader, { runId, seq }: Place): Promise<StatementRow[]> {
  const rows = await reader.database.query<[Text, string, Result, string, Text, Text]>(
    `select distinct on (finding) case when ${seenBy('$3')} then statement end, finding, result, facts, payment_id, reference
     from statement_exceptions join statements on id = statement
     where run_id = $1 and seq = $2 and action is not null and not ${MATCHED_SINCE}
     order by finding, action desc limit 10`,
    [runId, seq, reader.actor.projects ?? null],
  );
  if (rows.length === 0) return [];
  const [mask, maskOf] = await Promise.all([looseTextMask(reader), masksFor(reader, [runId])]);
  return rows.map(([statement, finding, result, stored, id, reference]) => {
    const facts: Facts = JSON.parse(stored);
    const payment = paymentOf(facts, id, reference, (text) => mask(maskOf(runId).text(text)));
    return { statement: statement ?? undefined, finding, result, suggestion: !facts.write, payment };
  });
}
