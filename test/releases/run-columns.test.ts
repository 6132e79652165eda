import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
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

test('an older store’s notes and counts become columns, and its events stay append-only', async () => {
  const db = new PGlite();
  onTestFinished(() => db.close());
  const folder = new URL('../../drizzle/', import.meta.url);
  const names = readdirSync(folder).sort();
  const migrate = (name) => db.exec(readFileSync(new URL(name, folder), 'utf8'));
  const own = '0013_step_columns.sql';
  for (const name of names.slice(0, names.indexOf(own))) await migrate(name);
  const id = randomUUID();
  const notes = [
    '{"call":"write","sdk":{"callId":"x"},"branch":{"at":1}}',
    '{"closes":0,"outcome":"failed","by":"operator"}',
    '{"closes":0,"outcome":"failed","doubt":true}',
    '{"closes":0,"outcome":"failed","unsent":"refused"}',
    '{"call":"read", damaged',
  ];
  for (const [seq, note] of notes.entries()) {
    await db.query(
      `insert into events (run_id, seq, row, kind, note, hash, envelope) values ($1, $2, 0, '', $3, '', '')`,
      [id, seq, note],
    );
  }
  const counts = { writes: 3, copies: 2, failures: 1 };
  await db.query(
    `insert into runs (id, version, state, cause, length, head_hash, started_at, last_at, slot, record)
     values ($1, 1, '', '', 5, '', 0, 0, 0, $2)`,
    [id, JSON.stringify({ summary: { ...counts, branches: 1, firstBranch: 7 }, said: '\0"branches":' })],
  );

  await migrate(own);

  expect((await db.query('select * from events order by seq')).rows).toMatchObject([
    { call: 'write', closes: null, starts_path: true, note: notes[0].replace('branch', 'path') },
    { call: null, closes: 0, written_by: 'operator', failed: true, starts_path: false },
    { failed: false },
    { failed: false },
    { call: 'read' },
  ]);
  expect((await db.query('select * from runs')).rows).toMatchObject([
    {
      ...counts,
      record: JSON.stringify({ summary: { ...counts, laterPaths: 1, firstPathEnd: 7 }, said: '\0"branches":' }),
    },
  ]);
  await expect(db.exec('update events set failed = true')).rejects.toThrow('append-only');
});
