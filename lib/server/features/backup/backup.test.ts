import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import postgres from 'postgres';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '@/lib/server/platform/db/open';
import { expectStillWorks, LIVED_IN, liveIn, SOON, verification } from '@/test/lived-in-store';
import { drive } from '@/test/payments';
import { ADMIN_TOKEN, runCli, startServer } from '@/test/server';
import { createStore, ENGINES, FEATURE_ENGINES, scratchDir, THOROUGH } from '@/test/store';
import { checkBackup, packBackup, readBackup } from './backup-file';

const on = (store, ...args) => runCli([...args, '--data', store.dataDir], { DATABASE_URL: store.databaseUrl });
const newFile = () => join(scratchDir(), 'store.backup');
const done = { code: 0, stderr: '' };
const refused = (words) => ({ code: 1, stderr: expect.stringContaining(words) });

async function serve(store) {
  const server = await startServer(store.databaseUrl ? 'postgres' : 'embedded', { ...LIVED_IN, store });
  onTestFinished(server.kill);
  return server;
}

/** Every row of every table, and all that guards or indexes them, read without the backup's own code. */
async function everything(store) {
  const { query, close } = await openDatabase(store);
  const list = async (text) => (await query(text)).flat().sort();
  await query("set timezone = 'UTC'");
  const tables = {};
  for (const name of await list(
    `select schemaname || '.' || tablename from pg_tables where schemaname !~ '^(pg_|inf)'`,
  )) {
    tables[name] = await list(`select whole::text from ${name} as whole`);
  }
  const rules = await list(`select indexdef from pg_indexes where schemaname = 'public'
    union all select tgname || tgenabled::text from pg_trigger where not tgisinternal
    union all select pg_get_constraintdef(oid) from pg_constraint where contype = 'f'`);
  const uncarried = await list(
    `select relname from pg_class where relnamespace = 'public'::regnamespace and relkind not in ('r', 'i')`,
  );
  await close();
  return { tables, rules, uncarried };
}

describe.runIf(THOROUGH)('a lived-in store', () => {
  const backup = newFile();
  let facts;
  let source;
  beforeAll(async () => {
    const server = await startServer('embedded', LIVED_IN);
    facts = await liveIn(server).finally(server.stop);
    source = server.store;
    const { query, close } = await openDatabase(source);
    // Only a damaged run, a very long one, a masked field and a provider would fill these.
    await query(`insert into broken_runs values (gen_random_uuid(), 1, 'gone', 0.1::float8 + 0.2)`);
    await query(`insert into run_secrets values (gen_random_uuid(), 'd', '', '"x"', false)`);
    await query(`insert into masked_names values ('email')`);
    const place = `'${facts.runs.resolved}', 3`;
    await query(`insert into lookups (run_id, seq, tool, project, since) values (${place}, 'pay_large', 'default', 1)`);
    await query(
      `insert into provider_answers (id, run_id, seq, at, finding, why) values (gen_random_uuid(), ${place}, 1, 'pending', '')`,
    );
    await query(`insert into outages select gen_random_uuid(), id, 'default', 'pay', 'person', 5, 1, 1 from endpoints`);
    await close();
    expect(await on(source, 'backup', backup)).toMatchObject(done);
  });

  /** A backup that is whole, and says something else. */
  async function rewritten(change) {
    const path = newFile();
    async function* entries() {
      for await (const entry of readBackup(backup)) if (!('sha256' in entry)) yield* [change(entry) ?? entry].flat();
    }
    writeFileSync(path, Buffer.concat(await packBackup(entries()).toArray()));
    return path;
  }

  test('moves to Postgres and back with every row but its sessions, and works on both', async () => {
    let [from, file] = [source, backup];
    for (const engine of ['postgres', 'embedded']) {
      const to = await createStore(engine);
      expect(await on(to, 'restore', file, '--keep-tokens')).toMatchObject(done);
      const [before, after] = await Promise.all([everything(from), everything(to)]);
      // A new table needs rows in `liveIn`, and a sequence or a partitioned table needs the backup to learn of it.
      const dropped = { 'public.sessions': [], 'public.secrets': [] };
      const empty = Object.keys(before.tables).filter((name) => before.tables[name].length === 0 && !dropped[name]);
      expect([empty, before.uncarried]).toEqual([[], []]);
      Object.assign(before.tables, dropped);
      const added = after.tables['public.actions'].filter((row) => !before.tables['public.actions'].includes(row));
      expect(added).toEqual([expect.stringContaining('store.restore')]);
      before.tables['public.actions'] = [...before.tables['public.actions'], ...added].sort();
      expect(after).toEqual(before);
      if (engine === 'postgres') {
        [from, file] = [to, newFile()];
        expect(await on(to, 'backup', file)).toMatchObject(done);
      } else for (const store of [from, to]) await expectStillWorks(await serve(store), facts);
    }
  }, 120_000);

  test('only its owner can read a backup or a restored key, and a backup replaces no file', async () => {
    const to = await createStore('postgres');
    await on(to, 'restore', backup);
    const auditDir = join(to.dataDir, readdirSync(to.dataDir)[0]);
    for (const path of [backup, auditDir, join(auditDir, 'signing-key.pem')])
      expect(statSync(path).mode & 0o077).toBe(0);
    expect(await on(source, 'backup', backup)).toMatchObject({ code: 2, stderr: expect.stringContaining('exists') });
    const nowhere = await createStore('embedded');
    expect(await on(nowhere, 'backup', newFile())).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no store'),
    });
    expect(existsSync(nowhere.dataDir)).toBe(false);
  });

  test('a restore stops the agents unless told not to, and takes an older schema through later migrations', async () => {
    const to = await createStore('postgres');
    const release = join(import.meta.dirname, '../../../../test/releases/0.1.0');
    const older = join(release, 'store.backup');
    const { tokens } = JSON.parse(readFileSync(join(release, 'facts.json'), 'utf8'));
    expect((await on(to, 'restore', older)).stdout).toContain('tokens revoked: 1.');
    // The alert receiver that this store knew is gone, and its port may be someone else's.
    const { query, close } = await openDatabase(to);
    await query('truncate endpoints cascade').finally(close);
    const server = await serve(to);
    const status = async (token) => (await server.request('GET', '/v1/runs', { token })).status;
    expect([await status(tokens.agent), await status(tokens.auditor)]).toEqual([401, 200]);
    const { actions } = (await server.request('GET', '/api/audit/actions?q=store.')).json;
    expect(actions.map(({ action }) => action)).toEqual(['store.restore', 'store.backup']);
    expect(await on(to, 'restore', backup)).toMatchObject(refused('never overwrites'));
    expect(await on(source, 'restore', backup)).toMatchObject(refused('never overwrites'));
  });

  test('a backup that is cut, changed or something else is refused', async () => {
    const whole = readFileSync(backup);
    const text = gunzipSync(whole).toString();
    const flipped = Buffer.from(whole);
    flipped[whole.length >> 1] ^= 1;
    const cuts = Array.from({ length: 20 }, (_, nth) => whole.subarray(0, Math.floor(((whole.length - 1) * nth) / 19)));
    const edits = [text.replace('240000', '240001'), text.replace(/.*\n$/, ''), text + text, '{}\n', ''].map((edit) =>
      gzipSync(edit),
    );
    const path = newFile();
    for (const bytes of [flipped, ...edits, text, ...cuts]) {
      writeFileSync(path, bytes);
      await expect(checkBackup(path)).rejects.toThrow(/damaged or cut short|is not a backup/);
    }
    const to = await createStore('embedded');
    expect(await on(to, 'restore', path)).toMatchObject(refused('cut short'));
    expect(existsSync(to.dataDir)).toBe(false);
    const escaping = await rewritten((entry) => entry.file && { ...entry, file: 'checkpoints/../../key' });
    expect(await on(to, 'restore', escaping)).toMatchObject(refused('does not belong'));
    const newer = await rewritten(
      (entry) => entry.format && { ...entry, release: '9.0.0', migrations: [...entry.migrations, 9e12] },
    );
    expect(await on(to, 'restore', newer)).toMatchObject(refused('Drydock 9.0.0 or later'));
  });

  test.each(ENGINES)('a restore that fails at its last table leaves nothing on %s', async (engine) => {
    const to = await createStore(engine);
    const short = await rewritten((entry) => entry.rows && { rows: { ...entry.rows, wakeups: 99 } });
    expect(await on(to, 'restore', short)).toMatchObject(refused('all of the table wakeups'));
    if (engine === 'embedded') return expect(readdirSync(to.dataDir)).toEqual(['lock']);
    const sql = postgres(to.databaseUrl);
    onTestFinished(() => sql.end());
    expect(await sql`select from pg_tables where schemaname in ('public', 'drizzle')`).toHaveLength(0);
    expect(existsSync(to.dataDir)).toBe(false);
    expect(await on(to, 'restore', backup, '--audit-dir', join(source.dataDir, 'audit'))).toMatchObject(
      refused('not empty'),
    );
  });
});

test.each(FEATURE_ENGINES)(
  'a backup of %s while agents append is of one moment, and an admin is not given the key',
  async (engine) => {
    const server = await serve(await createStore(engine));
    const runs = await Promise.all([1, 2, 3, 4].map(() => drive(server, { thread: false })));
    // Wider than a page.
    await runs[0].call('balance', { text: 'é"\\'.repeat(400_000) }, {});
    await server.request('POST', '/api/audit/checkpoints');
    let [calls, working] = [0, true];
    const agents = runs.map(async (run) => {
      for (; working; calls++) expect(await run.call('balance', {}, {})).toMatchObject({ settled: false });
    });
    await expect.poll(() => calls, SOON).toBeGreaterThan(50);
    const [file, before] = [newFile(), calls];
    const taken = await runCli(['backup', file], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: ADMIN_TOKEN });
    working = false;
    await Promise.all(agents);
    expect(taken).toMatchObject(done);
    expect(calls).toBeGreaterThan(before + runs.length);
    expect(gunzipSync(readFileSync(file)).includes('PRIVATE KEY')).toBe(false);
    expect(existsSync(join(server.store.dataDir, 'database.copy'))).toBe(false);

    const to = await createStore('postgres');
    const key = join(
      server.store.dataDir,
      readdirSync(server.store.dataDir).find((name) => /^audit/.test(name)),
      'signing-key.pem',
    );
    expect(await on(to, 'restore', file)).toMatchObject(refused('--signing-key'));
    expect(await on(to, 'restore', file, '--signing-key', import.meta.filename)).toMatchObject(
      refused('not the private key'),
    );
    const choice = engine === 'embedded' ? ['--signing-key', key] : ['--new-key'];
    expect(await on(to, 'restore', file, ...choice)).toMatchObject(done);
    // Verification compares each run's row with its events, which are in different tables.
    const result = await verification(await serve(to));
    expect([result.verdict, result.checkpoints.length]).toEqual(['intact', engine === 'embedded' ? 1 : 0]);
    expect(result.events).toBeGreaterThan(2 * before);
  },
);

test('one backup is taken at a time, and a reader that leaves frees the next', async () => {
  const server = await serve(await createStore('postgres'));
  const sql = postgres(server.store.databaseUrl);
  onTestFinished(() => sql.end());
  const begin = (signal?) =>
    fetch(`${server.url}/api/backup`, { method: 'POST', headers: { authorization: `Bearer ${ADMIN_TOKEN}` }, signal });
  await sql.begin(async (holder) => {
    await holder`lock table users`;
    const leaving = new AbortController();
    const first = begin(leaving.signal).catch(() => {});
    await expect
      .poll(
        async () => (await sql`select from pg_locks where not granted and relation = 'users'::regclass`).length,
        SOON,
      )
      .toBe(1);
    expect((await server.request('POST', '/api/backup')).json.error.message).toContain('Another backup');
    leaving.abort();
    await first;
  });
  await expect.poll(async () => (await server.request('POST', '/api/backup')).status, SOON).toBe(200);
});
