/** A tool's writes, oldest first and a short statement at a time. A provider may list a payment long after it was sent, so all are read. */
import type { Projects } from '@/lib/domain/access/projects';
import type { Booked } from '@/lib/domain/statements/results';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { SENT_AT } from '@/lib/server/ledger/tables';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';

const WRITES_PER_READ = 5000;

type Text = string | null;
type Stored = [string, number, WriteOutcome, number, string, Text, Text, Text, Text, Text, Text, boolean];

/** `share` is how far through the tool's history a page ends, by time. */
export async function* bookedWrites(
  { database: { query }, tools }: Pick<Kernel, 'database' | 'tools'>,
  tool: string,
  projects: Projects,
): AsyncGenerator<{ writes: Booked[]; share: number }> {
  const [[first, last] = [null, null]] = await query<[number | null, number | null]>(
    `select (select ${SENT_AT} from writes where tool = $1 order by 1 limit 1),
       (select ${SENT_AT} from writes where tool = $1 order by 1 desc limit 1)`,
    [tool],
  );
  if (first === null || last === null) return;
  const holdsRepeats = tools.named(tool)?.on_repeat === 'hold';
  for (let after = first - 1; after < last; ) {
    const rows = await query<Stored>(
      `select run_id, seq, case when copy_run is not null and outcome = 'done' then 'copied' else outcome end, ${SENT_AT},
         project, provider_id, key, trim_scale(abs(amount))::text, currency, subject,
         case when nth is null and released_at is null and identified_by <> 'input' then identity || terms end,
         correction is not null
       from writes where tool = $1 and ${SENT_AT} > $2
       order by ${SENT_AT} fetch first ${bulkPageSize(WRITES_PER_READ)} rows with ties`,
      [tool, after],
    );
    after = rows.at(-1)?.[3] ?? last;
    const writes = rows
      .filter((row) => projects?.includes(row[4]) ?? true)
      .map(
        ([runId, seq, outcome, at, , providerId, key, amount, currency, subject, identity, corrected]): Booked => ({
          runId,
          seq,
          outcome,
          at,
          providerId: providerId || undefined,
          key: key || undefined,
          amount: amount ?? undefined,
          currency: currency ?? undefined,
          subject: subject ?? undefined,
          identity: (holdsRepeats && identity) || undefined,
          corrected: corrected || undefined,
        }),
      );
    yield { writes, share: Math.min(1, (after - first + 1) / (last - first + 1)) };
  }
}
