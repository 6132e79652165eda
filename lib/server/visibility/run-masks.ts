/**
 * The values that each family of runs has had under a masked name. An event is searched for them once, and what was
 * found is kept, so reading a run costs nothing for the part of its family's logs that has been read before.
 */
import { eq, sql } from 'drizzle-orm';
import { Mask } from '@/lib/domain/visibility/masking';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { latestAction } from '@/lib/server/ledger/actions/read-actions';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { actions, maskedValues } from '@/lib/server/ledger/actions/tables';
import { type FamilyExtent, familyExtents, familyMembers } from '@/lib/server/ledger/family';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { logPages } from '@/lib/server/ledger/read-log';
import { maskedNamesHeld } from '@/lib/server/ledger/tools/tables';
import { storeCache } from '@/lib/server/platform/cache';
import type { Database, Transaction } from '@/lib/server/platform/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/platform/db/locks';
import { OneAtATime } from '@/lib/server/platform/one-at-a-time';

type Sources = Pick<Kernel, 'database' | 'tools'>;

/** How far one run's log has been searched. */
interface RunProgress {
  /** Events searched, and of those, events whose values are in the database. */
  through: number;
  saved: number;
  unsaved: Set<string>;
}

interface FamilyScan {
  /** The masked names, as JSON, and the number of erased runs. The scan starts again when either changes. */
  rules: string;
  erased: number;
  mask: Mask;
  seen: Set<string>;
  /** Events searched, in all its runs. */
  events: number;
  runs: Map<string, RunProgress>;
}

/** A shorter stretch is searched again after a restart, which spares most runs a row. */
const SAVED_EVERY = 100;

/** By the id of the family's root. */
const scans = storeCache<FamilyScan>(40_000_000, ({ seen, runs }) => 200 * (10 + seen.size + runs.size));
const turns = new OneAtATime();
/** The rows of `masked_names_held` that this process has written. */
const namesRecorded = new Set<string>();

const rulesOf = ({ tools }: Sources): string => JSON.stringify([...tools.masked].sort());

function learn(scan: FamilyScan, value: string): void {
  if (!scan.seen.has(value)) scan.mask.learn(value);
  scan.seen.add(value);
}

async function loadProgress(database: Database, scan: FamilyScan, id: string, length: number): Promise<RunProgress> {
  const progress = { through: 0, saved: 0, unsaved: new Set<string>() };
  if (length < SAVED_EVERY) return progress;
  const rows = await database.query<[number, string]>(
    'select through, found from masked_values where run_id = $1 and rules = $2 order by 1',
    [id, scan.rules],
  );
  for (const [through, found] of rows) {
    for (const value of JSON.parse(found)) learn(scan, value);
    progress.through = progress.saved = through;
  }
  return progress;
}

async function recordNamesHeld({ db }: Database, { namesHeld }: Mask): Promise<void> {
  for (const name of [...namesHeld].filter((name) => !namesRecorded.has(name))) {
    await db.insert(maskedNamesHeld).values({ name }).onConflictDoNothing();
    namesRecorded.add(name);
  }
}

async function scanRun(database: Database, scan: FamilyScan, id: string, length: number): Promise<void> {
  const progress = scan.runs.get(id) ?? (await loadProgress(database, scan, id, length));
  scan.runs.set(id, progress);
  for await (const page of logPages(database, id, progress.through, length, 'skip')) {
    for (const [text] of page) {
      const envelope = tryParseJson(text);
      for (const value of envelope instanceof JsonError ? [] : scan.mask.secretsIn(envelope)) {
        learn(scan, value);
        progress.unsaved.add(value);
      }
    }
    await recordNamesHeld(database, scan.mask);
    progress.through = (page.at(-1)?.[2] ?? 0) + 1;
    if (progress.through - progress.saved < SAVED_EVERY) continue;
    // The lock waits for an erasure in progress, after which nothing may be written.
    await database.query(
      `insert into masked_values (run_id, rules, through, found)
       select id, $2, $3, $4 from runs where id = $1 and not erased for share
       on conflict do nothing`,
      [id, scan.rules, progress.through, JSON.stringify([...progress.unsaved])],
    );
    progress.saved = progress.through;
    progress.unsaved.clear();
  }
}

async function scanFamily(sources: Sources, { root, branches, events, erased }: FamilyExtent): Promise<Mask> {
  const { database, tools } = sources;
  const rules = rulesOf(sources);
  const known = scans(database).get(root);
  const scan: FamilyScan =
    known?.rules === rules && known.erased === erased
      ? known
      : { rules, erased, mask: new Mask(tools.masked), seen: new Set(), events: 0, runs: new Map() };
  if (scan.events >= events) return scan.mask;
  // Most runs are alone, and then the extent has said all there is to know.
  const members = branches === 0 ? [{ id: root, length: events }] : await familyMembers(database, root);
  for (const { id, length } of members) await scanRun(database, scan, id, length);
  scan.events = members.reduce((sum, { length }) => sum + length, 0);
  // Setting a value that is already there would keep its old size.
  scans(database).delete(root);
  scans(database).set(root, scan);
  return scan.mask;
}

/**
 * Each run's mask, which is its family's. It is up to date with every event that is committed now. Read the events
 * first, so that none is newer than its mask.
 */
export async function runMasks(sources: Sources, ids: readonly string[]): Promise<Map<string, Mask>> {
  const masks = new Map<string, Mask>();
  const scanned = (await familyExtents(sources.database, ids)).map(async (family) => {
    const mask = await turns.run(family.root, () => scanFamily(sources, family));
    for (const id of family.asked) masks.set(id, mask);
  });
  await Promise.all(scanned);
  return masks;
}

/** The masked names that no payload has held. Indexing for search reads every event, so this is as current as search. */
export async function namesNeverHeld({ database, tools }: Sources): Promise<Set<string>> {
  const held = new Set((await database.db.select().from(maskedNamesHeld)).map(({ name }) => name));
  return new Set([...tools.masked].filter((name) => !held.has(name)));
}

/** A change to which fields are masked goes on record, and `forgetMasked` drops whatever was made under the old masks. */
export function adoptMaskedFields(
  sources: Sources,
  forgetMasked: (tx: Transaction) => Promise<unknown>,
): Promise<void> {
  return sources.database.db.transaction(async (tx) => {
    // Every server comes here after a change, and only the first has anything to do.
    await tx.execute(sql`select pg_advisory_xact_lock(${ADVISORY_LOCKS.declarations})`);
    const last = await latestAction<{ fields: string[] }>(tx, eq(actions.action, 'masking.change'));
    const rules = rulesOf(sources);
    if (JSON.stringify(last?.detail.fields ?? []) === rules) return;
    await forgetMasked(tx);
    await tx.delete(maskedValues);
    await recordAction(tx, MACHINE_ACTOR, { action: 'masking.change', detail: { fields: JSON.parse(rules) } });
  });
}
