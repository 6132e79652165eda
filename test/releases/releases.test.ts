/**
 * A store of every release still opens, on both engines. Each folder here holds a store that its release made and backed
 * up, and what was true of it. The rows are put back into that release's own schema, so it is today's server that takes
 * them through every later migration as it starts.
 *
 * To add a release, set its version in package.json, run `NEW_RELEASE=1 npx vitest run test/releases`, and commit the
 * new folder. Never change an earlier one. Their keys, tokens and passwords open nothing else.
 */
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { sql } from 'drizzle-orm';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sha256 } from '@/lib/json/hash';
import { checkBackup } from '@/lib/server/features/backup/backup-file';
import { loadTables } from '@/lib/server/features/backup/load-tables';
import { makeStore } from '@/lib/server/features/backup/new-store';
import { restoreAuditDir } from '@/lib/server/features/backup/restore-audit';
import { version } from '@/package.json';
import { expectStillWorks, LIVED_IN, liveIn, SOON } from '@/test/lived-in-store';
import { runCli, startServer } from '@/test/server';
import { createStore, ENGINES, scratchDir } from '@/test/store';

const MIGRATIONS = join(import.meta.dirname, '../../drizzle');
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

const migrations = () =>
  readJson(MIGRATIONS, 'meta/_journal.json').entries.map(({ tag, when }) => ({
    tag,
    when,
    sha256: sha256(readFileSync(join(MIGRATIONS, `${tag}.sql`), 'utf8')),
  }));

if (process.env.NEW_RELEASE) {
  test(`the store of ${version} is made`, async () => {
    const dir = join(import.meta.dirname, version);
    mkdirSync(dir);
    const server = await startServer('embedded', LIVED_IN);
    onTestFinished(server.kill);
    const facts = { migrations: migrations(), ...(await liveIn(server)) };
    expect((await runCli(['backup', join(dir, 'store.backup'), '--data', server.store.dataDir])).code).toBe(0);
    writeFileSync(join(dir, 'facts.json'), `${JSON.stringify(facts, null, 2)}\n`);
  });
}

const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));

test.skipIf(process.env.NEW_RELEASE)('this release has a store here', () => expect(RELEASES).toContain(version));

describe.each(RELEASES)('release %s', (release) => {
  const backup = join(import.meta.dirname, release, 'store.backup');
  const facts = readJson(import.meta.dirname, release, 'facts.json');

  test('its migrations are unchanged, and every later one is stamped later', () => {
    expect(migrations().slice(0, facts.migrations.length)).toEqual(facts.migrations);
    // Drizzle passes over a migration that is stamped before the last one applied.
    const stamps = migrations().map(({ when }) => when);
    expect(stamps).toEqual([...new Set(stamps)].sort((a, b) => a - b));
  });

  test.each(ENGINES)('its store opens on %s, and its work goes on', async (engine) => {
    const alerts = [];
    const hook = createServer((request, response) => void response.end(`${alerts.push(request.url)}`)).unref();
    await once(hook.listen(0, '127.0.0.1'), 'listening');
    const [store, auditDir, summary] = [await createStore(engine), scratchDir(), await checkBackup(backup)];
    await makeStore(store, async (tx) => {
      expect(await loadTables(tx, backup, summary)).toEqual([]);
      // The receiver that it knew is gone.
      await tx.execute(sql`update endpoints set url = ${`http://127.0.0.1:${hook.address().port}/hook`}`);
    });
    await restoreAuditDir(auditDir, backup, summary, {}, () => {});

    const server = await startServer(engine, { ...LIVED_IN, store, args: ['--audit-dir', auditDir] });
    onTestFinished(server.kill);
    await expectStillWorks(server, facts);
    await expect.poll(() => alerts, SOON).toContain('/hook');
    if (engine === 'postgres') return;
    // Another major version of Postgres cannot open that release's data folder, whatever it makes of the rows.
    expect(Number(readFileSync(join(store.dataDir, 'database/PG_VERSION'), 'utf8'))).toBe(summary.header.postgres);
  });
});
