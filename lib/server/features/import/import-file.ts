/**
 * Imports every sound run of a file, and names the others. A run is checked to its end before any of it is written, and
 * only what the store lacks is added: so an import can be stopped anywhere and run again.
 */

import { open, readFile } from 'node:fs/promises';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Finding, ImportReport } from '@/lib/api/audit/audit-answers';
import type { Progress } from '@/lib/api/vocabulary';
import { homeOf, sees } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { leaseIsLive } from '@/lib/domain/driving/run-state';
import { runId } from '@/lib/domain/log/event-schema';
import { Refusal } from '@/lib/domain/refusal';
import { indexRuns } from '@/lib/server/features/search/index-store';
import { aheadOfIndexing } from '@/lib/server/features/search/indexer';
import { readRuns } from '@/lib/server/features/search/run-page';
import { logAction, recordAction } from '@/lib/server/ledger/actions/record-action';
import { commitIn } from '@/lib/server/ledger/commit';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { projectOfRun } from '@/lib/server/ledger/projects';
import { absentRun, type RunRow } from '@/lib/server/ledger/run-row';
import { storeWrites } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';
import { secretsOfEvents } from '@/lib/server/visibility/known-secrets';
import { type Anchor, readAnchor } from './anchor';
import { hashedRows, PART, type Part, RunProblem, readParts } from './read-run';
import { openStore, type Source } from './source';
import { openText } from './text-source';

/** The server's own copies, in a folder that it will delete. A write-ahead log is at `${path}-wal`. */
export interface Upload {
  name: string;
  path: string;
  anchorPath?: string;
  /** Without it, new runs go to the importer's own project, and those that the store holds stay in theirs. */
  project?: string;
}

const LISTED_FAILURES = 1000;
const RUNS_PER_READ = 200;
/** Of a batch, while agents write. Most of a smaller one's time would go on its transaction. */
const BUSY_SHARE = 0.2;

async function openSource(path: string): Promise<Source> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(16)).finally(() => file.close());
  return buffer.toString('latin1') === 'SQLite format 3\0' ? openStore(path) : openText(path, `${path}.sorted`);
}

/** The source's runs, each as the store holds it now. */
async function* heldRuns({ database }: Kernel, source: Source, project: string): AsyncGenerator<RunRow> {
  async function read(ids: string[]): Promise<RunRow[]> {
    const valid = ids.filter((id) => runId.safeParse(id).success);
    const found = new Map((await readRuns(database, valid)).map((run) => [run.id, run]));
    return ids.map((id) => found.get(id) ?? absentRun(id, project));
  }
  const ids: string[] = [];
  for (const id of source.runIds()) if (ids.push(id) === RUNS_PER_READ) yield* await read(ids.splice(0));
  yield* await read(ids);
}

/** The run's length in the source, once its chain agrees with the anchor and with what the store holds. */
async function checkedLength(
  { database }: Kernel,
  source: Source,
  held: RunRow,
  anchor: Anchor | undefined,
): Promise<number> {
  const pinned = anchor?.get(held.id);
  anchor?.delete(held.id);
  const heldLength = held.record.summary.fold.nextSeq;
  let [length, shared] = [0, ''];
  for (const { hash } of hashedRows(source, held.id)) {
    if (++length === pinned?.len && hash !== pinned.hash)
      throw new RunProblem('it was rewritten since the anchor', length - 1);
    if (length <= heldLength) shared = hash;
    if (length % PART.events === 0) await breathe();
  }
  if (pinned && length < pinned.len) throw new RunProblem('it is shorter than the anchor says', length);
  if (heldLength === 0) return length;

  const [[stored] = []] =
    length < heldLength
      ? await database.query<[string]>('select hash from events where run_id = $1 and seq = $2', [held.id, length - 1])
      : [[held.headHash]];
  if (stored !== shared) throw new RunProblem('Drydock holds a different log under this id');
  if (length > heldLength && !held.record.importedAt)
    throw new RunProblem('it was recorded here, and cannot be extended by an import');
  if (length > heldLength && leaseIsLive(held.record, storeTime())) throw new RunProblem('an agent is running it here');
  return length;
}

/** A file's runs come in any order, so a branch's workflow need not be here yet. */
async function requireOwnFamily({ database }: Kernel, { head, project }: RunRow): Promise<void> {
  for (const id of head?.parent ? [head.parent.run, head.parent.root] : []) {
    if (((await projectOfRun(database, id)) ?? project) !== project)
      throw new RunProblem('its workflow is in another project');
  }
}

/** Gives the ids of the runs that took their part. One that has changed meanwhile takes nothing. */
function commitParts({ database, tools }: Kernel, actor: Actor, parts: readonly Part[]): Promise<Set<string>> {
  return database.db.transaction(async (tx) => {
    const moved = new Set(
      await commitIn(
        tx,
        parts.map(({ run, events }) => ({
          run,
          events,
          secrets: secretsOfEvents({ database, tools }, run, events),
          retired: undefined,
          writes: [],
          also: [],
        })),
      ),
    );
    await storeWrites(
      tx,
      parts.flatMap(({ run, writes }) => (moved.has(run.id) ? [...writes.values()] : [])),
    );
    await indexRuns(tx, [...moved].filter(Boolean));
    for (const { run, settlements } of parts) {
      for (const settlement of moved.has(run.id) ? settlements : []) await recordAction(tx, actor, settlement);
    }
    return moved;
  });
}

async function importSource(
  services: Kernel,
  actor: Actor,
  source: Source,
  { anchor, project }: { anchor?: Anchor; project?: string },
  onProgress: (progress: Progress) => void,
): Promise<ImportReport> {
  const { format, chained, erased, total } = source;
  const report: ImportReport = {
    format,
    chained,
    added: 0,
    extended: 0,
    unchanged: 0,
    erased,
    events: 0,
    failedCount: 0,
    failed: [],
  };
  const fail = (finding: Finding): void => void (report.failedCount++ < LISTED_FAILURES && report.failed.push(finding));
  const raced = (runId: string): void => fail({ runId, problem: 'it changed here during the import. Import again' });
  const count = (held: RunRow): void => void report[held.record.summary.fold.nextSeq === 0 ? 'added' : 'extended']++;
  let done = 0;
  /** Whole small runs, which share a commit. */
  let batch = { runs: [] as [RunRow, Part][], events: 0, bytes: 0 };

  async function flush(): Promise<void> {
    const { runs } = batch;
    batch = { runs: [], events: 0, bytes: 0 };
    if (runs.length === 0) return;
    const moved = await commitParts(
      services,
      actor,
      runs.map(([, part]) => part),
    );
    for (const [held, { events }] of runs) {
      if (moved.has(held.id)) {
        count(held);
        report.events += events.length;
      } else raced(held.id);
    }
  }

  async function importRun(held: RunRow): Promise<void> {
    if (runId.safeParse(held.id).data !== held.id) throw new RunProblem('its id is not a UUID');
    if (!sees(actor, held.project) || held.project !== (project ?? held.project)) {
      anchor?.delete(held.id);
      throw new RunProblem('another project has a run with this id');
    }
    const length = await checkedLength(services, source, held, anchor);
    done += length;
    if (length <= held.record.summary.fold.nextSeq) return void report.unchanged++;

    let [only, parts] = [undefined as Part | undefined, 0];
    for (const part of readParts(services, source, held)) {
      only = ++parts === 1 ? part : undefined;
      if (only) await requireOwnFamily(services, only.run);
      else await breathe();
    }
    if (only) {
      batch = {
        runs: [...batch.runs, [held, only]],
        events: batch.events + only.events.length,
        bytes: batch.bytes + only.bytes,
      };
      const isFull =
        batch.events >= bulkPageSize(PART.events, BUSY_SHARE) || batch.bytes >= bulkPageSize(PART.bytes, BUSY_SHARE);
      return isFull ? flush() : breathe();
    }
    for (const part of readParts(services, source, held)) {
      if (!(await commitParts(services, actor, [part])).has(held.id)) return raced(held.id);
      report.events += part.events.length;
      onProgress({ done: done - length + part.run.record.summary.fold.nextSeq, total });
    }
    count(held);
  }

  for (const finding of source.failed) {
    anchor?.delete(finding.runId ?? '');
    fail(finding);
  }
  for await (const held of heldRuns(services, source, project ?? homeOf(actor))) {
    await importRun(held).catch((error: Error) => {
      if (!(error instanceof RunProblem) && error.name !== 'SQLite3Error') throw error;
      fail({ runId: held.id, seq: (error as RunProblem).seq, problem: error.message });
    });
    onProgress({ done, total });
  }
  await flush();
  for (const runId of anchor?.keys() ?? [])
    fail({ runId, problem: 'the anchor names it, and the file does not hold it' });
  return report;
}

export async function importFile(
  services: Kernel,
  actor: Actor,
  { name, path, anchorPath, project }: Upload,
  onProgress: (progress: Progress) => void,
): Promise<ImportReport> {
  const { db } = services.database;
  const anchor = anchorPath ? readAnchor(new TextDecoder().decode(await readFile(anchorPath))) : undefined;
  const source = await openSource(path);
  try {
    await logAction(db, actor, {
      action: 'import.start',
      detail: { file: name, format: source.format, anchored: anchor !== undefined, project },
    });
    const report = await aheadOfIndexing(() => importSource(services, actor, source, { anchor, project }, onProgress));
    const { added, extended, events, failedCount: failed } = report;
    await logAction(db, actor, { action: 'import.end', detail: { file: name, added, extended, events, failed } });
    return report;
  } catch (error) {
    if ((error as Error).name !== 'SQLite3Error') throw error;
    throw new Refusal('bad_request', `The store could not be read to its end: ${(error as Error).message}.`);
  } finally {
    source.close();
  }
}
