/** A run's headline is its latest write. In a search, that must not stand in for the write that was asked about. */
import type { WriteDescription } from '@/lib/api/cases/write-description';
import type { RunItem } from '@/lib/api/runs/runs';
import { holdsAll, readQuery } from '@/lib/domain/search/search-text';
import { describeWrites } from '@/lib/server/features/cases/describe-writes';
import type { Reader } from '@/lib/server/visibility/payloads';

/** Of each run, counted from where the words first appear. */
const WRITES_LOOKED_AT = 20;
const LARGEST_EVENT = 256_000;

/** By run: its latest write whose summary holds the words, or else the write in whose events they were found. */
export async function foundWrites(
  reader: Reader,
  q: string | undefined,
  runs: readonly RunItem[],
): Promise<Map<string, WriteDescription | undefined>> {
  if (q === undefined) return new Map();
  const query = readQuery(q);
  const matches = (text: string): boolean => holdsAll([text], query);
  const hits = runs.flatMap(({ id, found, headline }) =>
    found?.seq === undefined || !headline || (headline.write && matches(headline.text))
      ? []
      : { id, seq: found.seq, headline: headline.seq },
  );
  if (hits.length === 0) return new Map();
  const rows = await reader.database.query<[string, number]>(
    `select hit.id, later.seq from unnest($1::uuid[], $2::int[], $3::int[]) as hit (id, seq, headline), lateral (
       select seq from writes where run_id = hit.id and seq >= hit.seq - 1 order by seq limit ${WRITES_LOOKED_AT}
     ) as later where later.seq <> hit.headline order by later.seq`,
    [hits.map(({ id }) => id), hits.map(({ seq }) => seq), hits.map(({ headline }) => headline)],
  );
  const places = rows.map(([runId, seq]) => ({ runId, seq }));
  const writes = [...(await describeWrites(reader, places, LARGEST_EVENT)).values()];
  return new Map(
    hits.map(({ id, seq }) => {
      const own = writes.filter(({ runId }) => runId === id);
      const named = own.filter(({ summary }) => matches(summary));
      return [id, named.findLast(({ copyOf }) => !copyOf) ?? named.at(-1) ?? own.find((write) => write.seq <= seq)];
    }),
  );
}
