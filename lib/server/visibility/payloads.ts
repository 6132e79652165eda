/**
 * The one way a recorded value reaches a person. Whatever is shown of a value, whole, summarised, compared, searched or
 * exported, is made from what that person's mask of its run leaves.
 */

import { runPaths } from '@/lib/api/addresses';
import type { Payload } from '@/lib/api/payload';
import { type Actor, may } from '@/lib/domain/access/roles';
import { Mask, NO_MASK, type Secret } from '@/lib/domain/visibility/masking';
import { headOf } from '@/lib/json/clip';
import type { Json } from '@/lib/json/value';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Place } from '@/lib/server/ledger/place';
import { storeTime } from '@/lib/server/platform/clock';
import { knownSecrets } from './known-secrets';
import { saveSecrets, secretRows } from './record-secrets';

/** Where to read from, and for whom. */
export interface Reader extends Pick<Kernel, 'database' | 'tools'> {
  actor: Actor;
}

export const readerOf = ({ database, tools }: Kernel, actor: Actor): Reader => ({ database, tools, actor });

/** Where a value is in a log: a key of an event's payload or, with no `field`, the whole envelope. */
export type PayloadPlace = Place & { field?: string };

/** Characters. A longer value is sent as its first `PREVIEW` and an address to download it from. */
const INLINE = 100_000;
const PREVIEW = 20_000;

const REVEAL_MS = 10 * 60_000;

/** When each of this actor's reveals of these runs ends. The audit row is the grant, so there is none without one. */
export async function revealsOf({ database, actor }: Reader, ids: readonly string[]): Promise<Map<string, number>> {
  if (!may(actor.role, 'resolve')) return new Map();
  const rows = await database.query<[string, number]>(
    `select run_id, at + ${REVEAL_MS} from actions
     where action = 'run.reveal' and at > $1 and actor_id = $2 and run_id = any($3::uuid[]) order by at`,
    [storeTime() - REVEAL_MS, actor.id, ids],
  );
  return new Map(rows);
}

/**
 * This reader's mask of each of these runs, which knows the secrets of every event that is committed now. Read the events
 * first, so that none is newer than its mask. It reads nothing unless a declaration masks a field.
 */
export async function masksFor(reader: Reader, runIds: readonly string[]): Promise<(runId: string) => Mask> {
  const known = knownSecrets(reader);
  // An agent replays what it recorded.
  if (!known || reader.actor.role === 'agent') return () => NO_MASK;
  const ids = [...new Set(runIds)];
  const [scopes, reveals, { names, secrets }] = await Promise.all([
    reader.database.query<[string, string, string]>(
      `select wanted, coalesce(project, ''), coalesce(root_id, wanted) from unnest($1::uuid[]) as wanted
       left join lateral (select project, root_id from runs where id = wanted limit 1) as run on true`,
      [ids],
    ),
    revealsOf(reader, ids),
    known.catchUp(),
  ]);
  const masks = new Map(
    scopes.map(([id, project, family]) => [id, new Mask(names, { secrets, scope: { project, family } })]),
  );
  return (runId) => {
    const mask = reveals.has(runId) ? NO_MASK : masks.get(runId);
    if (!mask) throw new Error(`no mask was read for run ${runId}`);
    return mask;
  };
}

/** Masks that remember what they hide. `saveHidden` adds it to the table of secrets, as held by its run. */
export async function notingMasks(
  reader: Reader,
  runIds: readonly string[],
): Promise<{ maskOf: (runId: string) => Mask; saveHidden: () => Promise<void> }> {
  const maskOf = await masksFor(reader, runIds);
  const hidden = new Map(runIds.map((id): [string, Secret[]] => [id, []]));
  return {
    maskOf: (id) => maskOf(id).noting(hidden.get(id) ?? []),
    saveHidden: () =>
      saveSecrets(
        reader.database,
        [...hidden].flatMap(([run, secrets]) =>
          secretRows(secrets.splice(0), () => true).map((row) => ({ ...row, run })),
        ),
      ),
  };
}

/** For what a person wrote about no one run, such as a search. It hides the secrets of every project. */
export async function looseTextMask(reader: Pick<Reader, 'database' | 'tools'>): Promise<(text: string) => string> {
  const known = await knownSecrets(reader)?.catchUp();
  if (!known) return (text) => text;
  const { names, secrets, projects } = known;
  const masks = [...projects].map((project) => new Mask(names, { secrets, scope: { project, family: '' } }));
  return (text) => masks.reduce((shown, mask) => mask.text(shown), text);
}

/** Whether masking hides anything in this run's log. For a value that it only repeats, this is as current as search. */
export async function holdsSecrets({ database, tools }: Reader, runId: string): Promise<boolean> {
  await knownSecrets({ database, tools })?.catchUp();
  return (
    tools.masked.size > 0 &&
    (await database.query('select 1 from run_secrets where run_id = $1 limit 1', [runId])).length > 0
  );
}

export async function maskFor(reader: Reader, runId: string): Promise<Mask> {
  return (await masksFor(reader, [runId]))(runId);
}

/** A value that has been masked, ready for `PayloadView`. One that is in no log has no download, and goes whole. */
export function showPayload({ text }: Json, place?: PayloadPlace): Payload {
  const bytes = Buffer.byteLength(text);
  if (!place || text.length <= INLINE) return { text, bytes };
  const download = runPaths.download(place.runId, place.seq, place.field);
  return { text: headOf(text, PREVIEW), bytes, download };
}

/** Then not even a total of this tool's amounts is shown, since a total of one is the amount. */
export const masksAmounts = (tools: Reader['tools'], tool?: string | null): boolean =>
  tools
    .named(tool ?? '')
    ?.console?.money?.fields.some((field) =>
      [...tools.masked].some((name) => name.toLowerCase() === field.toLowerCase()),
    ) === true;
