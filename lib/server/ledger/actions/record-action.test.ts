import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseJson } from '@/lib/json/parse';
import type { Database } from '@/lib/server/platform/db/database';
import { openDatabase } from '@/lib/server/platform/db/open';
import { createStore, FEATURE_ENGINES } from '@/test/store';
import { MACHINE_ACTOR } from './actors';
import { recordAction } from './record-action';

describe.each(FEATURE_ENGINES)('the audit log on %s', (engine) => {
  let database: Database;
  beforeAll(async () => {
    database = await openDatabase(await createStore(engine));
  });
  afterAll(() => database.close());

  test('is one gapless chain when writers race and some roll back', async () => {
    const detail = { amount: parseJson('9007199254740993'), note: '\u0000\ud800' };
    await Promise.allSettled(
      Array.from({ length: 30 }, (_, index) =>
        database.db.transaction(async (tx) => {
          await recordAction(tx, MACHINE_ACTOR, { action: 'run.resolve', detail });
          if (index % 3 === 0) tx.rollback();
        }),
      ),
    );
    const rows = await database.query<[number, string, string]>('select position, entry, hash from actions order by 1');
    expect(rows.map(([position]) => position)).toEqual(Array.from({ length: 20 }, (_, index) => index + 1));
    let previous = '0'.repeat(64);
    for (const [, entry, hash] of rows) {
      expect(entry).toContain('"detail":{"amount":9007199254740993,"note":"\\u0000\\ud800"}');
      expect(hash).toBe(createHash('sha256').update(`${previous}\n${entry}`).digest('hex'));
      previous = hash;
    }
  });

  test.each(["update actions set action = 'x'", 'delete from actions', 'truncate actions'])(
    'refuses %s',
    async (text) => {
      await expect(database.query(text)).rejects.toThrow('append-only');
    },
  );
});
