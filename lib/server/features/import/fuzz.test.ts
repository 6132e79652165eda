/** Whatever is uploaded ends in a report or a refusal with a reason, on a server whose heap is capped. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '@/lib/domain/limits';
import { cases, changedBytes, changedValue, damage } from '@/lib/json/damage.fixture';
import { PAYMENT_TOOLS, paid } from '@/test/payments';
import { chainOf, salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const server = useServer('postgres', { tools: PAYMENT_TOOLS, env: { NODE_OPTIONS: '--max-old-space-size=256' } });
const input = { order: 'ORD-1', cents: 4200 };
const refund = () => salvorLog('thread').model('q1').write('pay', input, paid(input), { settled_by: 'operator' });
const store = (log, options?) => readFileSync(writeSalvorStore(join(scratchDir(), 'salvor.db'), [log], options));

/** The last line of the answer. */
async function upload(file, anchor?, what = file) {
  const sizes = `file=${Buffer.byteLength(file)}${anchor ? `&anchor=${Buffer.byteLength(anchor)}` : ''}`;
  const body = Buffer.concat([file, anchor ?? ''].map((part) => Buffer.from(part)));
  const { text } = await server.request('POST', `/api/import?${sizes}`, { body });
  const last = JSON.parse(text.trim().split('\n').at(-1));
  expect.soft(last.error?.code, `${what}`.slice(0, 2500)).not.toBe('internal');
  return last;
}

test('damaged events, which can be read if they were taken', async () => {
  for (const change of cases(damage, 100)) {
    const { id, envelopes } = refund();
    const file = change(envelopes.join('\n'));
    if (!(await upload(file)).result?.added) continue;
    for (const path of [`/api/runs/${id}/steps`, `/v1/runs/${id}`, '/api/runs', '/api/audit/register']) {
      expect.soft((await server.request('GET', path)).status, `${path} after ${file}`).toBeLessThan(500);
    }
  }
});

test('damaged stores', async () => {
  const sound = store(refund());
  for (const change of cases(changedBytes, 60)) await upload(change(sound), undefined, 'a store');
  for (const [seq, change] of cases(fc.tuple(fc.nat(4), changedValue), 20)) {
    const log = refund();
    log.envelopes[seq] = change(log.envelopes[seq]);
    await upload(store(log), undefined, log.envelopes[seq]);
  }
});

test('damaged bundles and anchors', async () => {
  const log = refund();
  const file = log.envelopes.join('\n');
  await upload(file);
  await server.request('POST', '/api/audit/checkpoints');
  const bundle = (await server.request('GET', `/api/audit/bundle?run=${log.id}`)).text.split('\n').slice(0, -1);
  const runs = [{ run: log.id, len: 5, hash: chainOf(log).at(-1) }];
  const anchor = JSON.stringify({ anchor: 'salvor.anchor.v1', chain: 'salvor.chain.v1', runs });
  expect((await upload(bundle.join('\n'), anchor)).result).toMatchObject({ unchanged: 1, failedCount: 0 });
  for (const [at, change] of cases(fc.tuple(fc.noBias(fc.nat(bundle.length - 1)), damage), 40)) {
    await upload(bundle.with(at, change(bundle[at])).join('\n'), undefined, change(bundle[at]));
    await upload(file, change(anchor), change(anchor));
  }
});

test.each([
  ['an id with a NUL in it', "update events set run_id = 'a' || char(0) || 'x'", 'not a UUID'],
  ['an id that is not UTF-8', "update events set run_id = cast(x'ff' as text)", 'not a UUID'],
  [
    'an id that is a number',
    'alter table events rename to old; create table events as select 7 as run_id, seq, envelope from old',
    'not a UUID',
  ],
  [
    'a view that never ends',
    'drop table events; create view events as with recursive n(seq) as (select 0 union all select seq + 1 from n) select 1 as run_id, seq, 1 as envelope from n',
    'not stored in a table',
  ],
  ['a huge event', `update events set envelope = hex(zeroblob(${LIMITS.importedEvent.bytes})) where seq = 1`, 'limit'],
])('a store with %s', async (_name, sql, words) => {
  expect(JSON.stringify(await upload(store(refund(), { schema: 1, sql }), undefined, sql))).toContain(words);
});

test('an event, a line or an anchor that is past its limit is named', async () => {
  const wide = refund().add('RunCompleted', { output: 'wide' });
  wide.envelopes[5] = wide.envelopes[5].replace('"wide"', `[${'{},'.repeat(4_000_000)}0]`);
  const header = JSON.stringify({ type: 'bundle', format: 'drydock.bundle.v1', complete: true, public_key: '' });
  for (const [file, words, anchor] of [
    [wide.envelopes.join('\n'), 'values'],
    [store(wide), 'values'],
    [`{"a":"${'.'.repeat(LIMITS.importedEvent.bytes + 1e6)}"}`, 'limit'],
    [`${header}\n${'.'.repeat(LIMITS.lineBytes + 1e6)}`, 'limit'],
    ['{}', 'limit', ' '.repeat(LIMITS.anchor.bytes + 1)],
  ]) {
    expect(JSON.stringify(await upload(file, anchor, words))).toContain(words);
  }
});
