/** The other writes that a person should know of before deciding about one: of its subject, or with its provider’s id. */

import type { WriteDescription } from '@/lib/api/cases/write-description';
import { refOf } from '@/lib/domain/tools/compiled-tool';
import type { Json } from '@/lib/json/value';
import type { Place, Recorded } from '@/lib/server/ledger/place';
import { shareProject } from '@/lib/server/ledger/projects';
import type { Reader } from '@/lib/server/visibility/payloads';
import { describeWrites } from './describe-writes';

/** The project's newest other writes that happened or may have, and whose intent or completion carries `ref`. */
export async function writesWith(reader: Reader, ref: string | undefined, except: Place): Promise<WriteDescription[]> {
  if (ref === undefined) return [];
  const rows = await reader.database.query<[string, number]>(
    `select run_id, seq
     from (
       select run_id, coalesce(closes, seq) as seq from events where ref = $1 and ${shareProject('run_id', '$2')} limit 200
     ) as found, lateral (select outcome, at from writes where run_id = found.run_id and seq = found.seq limit 1) as other
     where (run_id, seq) <> ($2, $3) and outcome in ('done', 'unknown')
     order by at desc, seq desc limit 5`,
    [ref, except.runId, except.seq],
  );
  const places = rows.map(([runId, seq]) => ({ runId, seq }));
  return [...(await describeWrites(reader, places)).values()];
}

export async function sameProviderId(
  reader: Reader,
  { envelope, note }: Recorded,
  output: Json,
): Promise<WriteDescription[]> {
  if (envelope.event.kind !== 'ToolCallRequested' || note.copyOf !== undefined) return [];
  const table = await reader.tools.consoleFor(envelope.event.payload.tool, note, envelope.event.payload.input);
  return writesWith(reader, refOf(table, 'provider_id', output), { runId: envelope.run_id, seq: envelope.seq });
}
