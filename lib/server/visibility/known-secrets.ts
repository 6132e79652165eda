/**
 * What this server knows of the table of secrets. It loads the table once for each set of masked names, and from then
 * on reads only the rows that are new, so a mask costs the same however many runs and secrets there are.
 */
import { eq, notInArray, sql } from 'drizzle-orm';
import { MaskedNames, type Secret } from '@/lib/domain/visibility/masking';
import { type Scope, SecretSet } from '@/lib/domain/visibility/secret-set';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { latestAction } from '@/lib/server/ledger/actions/read-actions';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { actions } from '@/lib/server/ledger/actions/tables';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { RunRow } from '@/lib/server/ledger/run-row';
import type { NewEvent, SecretRow } from '@/lib/server/ledger/statement';
import { runSecrets } from '@/lib/server/ledger/tables';
import { maskedNames } from '@/lib/server/ledger/tools/tables';
import type { Database, Transaction } from '@/lib/server/platform/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/platform/db/locks';
import { namedSecretsIn, recordEarlierSecrets, secretRows } from './record-secrets';

type Sources = Pick<Kernel, 'database' | 'tools'>;
type Row = [project: string, family: string, name: string, value: string];

const WITH_SCOPE = `select run.project, coalesce(run.root_id, run_id), name, value, run_id, digest`;
const RUN = `lateral (select project, root_id from runs where id = run_id limit 1) as run`;

/** A page is bounded in rows and in bytes. */
const NEXT_PAGE = `${WITH_SCOPE} from (
    select *, sum(octet_length(value)) over (rows unbounded preceding) - octet_length(value) as earlier from (
      select * from run_secrets where (run_id, digest, name) > ($1, $2, $3) order by run_id, digest, name limit 2000
    ) as next
  ) as page, ${RUN} where earlier < 1000000 order by run_id, digest, name`;

const OLDEST_OPEN = 'pg_snapshot_xmin(pg_current_snapshot())::text';

/** The upper bound passes over restored rows, whose numbers are another database's. There is always one row. */
const ADDED_SINCE = `select ${OLDEST_OPEN}, added.* from (select) as one left join (
    ${WITH_SCOPE} from run_secrets, ${RUN}
    where added_in >= $1::text::int8 and added_in < pg_snapshot_xmax(pg_current_snapshot())::text::int8
  ) as added on true`;

export class KnownSecrets {
  readonly secrets = new SecretSet();
  /** The masked names that some payload has held, and the projects that those payloads are in. */
  readonly namesHeld = new Set<string>();
  readonly projects = new Set<string>();
  /** Rows of transactions before this one are all in `secrets`. */
  private seenBefore = '0';
  private loading: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    readonly names: MaskedNames,
    private readonly stopping: AbortSignal,
  ) {}

  /** Afterwards it has the secrets of every event that was committed before the call. */
  async catchUp(): Promise<this> {
    this.loading ??= this.load().catch((error: unknown) => {
      this.loading = undefined;
      throw error;
    });
    await this.loading;
    const rows = await this.database.query<[string, ...Row]>(ADDED_SINCE, [this.seenBefore]);
    for (const [oldestOpen, ...row] of rows) {
      if (row[0] !== null) this.add(row);
      this.seenBefore = oldestOpen;
    }
    return this;
  }

  /** As rows of the table. One that is not known yet may be in the search index. */
  rowsFor(secrets: readonly Secret[], scope: Scope): SecretRow[] {
    return secretRows(secrets, (value) => !this.secrets.has(value, scope));
  }

  private add([project, family, storedName, value]: [...Row, ...string[]]): void {
    const name = storedName && JSON.parse(storedName);
    // A server that had yet to hear of a change may have added it.
    if (name && !this.names.all.has(name)) return;
    this.namesHeld.add(name);
    this.projects.add(project);
    this.secrets.add(JSON.parse(value), { project, family });
  }

  private async load(): Promise<void> {
    const { database, names, stopping } = this;
    const read = (await database.db.select().from(maskedNames)).map(({ name }) => name);
    const unread = [...names.all].filter((name) => !read.includes(name)).map((name) => ({ name }));
    if (unread.length > 0) {
      await recordEarlierSecrets(database, names, stopping);
      await database.db.insert(maskedNames).values(unread).onConflictDoNothing();
    }
    const [[oldestOpen]] = (await database.query(`select ${OLDEST_OPEN}`)) as [[string]];
    for (let after = ['00000000-0000-0000-0000-000000000000', '', '']; ; ) {
      stopping.throwIfAborted();
      const page = await database.query<[...Row, runId: string, digest: string]>(NEXT_PAGE, after);
      const last = page.at(-1);
      if (!last) break;
      for (const row of page) this.add(row);
      after = [last[4], last[5], last[2]];
    }
    this.seenBefore = oldestOpen;
  }
}

const stores = new WeakMap<Database, { stopping: AbortSignal; masked?: ReadonlySet<string>; known?: KnownSecrets }>();

/** For the names that are masked now, or undefined if none is. Call its `catchUp` before relying on its secrets. */
export function knownSecrets({ database, tools }: Sources): KnownSecrets | undefined {
  const store = stores.get(database);
  if (!store) throw new Error('masking has not been started');
  if (store.masked !== tools.masked) {
    store.masked = tools.masked;
    const names = new MaskedNames(tools.masked);
    if (names.all.size === 0) store.known = undefined;
    else if (store.known?.names.key !== names.key) store.known = new KnownSecrets(database, names, store.stopping);
  }
  return store.known;
}

/** For the commit of these events. */
export function secretsOfEvents(
  sources: Sources,
  { id, project, head }: Pick<RunRow, 'id' | 'project' | 'head'>,
  events: readonly NewEvent[],
): SecretRow[] {
  const known = knownSecrets(sources);
  if (!known) return [];
  const envelopes = events.map(({ envelope }) => envelope);
  return known.rowsFor(namedSecretsIn(known.names, envelopes), { project, family: head?.parent?.root ?? id });
}

/** The masked names that no payload holds. */
export async function namesNeverHeld(sources: Sources): Promise<Set<string>> {
  const known = await knownSecrets(sources)?.catchUp();
  return new Set([...sources.tools.masked].filter((name) => !known?.namesHeld.has(name)));
}

/** A change to which names are masked goes on record, and `forgetMasked` drops whatever was made under the old ones. */
function adoptMaskedNames(
  { database, tools }: Sources,
  forgetMasked: (tx: Transaction) => Promise<unknown>,
): Promise<void> {
  return database.db.transaction(async (tx) => {
    // Every server comes here after a change, and only the first has anything to do.
    await tx.execute(sql`select pg_advisory_xact_lock(${ADVISORY_LOCKS.declarations})`);
    const last = await latestAction<{ fields: string[] }>(tx, eq(actions.action, 'masking.change'));
    const [before, fields] = [last?.detail.fields ?? [], [...tools.masked].sort()];
    if (JSON.stringify(before) === JSON.stringify(fields)) return;
    await forgetMasked(tx);
    if (before.some((name) => !fields.includes(name))) {
      const stored = fields.map((name) => JSON.stringify(name));
      await tx.delete(maskedNames).where(notInArray(maskedNames.name, fields));
      await tx.delete(runSecrets).where(notInArray(runSecrets.name, stored));
    }
    await recordAction(tx, MACHINE_ACTOR, { action: 'masking.change', detail: { fields } });
  });
}

/** Agents need not wait for the secrets to load. People do. */
export async function startMasking(kernel: Kernel, forgetMasked: (tx: Transaction) => Promise<unknown>): Promise<void> {
  const { database, ledger, tools, jobs } = kernel;
  stores.set(database, { stopping: jobs.stopping });
  ledger.beforeCommit((draft) => {
    draft.secrets = secretsOfEvents(kernel, draft, draft.events);
  });
  async function adopt(): Promise<void> {
    await adoptMaskedNames(kernel, forgetMasked);
    const known = knownSecrets(kernel);
    if (known) jobs.start('load secrets', () => known.catchUp());
  }
  tools.onChange(adopt);
  await adopt();
}
