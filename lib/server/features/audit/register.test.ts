import { createHash } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { caseOf, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('the register on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });
  const register = async (query = '') => (await server.request('GET', `/api/audit/register?${query}`)).json;
  const NOTES = ['a,"b"\nc', '=1+1', '退款'];
  let approved, second;

  async function settle(cents, more = {}) {
    const run = await park(server, { order: 'ORD-1', cents });
    await caseOf(server, run.id, 3).confirm(paid(run.input), more);
    return run;
  }

  beforeAll(async () => {
    second = await server.createUser('operator', 'Second');
    for (const evidence of NOTES) await settle(10, { evidence });
    await settle(600_000, { overrideReason: 'Nobody answers' });
    approved = await settle(700_000);
    await caseOf(server, approved.id, 3, second).confirm(paid(approved.input));
    await caseOf(server, (await settle(1)).id, 3).act('notes', { kind: 'correction', text: 'Wrong receipt' });
    await settle(999, { verdict: 'did_not_happen' });
    await server.request('POST', `/v1/runs/${(await park(server)).id}/abandon`, { body: {} });
  });

  test('totals what was confirmed, and keeps exceptions apart', async () => {
    const { items, ...figures } = await register();
    expect(figures).toMatchObject({
      count: 8,
      totals: [{ currency: 'USD', count: 6, text: '$13,000.31' }],
      exceptions: { override: 1, outcome_unknown: 1, corrected: 1, no_actor: 0 },
    });
    expect(items.find(({ runId }) => runId === approved.id)).toMatchObject({
      by: { role: 'admin' },
      approver: { name: 'Second', role: 'operator' },
      evidence: 'the bank',
      toolVersion: expect.stringMatching(/^[0-9a-f]{12}$/),
    });
    expect((await register('exception=override')).items).toMatchObject([{ reason: 'Nobody answers' }]);
    expect((await register('to=2020-01-01&zone=Asia/Tokyo')).period.end).toBe(Date.parse('2020-01-01T15:00:00Z'));
    expect((await register('from=2020-01-02&to=2020-01-01')).error.message).toContain('before its start');
  });

  test('a frozen population does not grow, and its sample can be worked out by hand', async () => {
    const { id } = (await server.request('POST', '/api/audit/populations', { body: {} })).json;
    const before = await register(`population=${id}`);
    await settle(5);
    expect(await register(`population=${id}`)).toEqual(before);

    const rank = ({ runId, seq }) => createHash('sha256').update(`walnut\n${runId}/${seq}`).digest('hex');
    const ranked = before.items.toSorted((a, b) => rank(a).localeCompare(rank(b)));
    const expected = ranked.filter(({ money }, nth) => nth < 3 || Number(money.amount) > 6000);
    expect((await register(`population=${id}&seed=walnut&size=3&above=6000`)).items).toMatchObject(expected);
  });

  test('in CSV each note is one cell, none is a formula, and the export is on record', async () => {
    const { text } = await server.request('GET', '/api/audit/register.csv', second);
    for (const cell of ['"a,""b""\nc"', `"'=1+1"`, '"退款"', '7000']) expect(text).toContain(`,${cell},`);
    const { actions } = (await server.request('GET', '/api/audit/actions?q=second+export')).json;
    expect(actions).toMatchObject([{ action: 'export.register', actor: { name: 'Second', role: 'operator' } }]);
  });

  test('a report shows recorded text as text, and support may read neither it nor the register', async () => {
    const run = await park(server, { order: 'ORD-<script>', cents: 1 });
    const { text } = await server.request('GET', `/api/runs/${run.id}/report`);
    expect(text).toContain('ORD-&lt;script&gt;');
    expect(text).not.toContain('<script>');
    const support = { token: await server.createToken('support') };
    for (const path of ['/api/audit/register', '/api/audit/bundle', `/api/runs/${run.id}/report`]) {
      expect((await server.request('GET', path, support)).status).toBe(403);
    }
  });
});
