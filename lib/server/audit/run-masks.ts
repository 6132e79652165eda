/**
 * The values that each run has had under a masked name. An event is searched for them once, and what was found is kept,
 * so reading a run costs nothing for the part of its log that has been read before.
 */
import { eq } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { Mask } from '@/lib/domain/masking';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { MACHINE_ACTOR } from '@/lib/server/auth/actors';
import { actions, maskedValues } from '@/lib/server/db/schema/actions';
import { readPage } from '@/lib/server/ledger/read-log';
import { OneAtATime } from '@/lib/server/one-at-a-time';
import { forgetAllRuns } from '@/lib/server/search/index-store';
import type { Services } from '@/lib/server/services';
import { latestAction } from './read-actions';
import { recordAction } from './record-action';

type Sources = Pick<Services, 'database' | 'tools'>;

interface Scan {
  mask: Mask;
  seen: Set<string>;
  /** Events searched, and of those, events whose values are in the database. */
  through: number;
  saved: number;
  erased: boolean;
}

/** A shorter stretch is searched again after a restart, which spares most runs a row. */
const SAVED_EVERY = 100;

const scans = new LRUCache<string, Scan & { unsaved: string[] }>({
  maxSize: 200_000,
  sizeCalculation: ({ seen }) => Math.min(100_000, 10 + seen.size),
});
const turns = new OneAtATime();

const rulesOf = ({ tools }: Sources): string => JSON.stringify([...tools.masked].sort());

/** Gives the values that are new. */
function learn(scan: Scan, values: readonly string[]): string[] {
  return values.filter((value) => {
    if (scan.seen.has(value)) return false;
    scan.seen.add(value);
    scan.mask.learn(value);
    return true;
  });
}

async function loadScan(sources: Sources, id: string, length: number, erased: boolean): Promise<Scan> {
  const scan = { mask: new Mask(sources.tools.masked), seen: new Set<string>(), through: 0, saved: 0, erased };
  if (length < SAVED_EVERY) return scan;
  const rows = await sources.database.query<[number, string]>(
    'select through, found from masked_values where run_id = $1 and rules = $2 order by 1',
    [id, rulesOf(sources)],
  );
  for (const [through, found] of rows) {
    learn(scan, JSON.parse(found));
    scan.through = scan.saved = through;
  }
  return scan;
}

async function scanTo(sources: Sources, id: string, length: number, erased: boolean): Promise<Mask> {
  const { database } = sources;
  const known = scans.get(id);
  const scan =
    known?.erased === erased ? known : { ...(await loadScan(sources, id, length, erased)), unsaved: [] as string[] };
  while (scan.through < length) {
    const page = await readPage(database, id, scan.through, length);
    for (const [text] of page) {
      const envelope = tryParseJson(text);
      if (!(envelope instanceof JsonError))
        scan.unsaved = scan.unsaved.concat(learn(scan, scan.mask.secretsIn(envelope)));
    }
    scan.through += page.length || 1;
    if (scan.through - scan.saved < SAVED_EVERY) continue;
    // The lock waits for an erasure in progress, after which nothing may be written.
    await database.query(
      `insert into masked_values (run_id, rules, through, found)
       select id, $2, $3, $4 from runs where id = $1 and record not like '%"erasedAt":%' for share
       on conflict do nothing`,
      [id, rulesOf(sources), scan.through, JSON.stringify(scan.unsaved)],
    );
    [scan.saved, scan.unsaved] = [scan.through, []];
  }
  // Setting a value that is already there would keep its old size.
  scans.delete(id);
  scans.set(id, scan);
  return scan.mask;
}

/** Up to date with every event that is committed now. Read the events first, so that none is newer than its mask. */
export async function runMasks(sources: Sources, ids: readonly string[]): Promise<Map<string, Mask>> {
  const runs = await sources.database.query<[string, number, boolean]>(
    `select wanted, coalesce(length, 0), coalesce(erased, false) from unnest($1::uuid[]) as wanted
     left join lateral (select length, record like '%"erasedAt":%' as erased from runs where id = wanted limit 1) as run on true`,
    [ids],
  );
  const masks = runs.map(
    async ([id, length, erased]): Promise<[string, Mask]> => [
      id,
      await turns.run(id, () => scanTo(sources, id, length, erased)),
    ],
  );
  return new Map(await Promise.all(masks));
}

/** At start: a change to which fields are masked goes on record, and the search index is made again under it. */
export async function adoptMaskedFields(sources: Sources): Promise<void> {
  const { db } = sources.database;
  const last = await latestAction<{ fields: string[] }>(db, eq(actions.action, 'masking.change'));
  if (JSON.stringify(last?.detail.fields ?? []) === rulesOf(sources)) return;
  await db.transaction(async (tx) => {
    await forgetAllRuns(tx);
    await tx.delete(maskedValues);
    await recordAction(tx, MACHINE_ACTOR, {
      action: 'masking.change',
      detail: { fields: JSON.parse(rulesOf(sources)) },
    });
  });
}
