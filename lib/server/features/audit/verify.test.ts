/** Each way of tampering, by someone who can write to the database or edit a bundle but has no signing key. */
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { beforeAll, describe, expect, test } from 'vitest';
import { withStore } from '@/test/inspect-store';
import { caseOf, inboxOf, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { chainOf } from '@/test/salvor-store';
import { runCli, startServer } from '@/test/server';
import { FEATURE_ENGINES, scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const forged = (envelope) => envelope.replace('240000', '240001');

describe.each(FEATURE_ENGINES)('verifying on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const resultOf = ({ code, stdout }) => ({ code, ...JSON.parse(stdout) });
  let runs, dir, key, hook, exported;

  async function verifyLines(lines, ...more) {
    const path = join(scratchDir(), 'bundle');
    writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    return resultOf(await runCli(['verify', path, '--json', '--public-key', key, ...more]));
  }

  beforeAll(async () => {
    hook = await addReceiver(server);
    runs = { changed: 0, cut: 0, deleted: 0, recomputed: 0, headless: 0, resolved: 0, garbled: 0 };
    for (const name of Object.keys(runs)) runs[name] = await park(server);
    await caseOf(server, runs.resolved.id, 3).confirm(paid(runs.resolved.input));
    await drydock('checkpoint');
    dir = scratchDir();
    key = join(dir, 'key.pem');
    await Promise.all([
      drydock('export', '--format', 'public-key', '--out', key),
      drydock('export', '--out', join(dir, 'bundle')),
    ]);
    exported = () =>
      readFileSync(join(dir, 'bundle'), 'utf8')
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line));
  });

  test('an untouched store and its bundle are intact, also after runs have grown', async () => {
    await park(server);
    const intact = { code: 0, verdict: 'intact', checkpoints: [expect.any(Number)] };
    expect(resultOf(await drydock('verify', '--json'))).toMatchObject({ ...intact, runs: 8, events: 33 });
    expect(await verifyLines(exported())).toMatchObject({ ...intact, runs: 7, events: 29, notes: [] });
  });

  test('a checkpoint reaches a webhook', async () => {
    const sent = () => hook.all.find(({ json }) => json.type === 'checkpoint.signed');
    await expect.poll(sent, { timeout: 10_000 }).toBeDefined();
    const { type, ...signed } = exported().find((line) => line.type === 'checkpoint');
    expect(new Webhook(hook.secret).verify(sent().body, sent().headers)).toMatchObject({ data: signed });
  });

  test.runIf(engine === 'postgres')('a bundle shows each kind of tampering, and where', async () => {
    const lines = exported();
    const at = (run) => lines.findIndex(({ id }) => id === run.id);
    const eventsOf = (run) => lines.slice(at(run) + 1, at(run) + 5);
    eventsOf(runs.changed)[3].envelope = forged(eventsOf(runs.changed)[3].envelope);
    Object.assign(lines[at(runs.cut)], { length: 3, head: eventsOf(runs.cut)[2].hash });
    lines.splice(at(runs.cut) + 4, 1);
    lines.splice(at(runs.deleted), 5);
    const envelopes = eventsOf(runs.recomputed).map(({ envelope }) => forged(envelope));
    const hashes = chainOf({ id: runs.recomputed.id, envelopes });
    for (const [seq, event] of eventsOf(runs.recomputed).entries())
      Object.assign(event, { envelope: envelopes[seq], hash: hashes[seq] });
    lines[at(runs.recomputed)].head = hashes[3];
    const action = lines.find(({ words }) => words);
    action.words = action.words.replace('the bank', 'a guess');

    const { code, findings } = await verifyLines(lines);
    expect(code).toBe(1);
    expect(findings).toHaveLength(6);
    expect(findings).toMatchObject(
      expect.arrayContaining([
        { action: JSON.parse(action.entry).position, problem: 'its written text was changed' },
        { runId: runs.changed.id, seq: 3, problem: 'the event does not match its hash' },
        { runId: runs.cut.id, seq: 3, problem: expect.stringContaining('missing') },
        { runId: runs.deleted.id, seq: 0, problem: expect.stringContaining('missing') },
        { runId: runs.recomputed.id, seq: 3, problem: expect.stringContaining('rewritten') },
        { problem: 'the bundle was changed after it was exported' },
      ]),
    );
    expect((await verifyLines(exported().slice(0, -1))).findings).toEqual([
      { problem: expect.stringContaining('cut short') },
    ]);
  });

  test.runIf(engine === 'postgres')(
    'another server imports the bundle with its hashes, and cannot sign in its name',
    async () => {
      const other = await startServer(engine);
      const there = (...args) => runCli(args, { DRYDOCK_URL: other.url, DRYDOCK_TOKEN: other.token });
      expect((await there('import', join(dir, 'bundle'))).stdout).toContain('7 runs added');
      await there('export', '--out', join(dir, 'copy'));
      await other.kill();
      const logs = (name) =>
        readFileSync(join(dir, name), 'utf8')
          .split('\n')
          .filter((line) => /^{"type":"(run|event)"/.test(line))
          .map((line) => ({ ...JSON.parse(line), signature: undefined }));
      expect(logs('copy')).toEqual(logs('bundle'));
      expect(await runCli(['verify', join(dir, 'copy'), '--public-key', key])).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('not signed by this key'),
      });
    },
  );

  test('the database shows each kind of tampering, and a later checkpoint hides none of it', async () => {
    await withStore(server, async ({ query }) => {
      await expect(query(`update events set envelope = ''`)).rejects.toThrow('append-only');
      for (const table of ['events', 'actions', 'resolutions'])
        await query(`alter table ${table} disable trigger user`);
      await query(`update events set envelope = replace(envelope, '240000', '240001') where run_id = any($1::uuid[])`, [
        [runs.changed.id, runs.recomputed.id],
      ]);
      await query(`update events set envelope = left(envelope, 150) where run_id = $1 and seq >= 2`, [runs.garbled.id]);
      await query('delete from events where run_id = $1 or run_id = $2 and seq = 3', [runs.deleted.id, runs.cut.id]);
      await query('delete from runs where id = any($1::uuid[])', [[runs.deleted.id, runs.headless.id]]);
      const envelopes = (
        await query('select envelope from events where run_id = $1 order by seq', [runs.recomputed.id])
      ).flat();
      const hashes = chainOf({ id: runs.recomputed.id, envelopes });
      await query('update events set hash = $2 where run_id = $1 and seq = 3', [runs.recomputed.id, hashes[3]]);
      await query('update runs set head_hash = $2 where id = $1', [runs.recomputed.id, hashes[3]]);
      await query(`update resolutions set evidence = 'a guess'`);
    });
    // Nobody has verified yet, and the write is already safe from being confirmed.
    expect(
      (await caseOf(server, runs.changed.id, 3).confirm(paid({ ...runs.changed.input, cents: 240001 }))).text,
    ).toContain('broken at seq 3');

    const places = ({ findings }) =>
      Object.fromEntries(findings.map(({ runId, seq, action }) => (runId ? [runId, seq] : ['action', action])));
    const expected = {
      [runs.resolved.id]: 3,
      [runs.changed.id]: 3,
      [runs.cut.id]: 3,
      [runs.deleted.id]: 0,
      [runs.headless.id]: 0,
      [runs.recomputed.id]: 3,
      [runs.garbled.id]: 2,
    };
    expect(places(resultOf(await drydock('verify', '--json')))).toEqual(expected);
    await drydock('checkpoint');
    await drydock('export', '--out', join(dir, 'later'));
    const later = readFileSync(join(dir, 'later'), 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const heads = later.filter(({ type }) => type === 'heads').map(({ text }) => text);
    expect(heads[1].split('\n')).toEqual(expect.arrayContaining(heads[0].split('\n')));
  });

  test('a broken run stays readable under a warning, and takes no resolution', async () => {
    for (const { id } of [runs.recomputed, runs.garbled, runs.cut]) {
      expect((await server.request('GET', `/api/runs/${id}/standing`)).json.broken).toBeDefined();
      expect((await server.request('GET', `/api/runs/${id}/steps?from=0`)).json.steps[0].title).toBe('Run started');
    }
    expect(await inboxOf(server, runs.garbled.id)).toEqual(['parked:3']);
    expect((await caseOf(server, runs.garbled.id, 3).view()).open).toBe(false);
    expect((await runs.recomputed.resolve(paid({ ...runs.recomputed.input, cents: 240001 }))).status).toBe(409);
  });

  test('an edited action is caught, even with the chain after it recomputed', async () => {
    await withStore(server, async ({ query }) => {
      let hash = '0'.repeat(64);
      for (const [position, original] of await query('select position, entry from actions order by 1')) {
        const entry = original.replace('"name":"On call"', '"name":"Nobody"');
        hash = sha256(`${hash}\n${entry}`);
        await query('update actions set entry = $2, hash = $3 where position = $1', [position, entry, hash]);
      }
    });
    expect((await drydock('verify')).stdout).toContain('the action log was rewritten');
  });
});
