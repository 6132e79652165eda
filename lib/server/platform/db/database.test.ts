import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createStore, ENGINES } from '@/test/store';
import type { Database } from './database';
import { openDatabase } from './open';

describe.each(ENGINES)('the database on %s', (engine) => {
  let database: Database;
  beforeAll(async () => {
    database = await openDatabase(await createStore(engine));
    await database.query('create table scratch (id int primary key, body text)');
  });
  afterAll(() => database.close());

  const add = (id, body = '') => database.query('insert into scratch values ($1, $2)', [id, body]);
  const idsFrom = async (id) =>
    (await database.query('select id from scratch where id between $1 and $1 + 99 order by id', [id])).flat();

  test('gives rows as arrays, with the same types', async () => {
    const rows = await database.query('select $1::text[], $2::float8, 1::int8, true, null', [['a"\\', 'é🚢'], 1.5]);
    expect([...rows]).toEqual([[['a"\\', 'é🚢'], 1.5, '1', true, null]]);
  });

  test('carries a 9 MB value there and back', async () => {
    const body = 'é🚢abc'.repeat(1_000_000);
    await add(1, body);
    expect((await database.query('select body from scratch where id = 1'))[0][0] === body).toBe(true);
  });

  test('gives each of many pipelined statements its own answer, when some fail', async () => {
    const results = await Promise.allSettled([100, 100, 101, 101, 101, 102].map((id) => add(id)));
    const codes = results.map((result) => (result.status === 'rejected' ? result.reason.code : 'ok'));
    expect(codes.sort()).toEqual(['23505', '23505', '23505', 'ok', 'ok', 'ok']);
    await expect(database.query('select nothing from scratch where id = $1', [1])).rejects.toMatchObject({
      code: '42703',
    });
    expect(await idsFrom(100)).toEqual([100, 101, 102]);
  });

  test('keeps other statements out of a transaction that rolls back', async () => {
    let outside;
    const failed = database.db.transaction(async (tx) => {
      await tx.execute(sql`insert into scratch values (200, '')`);
      outside = add(201).then(() => 'written');
      await tx.execute(sql`select 1 / 0`);
    });
    await expect(failed).rejects.toMatchObject({ cause: { code: '22012' } });
    expect(await outside).toBe('written');
    expect(await idsFrom(200)).toEqual([201]);
  });
});

test('several servers can migrate one Postgres at the same moment', async () => {
  const store = await createStore('postgres');
  const databases = await Promise.all([1, 2, 3, 4].map(() => openDatabase(store)));
  const [[applied, distinct]] = await databases[0].query(
    'select count(*), count(distinct hash) from drydock_migrations',
  );
  expect(applied).toBe(distinct);
  await Promise.all(databases.map((database) => database.close()));
});

test('a database that is set not to sync commits still syncs ours', async () => {
  const store = await createStore('postgres');
  const first = await openDatabase(store);
  await first.query(`alter database ${new URL(store.databaseUrl).pathname.slice(1)} set synchronous_commit = off`);
  const second = await openDatabase(store);
  expect((await second.query('show synchronous_commit')).flat()).toEqual(['on']);
  await Promise.all([first.close(), second.close()]);
});

test('a wrong DATABASE_URL is named, without its password', async () => {
  const databaseUrl = `${process.env.TEST_POSTGRES_URL.replace('@', ':secret@')}/absent`;
  await expect(openDatabase({ dataDir: '', databaseUrl })).rejects.toThrow(
    new Error('cannot use the database at DATABASE_URL: database "absent" does not exist'),
  );
});
