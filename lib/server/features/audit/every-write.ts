/** Every write of a period, whoever settled it, newest first. It is read from the table of writes a page at a time. */
import type { ListedWrite, WriteList } from '@/lib/api/audit/audit-answers';
import type { WritesQuery } from '@/lib/api/audit/audit-requests';
import { sees } from '@/lib/domain/access/projects';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import { describeWrites } from '@/lib/server/features/cases/describe-writes';
import { placeKey } from '@/lib/server/ledger/place';
import { SENT_AT } from '@/lib/server/ledger/tables';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';
import { masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { periodOf } from './register';

const PAGE = 50;
const WRITES_PER_READ = 500;
/** A larger input is not read for its summary. */
const LARGEST_INPUT = 64 * 1024;

/** The index is by tool and time, so it takes the next few of each tool, and keeps the newest. */
const nextWrites = (limit: number): string => `
  with recursive known (name) as (
    (select tool from writes where $1::text is null order by tool limit 1)
    union all select (select tool from writes where tool > name order by tool limit 1) from known where name is not null)
  select found.* from (select name from known union all select $1) as tools, lateral (
    select ${SENT_AT} as sent_at, run_id, seq, project, tool, outcome, trim_scale(amount)::text, currency, provider_id, key
    from writes where tool = name and ${SENT_AT} >= $2 and ${SENT_AT} <= $3 and (${SENT_AT} < $3 or (run_id, seq) < ($4::uuid, $5::int))
    order by 1 desc, 2 desc, 3 desc limit ${limit}) as found
  order by 1 desc, 2 desc, 3 desc limit ${limit}`;

type Text = string | null;
type Stored = [number, string, number, string, string, WriteOutcome, Text, Text, Text, Text];

export async function* everyWrite(
  reader: Reader,
  query: WritesQuery,
  size = WRITES_PER_READ,
): AsyncGenerator<ListedWrite[]> {
  const { start = 0, end = 8.64e15 } = periodOf(query);
  let before: unknown[] = query.before?.split('_') ?? [end, '00000000-0000-0000-0000-000000000000', 0];
  for (;;) {
    const rows = await reader.database.query<Stored>(nextWrites(Math.max(bulkPageSize(size), PAGE + 1)), [
      query.tool ?? null,
      start,
      ...before,
    ]);
    if (rows.length === 0) return;
    before = rows.at(-1)?.slice(0, 3) ?? [];
    const seen = rows.filter(([at, , , project]) => at < end && sees(reader.actor, project));
    const described = await describeWrites(
      reader,
      seen.map(([, runId, seq]) => ({ runId, seq })),
      LARGEST_INPUT,
    );
    const maskOf = await masksFor(
      reader,
      seen.map(([, runId]) => runId),
    );
    yield seen.map(([sentAt, runId, seq, project, tool, outcome, amount, currency, providerId, key]) => {
      const description = described.get(placeKey({ runId, seq }));
      const shown = (text: Text): string | undefined => (text === null ? undefined : maskOf(runId).text(text));
      // An amount that is masked or erased is not in its description.
      const money = description?.money && amount && currency ? { amount, currency } : {};
      return {
        runId,
        seq,
        sentAt,
        project,
        tool,
        outcome,
        ...money,
        providerId: shown(providerId),
        key: shown(key),
        description,
      };
    });
  }
}

export async function listWrites(reader: Reader, query: WritesQuery): Promise<WriteList> {
  const writes: ListedWrite[] = [];
  for await (const page of everyWrite(reader, query, PAGE + 1)) if (writes.push(...page) > PAGE) break;
  const last = writes[PAGE] && writes[PAGE - 1];
  return { writes: writes.slice(0, PAGE), next: last && `${last.sentAt}_${last.runId}_${last.seq}` };
}
