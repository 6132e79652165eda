/** The set of declarations that binds a database: the one that a server most recently started with. */

import { desc, sql } from 'drizzle-orm';
import { type Tool, toolFrom } from '@/lib/domain/tools/compiled-tool';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { toolVersions } from '@/lib/server/ledger/tables';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database, Db, Transaction } from '@/lib/server/platform/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/platform/db/locks';
import type { Gate } from '@/lib/server/platform/http/env';
import { declarationSets } from './tables';

export interface DeclarationSet {
  number: number;
  tools: readonly Tool[];
}

/** From each tool's name to its version. */
type Versions = Map<string, string>;

const CHANNEL = 'drydock_declarations';
/** How long a lost notification can leave a server's agents under the old set. */
const POLL_MS = 1000;

const readVersions = (text = '{}'): Versions => new Map(Object.entries(JSON.parse(text)));

export async function storeVersion(db: Db | Transaction, { version, name, source }: Tool): Promise<void> {
  const row = { version, name, declaration: source, loadedAt: storeTime() };
  await db.insert(toolVersions).values(row).onConflictDoNothing();
}

/** For the action log: the tools `added`, `changed` and `removed`. It is empty if the sets are equal. */
function describeChange(before: Versions, after: Versions): Record<string, string> {
  const [was, now] = [[...before], [...after]];
  const lists = {
    added: now.filter(([name]) => !before.has(name)).map(([name, version]) => `${name} (${version})`),
    changed: now
      .filter(([name, version]) => before.has(name) && before.get(name) !== version)
      .map(([name, version]) => `${name} (${before.get(name)} to ${version})`),
    removed: was.filter(([name]) => !after.has(name)).map(([name, version]) => `${name} (${version})`),
  };
  return Object.fromEntries(
    Object.entries(lists).flatMap(([kind, tools]) => (tools.length > 0 ? [[kind, tools.join(', ')]] : [])),
  );
}

/** Makes these the newest set, unless they are already. The set, its audit row and the word to other servers commit together. */
export function publishDeclarations({ db, channel }: Database, declared: readonly Tool[]): Promise<void> {
  const versions: Versions = new Map(declared.map(({ name, version }) => [name, version]));
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${ADVISORY_LOCKS.declarations})`);
    const [newest] = await tx.select().from(declarationSets).orderBy(desc(declarationSets.number)).limit(1);
    const detail = describeChange(readVersions(newest?.versions), versions);
    if (Object.keys(detail).length === 0) return;
    for (const tool of declared) await storeVersion(tx, tool);
    await tx.insert(declarationSets).values({
      number: (newest?.number ?? 0) + 1,
      versions: JSON.stringify(Object.fromEntries(versions)),
      loadedAt: storeTime(),
    });
    await tx.execute(sql`select pg_notify(${channel(CHANNEL)}, '')`);
    await recordAction(tx, MACHINE_ACTOR, { action: 'tools.change', detail });
  });
}

/** The newest set, if it is newer than `known`, whose tools it reuses because schemas are slow to compile. */
export async function readNewerSet({ query }: Database, known: DeclarationSet): Promise<DeclarationSet | undefined> {
  const [newest] = await query<[number, string]>(
    'select number, versions from declaration_sets where number > $1 order by number desc limit 1',
    [known.number],
  );
  if (!newest) return undefined;
  const [number, versions] = newest;
  const stored = await query<[string, string]>(
    'select version, declaration from tool_versions where version = any($1::text[])',
    [[...readVersions(versions).values()]],
  );
  const compiled = new Map(known.tools.map((tool) => [tool.version, tool]));
  return { number, tools: stored.map(([version, source]) => compiled.get(version) ?? toolFrom(source)) };
}

/** Keeps a server on Postgres under the newest set, at no cost to its agents' steps. */
export async function followDeclarations({ database, jobs, tools }: Gate): Promise<void> {
  await database.listen(CHANNEL, () => jobs.start('adopt new declarations', tools.refresh));
  jobs.every('look for new declarations', POLL_MS, tools.refresh);
}
