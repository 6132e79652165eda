import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { noteCommit } from '@/lib/server/platform/db/bulk-pages';
import { openDatabase } from '@/lib/server/platform/db/open';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import { runCli, startServer } from '@/test/server';
import { createStore, scratchDir, THOROUGH } from '@/test/store';
import { upkeep } from './upkeep';

async function serverOnWatchedDisk(store?) {
  const disk = scratchDir();
  const env = { DISK_DIR: disk, NODE_OPTIONS: `--require "${join(PACKAGE_ROOT, 'test', 'faulty-disk.cjs')}"` };
  const server = await startServer('embedded', { env, store });
  onTestFinished(server.kill);
  const trace = () => readFileSync(join(disk, 'trace'), 'utf8').split('\n');
  const names = async () => (await server.request('GET', '/api/tokens')).json.map(({ name }) => name);
  return { server, disk, trace, names };
}

describe('a server on the embedded engine', () => {
  test('syncs the log before it answers each commit', async () => {
    const { server, trace } = await serverOnWatchedDisk();
    const logSyncs = () => trace().filter((line) => /^fsync .*pg_wal\/\w{24}$/.test(line)).length;
    for (let commit = 0; commit < 20; commit++) {
      const before = logSyncs();
      await server.createToken('agent');
      expect(logSyncs()).toBeGreaterThan(before);
    }
  });

  test.runIf(THOROUGH)(
    'syncs a new store before naming it, and starts again after an interrupted first start',
    async () => {
      const store = await createStore('embedded');
      const draft = join(store.dataDir, 'database.new');
      mkdirSync(draft, { recursive: true });
      writeFileSync(join(draft, 'PG_VERSION'), 'half written');

      const lines = (await serverOnWatchedDisk(store)).trace();
      const renamed = lines.indexOf(`rename ${join(store.dataDir, 'database')}`);
      const template = readdirSync(join(store.dataDir, 'database', 'base', '1')).map((name) => join('base', '1', name));
      const synced = new Set(lines.slice(0, renamed));
      expect(
        ['', 'PG_VERSION', 'global/pg_control', ...template].filter(
          (name) => !synced.has(`fsync ${join(draft, name)}`),
        ),
      ).toEqual([]);
      expect(lines[renamed + 1]).toBe(`fsync ${store.dataDir}`);
    },
  );

  test.runIf(THOROUGH).each([
    ['fsyncSync', 'EIO', 'fsync failed'],
    ['writeSync', 'ENOSPC', 'PANIC'],
  ])('exits without acknowledging when %s fails with %s', async (call, code, cause) => {
    const { server, disk, names } = await serverOnWatchedDisk();
    await server.createToken('agent', 'before');
    const closed = once(server.process, 'close');
    writeFileSync(join(disk, call), code);
    const answer = await server
      .request('POST', '/api/tokens', { body: { role: 'agent', name: 'during' } })
      .catch(() => undefined);
    expect(answer?.status).not.toBe(201);
    expect((await closed)[0]).toBe(1);
    expect(server.output).toContain(`the embedded database stopped: ${cause}`);

    rmSync(join(disk, call));
    await server.restart();
    expect(await names()).toContain('before');
  });

  test('refuses a second process on its folder, and carries on', async () => {
    const { server } = await serverOnWatchedDisk();
    const second = await runCli(['serve', '--port', '0', '--data', server.store.dataDir]);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('in use by another Drydock process') });
    expect(await server.createToken('agent')).toMatch(/^dd_/);
    expect(statSync(join(server.store.dataDir, 'server.json')).mode & 0o077).toBe(0);
  });

  test('keeps every acknowledged commit across kill -9 under load, and its old lock never bars it', async () => {
    const { server, names } = await serverOnWatchedDisk();
    const acknowledged: string[] = [];
    for (let round = 1; round <= 3; round++) {
      const writers = Array.from({ length: 4 }, async () => {
        for (;;) {
          const name = crypto.randomUUID();
          if (await server.createToken('agent', name)) acknowledged.push(name);
          if (acknowledged.length === round * 40) server.process.kill('SIGKILL');
        }
      });
      await Promise.allSettled(writers);
      await server.restart();
    }
    expect(acknowledged.length).toBeGreaterThanOrEqual(120);
    expect(await names()).toEqual(expect.arrayContaining(acknowledged));
  });
});

describe.runIf(THOROUGH)('the embedded engine', () => {
  async function open() {
    const database = await openDatabase(await createStore('embedded'));
    onTestFinished(() => database.close());
    return { database, one: async (text) => (await database.query(text))[0]?.[0] };
  }

  test('is checkpointed once its log has grown, and not before', async () => {
    const { database, one } = await open();
    const redo = () => one('select redo_lsn::text from pg_control_checkpoint()');
    const first = await redo();
    await upkeep(database);
    expect(await redo()).toBe(first);
    await one("select pg_logical_emit_message(true, 'test', repeat('x', 1000000)) from generate_series(1, 40)");
    await upkeep(database);
    expect(await redo()).not.toBe(first);
  });

  test('has a much-changed table vacuumed and analysed', async () => {
    const { database, one } = await open();
    await one('create table churn as select n from generate_series(1, 5000) n');
    await one('delete from churn where n > 1000');
    await one('select pg_stat_force_next_flush()');
    const size = async () => Number(await one("select pg_relation_size('churn')"));
    const before = await size();
    await upkeep(database);
    expect(await size()).toBeLessThan(before / 2);
    expect(await one("select count(*) from pg_stats where tablename = 'churn'")).toBe('1');
  });

  test('puts off a large table’s vacuum while agents write, until most of it is dead', async () => {
    const { database, one } = await open();
    await one(
      `create table large as select n, md5(n::text) || repeat('x', 400) as name from generate_series(1, 20000) n`,
    );
    await one('create index on large (name)');
    async function vacuumsAfterKeeping(rows) {
      await one(`delete from large where n > ${rows}`);
      await one('select pg_stat_force_next_flush()');
      noteCommit();
      await upkeep(database);
      return one(`select vacuum_count::int from pg_stat_user_tables where relname = 'large'`);
    }
    expect([await vacuumsAfterKeeping(13_000), await vacuumsAfterKeeping(5000)]).toEqual([0, 1]);
  });

  test('leaves the event loop free during a slow query', async () => {
    const { one } = await open();
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    await one('select count(*) from generate_series(1, 2000000)');
    clearInterval(timer);
    expect(turns).toBeGreaterThan(10);
  });
});
