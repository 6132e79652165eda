/** The run list and a run's header. A row is made from the run's record and at most three of its steps. */

import type { RunDetail, RunFilter, RunItem, RunList } from '@/lib/api/runs/runs';
import type { Step } from '@/lib/api/runs/timeline';
import { narrowed } from '@/lib/domain/access/projects';
import { changesThings } from '@/lib/domain/driving/calls';
import { CAUSES, NEEDS_A_PERSON, RUN_STATES, type RunState } from '@/lib/domain/driving/causes';
import { isProgram, type RunSummary } from '@/lib/domain/driving/run-record';
import { causeOf } from '@/lib/domain/driving/run-state';
import { budgetUse, costOf } from '@/lib/domain/log/budgets';
import { isWaiting, statusHasDetail } from '@/lib/domain/log/fold';
import { namesOf, runPage } from '@/lib/server/features/search/run-page';
import { placeKey } from '@/lib/server/ledger/place';
import { eachProject } from '@/lib/server/ledger/projects';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { IS_ROOT } from '@/lib/server/ledger/tables';
import { storeTime } from '@/lib/server/platform/clock';
import { maskFor, masksFor } from '@/lib/server/visibility/payloads';
import { existingRun, lengthOf, type Reader, shownLabels, shownName } from '@/lib/server/visibility/shown-events';
import { branchCounts } from './branch-counts';
import { foundWrites } from './found-writes';
import { readStepsAt } from './steps';

const RUNS_PER_PAGE = 50;
const COUNT_LIMIT = 100;

/** The steps that tell a run's story. An open model call makes the headline only if the run has nothing else to say. */
function tellingSteps({
  fold,
  lastWrite,
  lastTool,
  lastAnswer,
}: RunSummary): Record<'headline' | 'status' | 'answer', number | undefined> {
  const openTool = fold.open?.call === 'model' ? undefined : fold.open?.seq;
  const headline = openTool ?? lastWrite ?? lastTool ?? fold.open?.seq;
  // An answer to an earlier turn would read as the outcome of what is open now.
  return {
    headline,
    status: statusHasDetail(fold.status) ? fold.statusSeq : undefined,
    answer: fold.open ? undefined : lastAnswer,
  };
}

function headlineOf({ seq, title, call, outcome, at, corrected, write }: Step): RunItem['headline'] {
  const ended = !outcome || outcome === 'ok' || outcome === 'answer' ? 'done' : outcome;
  return {
    seq,
    text: title,
    changesThings: call !== undefined && changesThings(call),
    outcome: ended,
    at,
    corrected,
    write,
  };
}

function statusWords({ kind, title, text }: Step): string | undefined {
  if (kind === 'RunCompleted') return text || undefined;
  return text ? `${title}: ${text}` : title;
}

export async function runItems(reader: Reader, runs: readonly RunRow[]): Promise<RunItem[]> {
  const places = runs.flatMap(({ id, record }) =>
    Object.values(tellingSteps(record.summary)).flatMap((seq) => (seq === undefined ? [] : { runId: id, seq })),
  );
  const [steps, countsUnder, maskOf] = await Promise.all([
    readStepsAt(reader, places),
    branchCounts(reader.database, runs),
    masksFor(
      reader,
      runs.map(({ id }) => id),
    ),
  ]);
  const now = storeTime();
  return runs.map((run) => {
    const { id, record, startedAt, lastAt } = run;
    const { fold, rows, failures, copies, laterPaths, divergences } = record.summary;
    const stepAt = (seq: number | undefined): Step | undefined =>
      seq === undefined ? undefined : steps.get(placeKey({ runId: id, seq }))?.step;
    const telling = tellingSteps(record.summary);
    const [headline, status] = [stepAt(telling.headline), stepAt(telling.status)];
    const cause = causeOf(record, now);
    const inBranches = countsUnder.get(id);
    return {
      id,
      name: shownName(maskOf(id), run),
      project: run.project,
      state: CAUSES[cause].state,
      cause,
      status: fold.status,
      startedAt,
      lastAt,
      headline: headline && headlineOf(headline),
      waitsAt:
        fold.open?.seq ??
        (isWaiting(fold.status) ? fold.statusSeq : cause === 'set_aside' ? fold.nextSeq - 1 : undefined),
      lastWords: (status && statusWords(status)) ?? stepAt(telling.answer)?.title,
      rows,
      failures: failures + (inBranches?.failures ?? 0),
      copies: copies + (inBranches?.copies ?? 0),
      inBranches,
      branches: laterPaths,
      divergences,
      thread: record.summary.thread === true,
    };
  });
}

/** `>=` leaves the planner only the state index. With `=` it may scan every run in search of a state that none is in. */
async function stateCounts({ database, actor }: Reader, { project }: RunFilter): Promise<RunList['counts']> {
  const counts = await database.query<[RunState, number]>(
    `select wanted, (
       select least(count(*), ${COUNT_LIMIT})::int from ${eachProject('$3')}, lateral (
         select state, project from runs
         where (state, project) >= (wanted, scope.project) and length > 0 and (state = any ($2::text[]) or ${IS_ROOT})
         order by state, project, slot limit ${COUNT_LIMIT}
       ) as few where state = wanted and few.project = scope.project
     ) from unnest($1::text[]) as wanted`,
    [RUN_STATES, NEEDS_A_PERSON, narrowed(actor, project) ?? null],
  );
  return Object.fromEntries(counts) as RunList['counts'];
}

/** By the id of each branch among these runs. */
async function workflowsOf(reader: Reader, runs: readonly RunRow[]): Promise<Map<string, RunItem['workflow']>> {
  const roots = new Map(runs.flatMap(({ id, head }) => (head?.parent ? [[id, head.parent.root] as const] : [])));
  if (roots.size === 0) return new Map();
  const names = await namesOf(reader, [...new Set(roots.values())]);
  return new Map(
    Array.from(roots, ([branch, id]) => {
      const name = names.get(id);
      return [branch, name === undefined ? undefined : { id, name }];
    }),
  );
}

export async function listRuns(reader: Reader, filter: RunFilter & { cursor?: string }): Promise<RunList> {
  const [{ runs, found, nextCursor }, counts] = await Promise.all([
    runPage(reader, filter, RUNS_PER_PAGE),
    stateCounts(reader, filter),
  ]);
  const workflows = await workflowsOf(reader, runs);
  const items = (await runItems(reader, runs)).map((item) => ({
    ...item,
    found: found.get(item.id),
    workflow: workflows.get(item.id),
  }));
  const matched = await foundWrites(reader, filter.q, items);
  return {
    runs: items.map((item) => ({ ...item, foundWrite: matched.get(item.id) })),
    nextCursor: nextCursor ?? undefined,
    counts,
    countLimit: COUNT_LIMIT,
  };
}

export async function runDetail(reader: Reader, id: string): Promise<RunDetail> {
  const run = await existingRun(reader, id);
  const { fold, modelCalls, writes, extended } = run.record.summary;
  const { budgets, pricing, parent, labels } = run.head ?? {};
  const above = parent && (await namesOf(reader, [parent.run])).get(parent.run);
  const [item] = await runItems(reader, [run]);
  return {
    ...(item as RunItem),
    length: lengthOf(run),
    headHash: run.headHash,
    mismatch: item?.cause === 'code_changed' ? run.record.attempt?.end?.mismatch : undefined,
    program: isProgram(run.head),
    inside: run.head?.inside,
    parent: parent && above ? { run: parent.run, seq: parent.seq, name: above } : undefined,
    attempts: run.record.attempt?.number ?? 0,
    modelCalls,
    writes: writes + (item?.inBranches?.writes ?? 0),
    tokens: { input: fold.usage.input_tokens, output: fold.usage.output_tokens },
    cost: pricing && costOf(fold.usage, pricing),
    budgets: budgetUse({
      budgets,
      extended,
      pricing,
      steps: modelCalls,
      usage: fold.usage,
      seconds: (run.lastAt - run.startedAt - (run.record.summary.personWaits?.ms ?? 0)) / 1000,
    }),
    agent: run.head?.agentDefHash,
    labels: labels ? Object.entries(shownLabels(await maskFor(reader, id), labels)) : [],
  };
}
