/** Postgres as it is hosted: behind a pooler, and shared with other applications. */
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { appliedMigrations, readMigrations } from '@/lib/server/platform/db/migrate';
import { openDatabase } from '@/lib/server/platform/db/open';
import { caseOf, PAYMENT_TOOLS, paid, park } from './payments';
import { startPgBouncer } from './pgbouncer';
import { atPort, createDatabase } from './postgres';
import { addReceiver } from './receiver';
import { runCli, startServer } from './server';
import { scratchDir } from './store';

const ALL = readMigrations().map(({ folderMillis }) => folderMillis);
const IN_FIRST_RELEASE = 9;

/** A database that another Drizzle application uses, with a migration that is newer than any of ours. */
async function sharedDatabase() {
  const url = await createDatabase();
  const admin = postgres(url, { max: 1, onnotice: false });
  onTestFinished(() => admin.end());
  await admin.unsafe(`
    create schema drizzle;
    create table drizzle.__drizzle_migrations (id serial primary key, hash text not null, created_at bigint)`);
  const addTheirs = () => admin`insert into drizzle.__drizzle_migrations (hash, created_at) values ('theirs', 9e12)`;
  return { url, admin, addTheirs };
}

async function open(databaseUrl: string, databaseListenUrl?: string) {
  const database = await openDatabase({ dataDir: '', databaseUrl, databaseListenUrl });
  onTestFinished(database.close);
  return database;
}

describe('a shared database', () => {
  test('a store of 0.1.0 is upgraded in place, whatever else is in Drizzle’s record', async () => {
    const { url, admin, addTheirs } = await sharedDatabase();
    const db = drizzle(admin);
    // Drizzle's own migrator, as 0.1.0 ran it.
    await db.dialect.migrate(readMigrations().slice(0, IN_FIRST_RELEASE), db.session, {});
    await admin`insert into secrets values ('kept', 'from 0.1.0')`;
    await addTheirs();
    await open(url);
    const again = await open(url);
    expect(await appliedMigrations(again.db)).toEqual(ALL);
    expect((await again.query('select * from secrets')).flat()).toEqual(['kept', 'from 0.1.0']);
    expect(await admin`select from drizzle.__drizzle_migrations`).toHaveLength(IN_FIRST_RELEASE + 1);
  });

  test('each schema holds a store of its own, which hears only its own servers', async () => {
    const { url, admin, addTheirs } = await sharedDatabase();
    await addTheirs();
    await admin.unsafe('create schema "Team A"; create schema later');
    const [first, second] = [await open(url), await open(`${url}?search_path="Team A"`)];
    expect(await appliedMigrations(first.db)).toEqual(ALL);
    const reachingOut = await admin`
      select conname from pg_constraint join pg_class on pg_class.oid = confrelid where relnamespace <> connamespace`;
    expect([...reachingOut]).toEqual([]);

    const heard = [];
    await second.listen('news', (text) => heard.push(text));
    await admin`select pg_notify(${first.channel('news')}, 'theirs')`;
    await admin`select pg_notify(${second.channel('news')}, 'ours')`;
    await expect.poll(() => heard).toEqual(['ours']);

    await expect(open(`${url}?search_path=later,public`)).rejects.toThrow('a store further along it, in "public"');
    await expect(open(`${url}?search_path=absent`)).rejects.toThrow('search path (absent) has no schema that exists');
  });

  test('another application’s table of the same name is left alone, and the way out is named', async () => {
    const { url, admin } = await sharedDatabase();
    await admin`create table users (id int)`;
    await expect(open(url)).rejects.toThrow(/"users" already exists.*a schema of its own/);
    expect(await admin`select from pg_tables where schemaname = 'public'`).toHaveLength(1);
  });

  test('a Postgres that is too old is refused by its version', async () => {
    const { url, admin } = await sharedDatabase();
    await admin`create function current_setting(text) returns text language sql as $$ select '130021' $$`;
    await expect(open(`${url}?search_path=public,pg_catalog`)).rejects.toThrow(
      'it is Postgres 13, and Drydock needs 14 or later',
    );
  });
});

describe.each(['transaction', 'session'] as const)('behind PgBouncer in %s mode', (mode) => {
  const [user, restorer] = [`drydock_${mode}`, `restorer_${mode}`];
  let pooler;
  beforeAll(async () => {
    pooler = await startPgBouncer(mode, [user, restorer]);
  });
  afterAll(() => pooler?.stop());

  test('two servers with one schema and no other rights settle a write once, and back it up', async () => {
    const { url, admin, addTheirs } = await sharedDatabase();
    await addTheirs();
    await admin`create table users (theirs int)`;
    // By default, the schema with a user's own name is first on their search path.
    for (const name of [user, restorer]) await admin.unsafe(`create user ${name}; create schema authorization ${name}`);
    const storeOf = (username) => ({
      dataDir: join(scratchDir(), 'data'),
      databaseUrl: Object.assign(new URL(atPort(url, pooler.port)), { username }).href,
    });
    const store = storeOf(user);
    const servers = await Promise.all([1, 2].map(() => startServer('postgres', { store, tools: PAYMENT_TOOLS })));
    for (const server of servers) onTestFinished(server.kill);

    const receiver = await addReceiver(servers[1]);
    const runs = await Promise.all([1, 2, 3, 4].map((n) => park(servers[n % 2], { order: `ORD-${n}`, cents: 100 })));
    for (const { id, input } of runs) {
      const racing = await Promise.all(
        servers.map((one, n) => caseOf(one, id, 3).confirm(paid(input, `re_${id}${n}`))),
      );
      expect(racing.map(({ status }) => status).sort()).toEqual([200, 409]);
    }
    await expect.poll(() => receiver.typesAbout(runs[0].id)).toEqual(['run.parked', 'run.resolved']);

    const backup = join(scratchDir(), 'backup');
    const on = ({ dataDir, databaseUrl }, ...args) =>
      runCli([...args, '--data', dataDir], { DATABASE_URL: databaseUrl });
    expect(await on(store, 'backup', backup)).toMatchObject({ code: 0 });
    expect(await on(storeOf(restorer), 'restore', backup)).toMatchObject({ code: 0 });
    expect(await admin`select from ${admin(restorer)}.resolutions`).toHaveLength(4);
    for (const { output } of servers) expect(output).not.toContain('"level":"error"');
  });

  test('a quiet transaction is still limited, and nothing is left in the pooler’s sessions', async () => {
    const direct = await createDatabase(process.env.TEST_TEMPLATE_URL);
    const pooled = atPort(direct, pooler.port);
    const { db, query, cannotListen } = await open(pooled);
    const limit = "select current_setting('idle_in_transaction_session_timeout') as limit";
    expect([...(await db.transaction((tx) => tx.execute(limit)))]).toEqual([{ limit: '10s' }]);
    expect((await query(`${limit}, count(*) from pg_prepared_statements where $1`, [true])).flat()).toEqual(['0', '0']);
    expect(cannotListen).toBe(true);

    const hearing = await (mode === 'session' ? open(`${pooled}?prepare=true`, pooled) : open(pooled, direct));
    const heard = [];
    await hearing.listen('news', (text) => heard.push(text));
    await hearing.query('select pg_notify($1, $2)', ['news', 'hello']);
    await expect.poll(() => heard).toEqual(['hello']);
  });

  test.runIf(mode === 'transaction')('a setting that cannot pass the pooler is refused, with the way out', async () => {
    const { url, admin } = await sharedDatabase();
    await admin`alter database ${admin(new URL(url).pathname.slice(1))} set synchronous_commit = off`;
    const pooled = atPort(url, pooler.port);
    await expect(open(pooled)).rejects.toThrow('SET synchronous_commit = on');
    await expect(open(`${pooled}?search_path=other`)).rejects.toThrow(/search_path.*ALTER ROLE/);
  });
});
