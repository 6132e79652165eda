/** Pauses, asking first and limits hold a write before it is sent, on every server. */
import { beforeAll, describe, expect, test } from 'vitest';
import { readActions } from '@/test/inspect-store';
import { caseOf, drive, paid, payment } from '@/test/payments';
import { runCli, startServer } from '@/test/server';
import { useServer } from '@/test/use-server';

const TRUSTED = 'trust_completion = true\nidentity = ["order"]\ndeclined = ["declined"]';
const tools = {
  'refund.toml': payment('refund', `${TRUSTED}\non_crash = "retry"`, ', ask_above = 100_000'),
  'payout.toml': payment('payout', TRUSTED, ', limit = { amount = 1000, per = "1h" }'),
};

describe('controls', () => {
  const server = useServer('postgres', { tools });
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const post = (path, tool, as = {}) => server.request('POST', `/api/${path}`, { body: { tool }, ...as });
  let other;
  beforeAll(async () => {
    other = await startServer('postgres', { store: server.store });
    return other.kill;
  });

  /** Asks for one write, and gives `sent` or the reason that it is held for. */
  async function ask(tool, order, cents, { on = server, ...how } = {}) {
    const run = await drive(on, { thread: false, ...how });
    const { status } = await run.begin(tool, { order, cents });
    if (status === 200) return { run, standing: 'sent' };
    await run.release();
    return { run, standing: (await caseOf(server, run.id, 1).view()).hold.reason };
  }
  const send = ({ run }, more = {}) =>
    caseOf(server, run.id, 1).confirm(undefined, { verdict: 'send', output: undefined, ...more });
  async function comeBack({ run }, order, cents) {
    const again = await drive(other, { id: run.id });
    const { status } = await again.begin('refund', { order, cents });
    await again.release();
    return status;
  }

  test('a pause on one server holds new writes on another, and two equal ones are not both let through unseen', async () => {
    expect((await drydock('pause', 'refnd')).stderr).toContain('nothing was paused');
    expect((await drydock('pause', 'refund')).code).toBe(0);
    const held = [
      await ask('refund', 'A', 1, { on: other }),
      await ask('refund', 'A', 1),
      await ask('refund', 'B', 100_001),
    ];
    expect(held.map(({ standing }) => standing)).toEqual(['paused', 'paused', 'ask_first']);
    expect((await drydock('unpause', 'refund')).stdout).toContain('Writes that the pause still holds: 2.');
    expect((await ask('refund', 'C', 100_000)).standing).toBe('sent');

    expect((await send(held[0])).status).toBe(200);
    expect((await caseOf(server, held[1].run.id, 1).view()).hold.resembles).toMatchObject({ runId: held[0].run.id });
    expect(await comeBack(held[0], 'A', 1)).toBe(200);
    expect((await readActions(server)).map(({ action }) => action)).toEqual(
      expect.arrayContaining(['tool.pause', 'tool.resume']),
    );
  });

  test('a pause stops a write that was let through before it, and the resending of one in doubt, but not a later release', async () => {
    const [released, stalled] = [await ask('refund', 'D', 200_000), await ask('refund', 'E', 1)];
    await stalled.run.release();
    await send(released);
    await post('pause', 'refund');
    expect([await comeBack(released, 'D', 200_000), await comeBack(stalled, 'E', 1)]).toEqual([409, 409]);
    expect((await caseOf(server, stalled.run.id, 1).view()).write.outcome).toBe('unknown');
    const during = await ask('refund', 'G', 1);
    await send(during);
    expect(await comeBack(during, 'G', 1)).toBe(200);
    await post('unpause', 'refund');
    expect(await comeBack(released, 'D', 200_000)).toBe(200);
  });

  test('someone who is limited to a project pauses only that, and cannot lift a wider pause', async () => {
    const team = { token: await server.createToken('operator', 'team', 'team') };
    const token = await server.createToken('agent', 'team', 'team');
    await post('pause', 'refund', team);
    expect([(await ask('refund', 'F', 1, { token })).standing, (await ask('refund', 'F', 1)).standing]).toEqual([
      'paused',
      'sent',
    ]);
    await post('pause', 'refund');
    expect((await post('unpause', 'refund', team)).status).toBe(403);
    await post('unpause', 'refund');
  });

  test('a limit that two servers race for is never passed, and a declined write frees its share', async () => {
    const asked = await Promise.all(
      Array.from({ length: 12 }, (_, nth) => ask('payout', `P${nth}`, 300, { on: nth % 2 ? other : server })),
    );
    const sent = asked.filter(({ standing }) => standing === 'sent');
    expect([sent.length, asked.filter(({ standing }) => standing === 'limit').length]).toEqual([3, 9]);
    await sent[0].run.fail('declined');
    await sent[1].run.complete(paid({ order: `P${asked.indexOf(sent[1])}`, cents: 300 }));
    expect([(await ask('payout', 'Q', 400)).standing, (await ask('payout', 'R', -1)).standing]).toEqual([
      'sent',
      'limit',
    ]);
    expect((await server.request('GET', '/api/write-tool?name=payout')).json).toMatchObject({
      limit: { amount: '$10.00', per: '1h' },
      waiting: 0,
      activity: {
        done: { count: 1, money: ['$3.00'] },
        declined: { count: 1 },
        unknown: { count: 2, money: ['$7.00'] },
      },
    });
  });
});
