/** The action log as people read it, newest first. A search goes by what its reader is shown, so it finds no masked value. */
import { and, gte, lt, sql } from 'drizzle-orm';
import type { ActionList, ActionView } from '@/lib/api/audit/audit-answers';
import type { ActionsQuery } from '@/lib/api/audit/audit-requests';
import { actionWords } from '@/lib/api/audit/audit-words';
import { clip } from '@/lib/json/clip';
import { namesOf } from '@/lib/server/features/search/run-page';
import { actionPages, actionsSeen, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { actions } from '@/lib/server/ledger/actions/tables';
import { looseTextMask, masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { periodOf } from './register';

const PAGE = 50;
const LONGEST_VALUE = 4000;

function detailText(value: unknown): string {
  if (typeof value === 'string') return value;
  return (value as { role?: string; name?: string } | null)?.role
    ? String((value as { name?: string }).name)
    : JSON.stringify(value);
}

const saysSomething = (value: unknown): boolean =>
  Array.isArray(value) ? value.length > 0 : value !== false && value !== null;

const searched = ({ action, actor, runId, runName, detail }: ActionView): string =>
  [action, actionWords(action), actor.name, actor.role, runId, runName, ...detail.map(([, value]) => value)]
    .join('\n')
    .toLowerCase();

export async function* matchingActions(
  reader: Reader,
  query: ActionsQuery,
  ofRuns?: readonly string[],
): AsyncGenerator<ActionView[]> {
  const { start, end } = periodOf(query);
  const where = and(
    ofRuns && sql`${actions.runId} = any(${`{${ofRuns}}`}::uuid[])`,
    start === undefined ? undefined : gte(actions.at, start),
    end === undefined ? undefined : lt(actions.at, end),
    query.before === undefined ? undefined : lt(actions.position, query.before),
  );
  const words = query.q?.toLowerCase().split(/\s+/) ?? [];
  for await (const page of actionPages(reader.database.db, where, 'newest')) {
    const rows = await actionsSeen(reader, page);
    const ids = [...new Set(rows.flatMap(({ runId }) => runId ?? []))];
    const names = await namesOf(reader, ids);
    const maskOf = await masksFor(
      reader,
      rows.flatMap(({ runId, words }) => (runId && words ? runId : [])),
    );
    const maskLoose = await looseTextMask(reader);
    const views = rows.map((row): ActionView => {
      const { position, at, action, runId, seq } = row;
      const { actor = { name: 'Unreadable', role: '' }, detail = {} } = readEntry(row) ?? {};
      const mask = (text: string): string => (runId && row.words ? maskOf(runId).text(text) : maskLoose(text));
      const given = Object.entries(detail).filter(([name, value]) => saysSomething(value) && name !== 'said_at');
      return {
        position,
        at,
        action,
        actor: { name: actor.name, role: actor.role },
        runId: runId ?? undefined,
        runName: names.get(runId ?? ''),
        seq: seq ?? undefined,
        detail: given.map(([name, value]) => [name, clip(mask(detailText(value)), LONGEST_VALUE)]),
      };
    });
    yield views.filter((view) => words.every((word) => searched(view).includes(word)));
  }
}

export async function listActions(reader: Reader, query: ActionsQuery): Promise<ActionList> {
  const found: ActionView[] = [];
  for await (const views of matchingActions(reader, query)) if (found.push(...views) > PAGE) break;
  return { actions: found.slice(0, PAGE), next: found.length > PAGE ? found[PAGE - 1]?.position : undefined };
}
