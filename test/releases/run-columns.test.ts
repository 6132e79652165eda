import { readFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { expect, onTestFinished, test } from 'vitest';

test('an older store’s runs get their names and erasures as columns', async () => {
  const db = new PGlite();
  onTestFinished(() => db.close());
  await db.exec('create table runs (id serial, head text, record text)');
  const names = ['plain', 'a "quoted" \\ name\\', 'nul \0 and half \ud800', '","name":"x'];
  const insert = (head, record) =>
    db.query('insert into runs (head, record) values ($1, $2)', [head, JSON.stringify(record)]);
  for (const name of names) await insert(JSON.stringify({ name, labels: { name: 'other' } }), { said: '"erasedAt":1' });
  await insert(null, { erasedAt: 5, attempt: { barren: 2 } });

  await db.exec(readFileSync(new URL('../../drizzle/0012_run_columns.sql', import.meta.url), 'utf8'));

  expect((await db.query('select name, erased, record from runs order by id')).rows).toMatchObject([
    ...names.map((name) => ({ name: JSON.stringify(name), erased: false })),
    { name: null, erased: true, record: '{"erasedAt":5,"attempt":{"triesWithoutProgress":2}}' },
  ]);
});
