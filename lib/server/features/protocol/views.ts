/** Runs as `/v1` describes them, in Salvor's states and words. */

import { leaseIsLive } from '@/lib/domain/driving/run-state';
import { type RunEvent, timestamp } from '@/lib/domain/log/events';
import { describePending, describeStatus, isTerminal, type Pending, statusHasDetail } from '@/lib/domain/log/fold';
import { readRuns } from '@/lib/server/features/search/run-page';
import { everyRun } from '@/lib/server/ledger/projects';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import type { Reader } from '@/lib/server/visibility/payloads';
import { masksFor } from '@/lib/server/visibility/payloads';
import { shownEvent, shownEvents, shownLabels } from '@/lib/server/visibility/shown-events';

function overview(
  { id, record, startedAt, lastAt, head }: RunRow,
  setter: RunEvent | undefined,
): Record<string, unknown> {
  const { status, nextSeq, usage } = record.summary.fold;
  const [first, last] = record.importedTimes ?? [];
  const now = storeTime();
  return {
    run: id,
    status: describeStatus(status, setter, now),
    event_count: nextSeq,
    usage,
    first_recorded_at: first ?? timestamp(startedAt),
    last_recorded_at: last && Date.parse(last) === lastAt ? last : timestamp(lastAt),
    driver: isTerminal(status) ? undefined : leaseIsLive(record, now) ? 'attached' : 'none',
    caller: head?.caller,
  };
}

export async function listEntries(reader: Reader, runs: readonly RunRow[]): Promise<Record<string, unknown>[]> {
  const setterOf = (run: RunRow): { runId: string; seq: number } => ({
    runId: run.id,
    seq: run.record.summary.fold.statusSeq,
  });
  const places = runs.filter((run) => statusHasDetail(run.record.summary.fold.status)).map(setterOf);
  const setters = new Map((await shownEvents(reader, places)).map(({ envelope }) => [envelope.run_id, envelope.event]));
  const labelled = ({ head }: RunRow): boolean =>
    head?.agentDefHash !== undefined && Object.keys(head.labels ?? {}).length > 0;
  const maskOf = await masksFor(
    reader,
    runs.filter(labelled).map(({ id }) => id),
  );
  return runs.map((run) => ({
    ...overview(run, setters.get(run.id)),
    step_count: run.record.summary.modelCalls,
    agent_def_hash: run.head?.agentDefHash,
    labels: labelled(run) ? shownLabels(maskOf(run.id), run.head?.labels) : undefined,
  }));
}

const RUNS_PER_READ = 500;

/** Every run that the reader sees, oldest first. The order is read once, so a run that moves meanwhile is neither missed nor repeated. */
export async function* allListEntries(reader: Reader): AsyncGenerator<Record<string, unknown>[]> {
  const { database, actor } = reader;
  const ids = await everyRun(database, actor, 'started_at, id');
  for (let at = 0; at < ids.length; at += RUNS_PER_READ) {
    yield await listEntries(reader, await readRuns(database, ids.slice(at, at + RUNS_PER_READ)));
  }
}

export interface RunView extends Record<string, unknown> {
  status?: unknown;
  pending: Pending | null;
}

export async function runView(reader: Reader, run: RunRow): Promise<RunView> {
  const { status, statusSeq, open } = run.record.summary.fold;
  const eventAt = async (seq: number): Promise<RunEvent | undefined> =>
    (await shownEvent(reader, { runId: run.id, seq }))?.event;
  return {
    ...overview(run, statusHasDetail(status) ? await eventAt(statusSeq) : undefined),
    pending: describePending(open && (await eventAt(open.seq))),
  };
}
