/** A result with one provider id, where the agent reported another, suggests that the write was made twice. */
import { providerIdOf } from '@/lib/domain/writes/write';
import { parseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import { reports } from '@/lib/server/features/driving/tables';
import { isAt, type Recorded } from '@/lib/server/ledger/place';
import { maskFor, type Reader } from '@/lib/server/visibility/payloads';

/** The provider ids that the agent reported for this call, other than that of `output`. They are compared unmasked. */
export async function otherClaimedIds(reader: Reader, { envelope, note }: Recorded, output: Json): Promise<string[]> {
  const { event, run_id: runId, seq } = envelope;
  if (event.kind !== 'ToolCallRequested') return [];
  const table = await reader.tools.consoleFor(event.payload.tool, note, event.payload.input);
  const given = providerIdOf(table, output);
  if (given === undefined) return [];
  const reported = await reader.database.db
    .select()
    .from(reports)
    .where(isAt(reports, { runId, seq }))
    .orderBy(reports.at);
  const others = reported
    .map((report) => parseJson(report.output))
    .filter((claim) => (providerIdOf(table, claim) ?? given) !== given);
  if (others.length === 0) return [];
  const mask = await maskFor(reader, runId);
  return [...new Set(others.flatMap((claim) => providerIdOf(table, mask.value(claim)) ?? []))];
}
