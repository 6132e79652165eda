/**
 * Derives a graph from what a reader may see of a run and its child runs. The event loop is given back every few
 * milliseconds and the database after every page, so that a long analysis does not hold up appends.
 */
import type { Follower } from '@/lib/domain/runs/graph/builder';
import { deriveGraph, type Entry } from '@/lib/domain/runs/graph/derive';
import { analyze, type Report } from '@/lib/domain/runs/graph/report';
import type { Graph } from '@/lib/domain/runs/graph/steps';
import type { Mask } from '@/lib/domain/visibility/masking';
import { storeCache } from '@/lib/server/platform/cache';
import { OneAtATime } from '@/lib/server/platform/one-at-a-time';
import { masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { shownSlices } from '@/lib/server/visibility/shown-log';

interface Source {
  length: number;
  mask: Mask;
  /** Equal for two readings of a run only if they see the same. */
  version: string;
}

/** A log can name any run as its child. One outside the project of `root` reads as empty. */
async function sourcesOf(reader: Reader, root: string, ids: readonly string[]): Promise<Source[]> {
  const rows = await reader.database.query<[string, number, boolean]>(
    `select id, length, erased from runs where id = any($1::uuid[]) and project = (select project from runs where id = $2)`,
    [ids, root],
  );
  const runs = new Map(rows.map(([id, ...facts]) => [id, facts]));
  // After the lengths, so that no event that is read is newer than its mask.
  const maskOf = await masksFor(reader, ids);
  return ids.map((id) => {
    const [length, erased] = runs.get(id) ?? [0, false];
    return { length, mask: maskOf(id), version: `${length} ${erased} ${maskOf(id).key} ${maskOf(id).version}` };
  });
}

/** `versions` says what was read of each run. `enough` ends the reading early. */
export async function readGraph(
  reader: Reader,
  id: string,
  follower?: Follower,
  enough?: () => boolean,
): Promise<{ graph: Graph; versions: Map<string, string> }> {
  const logs = new Map<string, AsyncGenerator<Entry[]>>();
  const versions = new Map<string, string>();
  const reading = deriveGraph(id, follower);
  let next = reading.next();
  while (!next.done) {
    const { runId } = next.value;
    if (!logs.has(runId) && !enough?.()) {
      const [source] = (await sourcesOf(reader, id, [runId])) as [Source];
      versions.set(runId, source.version);
      logs.set(runId, shownSlices(reader.database, { runId, mask: source.mask, before: source.length }));
    }
    next = reading.next(enough?.() ? [] : ((await logs.get(runId)?.next())?.value ?? []));
  }
  return { graph: next.value, versions };
}

const reports = storeCache<{ report: Report; versions: Map<string, string> }>(
  30_000_000,
  ({ report }) => 3000 + 300 * report.n,
);
/** Readers of one run take turns, so that those who wait find its report cached. */
const turns = new OneAtATime();

async function currentReport(reader: Reader, id: string): Promise<Report> {
  const known = reports(reader.database).get(id);
  if (known) {
    const now = await sourcesOf(reader, id, [...known.versions.keys()]);
    if ([...known.versions.values()].every((version, at) => version === now[at]?.version)) return known.report;
    reports(reader.database).delete(id);
  }
  const { graph, versions } = await readGraph(reader, id);
  const report = analyze(graph);
  reports(reader.database).set(id, { report, versions });
  return report;
}

export async function runReport(reader: Reader, id: string): Promise<Report> {
  await existingRun(reader, id);
  return turns.run(id, () => currentReport(reader, id));
}
