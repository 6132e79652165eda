/**
 * Finds and erases one person's data. Search cannot find it all, because its index holds nothing that is masked, so this
 * reads every log, and whatever people and late drivers have written beside them.
 */

import { and, isNotNull } from 'drizzle-orm';
import { type ErasureReport, MOST_FOUND, type PersonErasure, type PersonsData } from '@/lib/api/erasure/routes';
import type { Progress } from '@/lib/api/vocabulary';
import { sees } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { batchOutcome } from '@/lib/domain/batches/batch';
import { runState } from '@/lib/domain/driving/run-state';
import { Refusal } from '@/lib/domain/refusal';
import { findSpelled, spelled, unescaped } from '@/lib/domain/visibility/spelling';
import { finish } from '@/lib/server/features/cases/close-run';
import { routeOf } from '@/lib/server/features/cases/decision';
import { namesOf, readRuns } from '@/lib/server/features/search/run-page';
import { eraseStatementRows, statementRowsNaming } from '@/lib/server/features/statements/erase-rows';
import { actionPages, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { actions } from '@/lib/server/ledger/actions/tables';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { eventsMatching } from '@/lib/server/ledger/read-log';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { readerOf } from '@/lib/server/visibility/payloads';
import { eraseEach, eraseTogether, lastingReason } from './erase';
import { eraseLooseTexts, type LooseText, readLooseTexts } from './loose-texts';
import { relativesOf } from './relatives';

type Report = (progress: Progress) => void;

/** What is the same for every run of a family. */
type Together = Pick<PersonsData['runs'][number], 'group' | 'blocked' | 'takes'>;

/** Every stored text that belongs to a run. A note, a reason or a piece of evidence is in the action log too. */
async function* textsOfRuns(database: Database, report: Report): AsyncGenerator<[runId: string, text: string][]> {
  const [[total] = [0]] = await database.query<[number]>('select coalesce(sum(length), 0)::float8 from runs');
  let done = 0;
  for await (const { events, read } of eventsMatching(database)) {
    yield events.map(({ runId, envelope }) => [runId, envelope]);
    done += read;
    report({ done: Math.min(done, total), total });
  }
  for await (const rows of actionPages(database.db, and(isNotNull(actions.runId), isNotNull(actions.words)))) {
    // A batch's reason is on each of its runs, and is about none of them in particular.
    const own = rows.filter((row) => !readEntry<{ batch?: string }>(row)?.detail.batch);
    yield own.map(({ runId, words }) => [runId as string, words as string]);
  }
  yield await database.query(`select run_id, output from proposals union all select run_id, output from reports
    union all select run_id, concat(why, records) from provider_answers`);
}

/** The match, and what is written against it. */
function foundAs(text: string, wanted: readonly string[]): string | undefined {
  const [from, to] = findSpelled(text, wanted) ?? [];
  if (from === undefined || to === undefined) return undefined;
  const [before] = /[\w.+@-]*$/.exec(unescaped(text.slice(Math.max(0, from - 40), from))) as [string];
  const [after] = /^(?:[.@-]?\w)*/.exec(text.slice(to, to + 40)) as [string];
  return structuredClone(before + unescaped(text.slice(from, to)) + after);
}

async function looseTextsNaming(database: Database, actor: Actor, wanted: readonly string[]): Promise<LooseText[]> {
  return (await readLooseTexts(database, actor)).filter(({ text }) => findSpelled(text, wanted));
}

export async function findPerson(
  kernel: Kernel,
  actor: Actor,
  identifiers: string[],
  report: Report,
): Promise<PersonsData> {
  const { database } = kernel;
  const wanted = identifiers.map(spelled);
  // Earlier searches for this person are erased with the rest, but are not worth a mention.
  const texts = (await looseTextsNaming(database, actor, wanted)).filter(
    ({ action }) => action !== 'person.find',
  ).length;
  await logAction(database.db, actor, { action: 'person.find', detail: { text: identifiers.join(', ') } });

  const matches = new Map<string, string>();
  const passed = new Set<string>();
  for await (const page of textsOfRuns(database, report)) {
    const found = new Map(
      page.flatMap(([id, text]) => {
        const match = !matches.has(id) && !passed.has(id) && foundAs(text, wanted);
        return match ? [[id, match]] : [];
      }),
    );
    for (const { id, project } of found.size > 0 ? await readRuns(database, [...found.keys()]) : []) {
      if (sees(actor, project)) matches.set(id, found.get(id) as string);
      else passed.add(id);
    }
    if (matches.size > MOST_FOUND)
      throw new Refusal(
        'bad_request',
        `More than ${MOST_FOUND.toLocaleString('en-US')} runs hold that. Give something that only this person has.`,
      );
  }

  const names = await namesOf(readerOf(kernel, actor), [...matches.keys()]);
  const listed = (await readRuns(database, [...names.keys()])).sort((a, b) => b.lastAt - a.lastAt);
  const ready = new Set(listed.flatMap(({ id, record }) => (batchOutcome(record, storeTime()) === 'ready' ? id : [])));
  const groups: PersonsData['groups'] = [];
  const ofFamily = new Map<string, Together>();

  async function together(runId: string): Promise<Together> {
    const relatives = await relativesOf(database, runId);
    const found = {
      group: groups.push(relatives.map(({ id }) => id)) - 1,
      blocked: relatives.some(({ id, state }) => state !== 'closed' && !ready.has(id)),
      takes: relatives.filter(({ id }) => !matches.has(id)).length,
    };
    for (const { id, holdsCopy } of relatives) if (!holdsCopy) ofFamily.set(id, found);
    return found;
  }

  const runs: PersonsData['runs'] = [];
  for (const { id, project, record } of listed) {
    runs.push({
      id,
      name: names.get(id) as string,
      project,
      state: runState(record, storeTime()),
      foundAs: matches.get(id) as string,
      ...(ofFamily.get(id) ?? (await together(id))),
    });
  }
  return { runs, groups, texts: texts + (await statementRowsNaming(database, actor, wanted)).length };
}

/** A thread that is merely idle is finished first. Any other open run is left as it is, and reported. */
export async function erasePerson(
  kernel: Kernel,
  actor: Actor,
  asked: PersonErasure,
  report: Report,
): Promise<ErasureReport> {
  const { database, ledger } = kernel;
  const why = await lastingReason(kernel, asked.reason);
  const wanted = asked.identifiers.map(spelled);
  if (findSpelled(why, wanted))
    throw new Refusal('bad_request', 'The reason is kept for good, so it must not name the person.');
  const chosen = new Set(
    (await readRuns(database, asked.runs)).flatMap(({ id, project }) => (sees(actor, project) ? id : [])),
  );
  const [kept, erased] = [new Set(asked.keep), new Set<string>()];

  async function eraseOne(runId: string): Promise<number> {
    if (erased.has(runId)) return 0;
    if (!chosen.has(runId)) throw new Refusal('unknown_run', 'There is no such run.');
    const relatives = await relativesOf(database, runId);
    const spared = relatives.find(({ id }) => kept.has(id));
    if (spared)
      throw new Refusal('wrong_state', `It can be erased only with run ${spared.id}, which you chose to keep.`);
    for (const { id } of relatives.filter(({ id, state }) => state !== 'closed' && chosen.has(id))) {
      await ledger.transact(id, async (run) => {
        if (batchOutcome(run.record, run.now) === 'ready')
          await finish(run, { actor, route: routeOf(actor), reason: why });
      });
    }
    const count = await eraseTogether(kernel, actor, runId, await relativesOf(database, runId), why);
    for (const { id } of relatives) erased.add(id);
    return count;
  }

  const texts = await looseTextsNaming(database, actor, wanted);
  await eraseLooseTexts(database, actor, texts, why);
  const rows = await statementRowsNaming(database, actor, wanted);
  await eraseStatementRows(database, actor, rows, why);
  const result = await eraseEach(asked.runs, eraseOne, report);
  return { ...result, texts: texts.filter(({ action }) => action !== 'person.find').length + rows.length };
}
