/** Asking the provider about a write whose outcome is unknown. */
import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';
import { tablesHolding } from '@/test/inspect-store';
import { SOON, verification } from '@/test/lived-in-store';
import { caseOf, drive, paid, payment } from '@/test/payments';
import { PROVIDER_KEY, startProvider } from '@/test/provider';
import { addReceiver } from '@/test/receiver';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';

const provider = await startProvider();
const TRUSTED = 'trust_completion = true\non_repeat = "allow"';
const AT_ONCE = 'absent_after_seconds = 0';
const tools = {
  'ask.toml': `${payment('ask', TRUSTED)}mask = ["email"]${provider.lookup(AT_ONCE)}`,
  'patient.toml': payment('patient', TRUSTED) + provider.lookup(),
  'auto.toml': payment('auto', TRUSTED, ', approval_above = 1000') + provider.lookup(`${AT_ONCE}\nsettle = "found"`),
  'resent.toml': payment('resent', `${TRUSTED}\non_crash = "retry"`) + provider.lookup(AT_ONCE),
};

describe('lookups', () => {
  const server = useServer('embedded', { tools, env: { PROVIDER_KEY } });
  const { appOf, get } = harness(server);
  let hook;
  let orders = 0;
  beforeAll(async () => {
    hook = await addReceiver(server);
  });

  /** Leaves a write unknown, after `atProvider` has had its key. */
  async function unknown(tool, atProvider = (_key, _input) => {}, cents = 500) {
    const [run, input] = [await drive(server, { thread: false }), { order: `ORD-${++orders}`, cents }];
    const key = (await run.begin(tool, input)).json.idempotency_key;
    atProvider(key, input);
    await run.release();
    const { view, act, confirm } = caseOf(server, run.id, 1);
    async function answer(finding = expect.any(String)) {
      await expect.poll(async () => (await view()).lookup?.answer?.finding, SOON).toEqual(finding);
      return (await view()).lookup.answer;
    }
    const decide = async (verdict, more = {}) =>
      confirm(undefined, { verdict, output: undefined, evidence: undefined, ...more });
    return { run, key, input, view, act, answer, decide };
  }
  const pays = (more?) => (key, input) => provider.pay(key, input, more);
  const answers = (answer) => (key) => provider.answers.set(key, answer);

  test('each answer of the provider has its finding, and only an honest empty one is "not found"', async () => {
    const json = (body) => answers((response) => response.end(JSON.stringify(body)));
    const status = (code, headers?) => answers((response) => response.writeHead(code, headers).end('{"data":[]}'));
    const cases = {
      paid: ['ask', pays(), 'found'],
      absent: ['ask', undefined, 'not_found'],
      failed: ['ask', pays({ status: 'failed' }), 'not_found'],
      'absent too soon': ['patient', undefined, 'pending'],
      pending: ['ask', pays({ status: 'processing' }), 'pending'],
      'another amount': ['ask', pays({ amount: 499 }), 'differs'],
      'another currency': ['ask', pays({ currency: 'eur' }), 'differs'],
      'another order': ['ask', pays({ metadata: { order: 'ORD-0' } }), 'differs'],
      twice: ['ask', (key, input) => [pays(), pays()].map((pay) => pay(key, input)), 'differs'],
      'a 404': ['ask', status(404), 'cannot_tell'],
      'a 500': ['ask', status(500), 'cannot_tell'],
      'a redirect': ['ask', status(302, { location: `${provider.url}/refunds` }), 'cannot_tell'],
      'a further page': ['ask', json({ data: [], has_more: true }), 'cannot_tell'],
      'another shape': ['ask', json({ refunds: [] }), 'cannot_tell'],
      'no JSON': ['ask', answers((response) => response.end('<html>')), 'cannot_tell'],
      huge: ['ask', json({ data: [], padding: 'x'.repeat(2_000_000) }), 'cannot_tell'],
      'cut off': ['ask', answers((response) => response.destroy()), 'cannot_tell'],
    };
    const found = await Promise.all(
      Object.entries(cases).map(async ([name, [tool, does]]) => [
        name,
        (await (await unknown(tool, does)).answer()).finding,
      ]),
    );
    expect(Object.fromEntries(found)).toEqual(
      Object.fromEntries(Object.entries(cases).map(([name, [, , finding]]) => [name, finding])),
    );
    expect(await tablesHolding(server, PROVIDER_KEY)).toEqual([]);
    expect(server.output).not.toContain(PROVIDER_KEY);
  });

  test('a person confirms the provider’s record, and is stopped if it has changed or speaks against them', async () => {
    const late = await unknown('ask');
    const absent = await late.answer('not_found');
    provider.pay(late.key, late.input, { id: 're_late', email: 'sorrel@example.com' });
    await late.act('ask');
    const { id } = await late.answer('found');
    expect(JSON.stringify(await late.view())).not.toContain('sorrel');
    expect((await late.decide('did_not_happen', { answer: absent.id })).json.error.message).toContain(
      'answer has changed',
    );
    expect((await late.decide('did_not_happen', { evidence: 'Looked', seen: undefined })).json.error.message).toContain(
      'has one record',
    );
    expect((await late.decide('went_through', { answer: id })).json.receipt).toMatchObject({
      value: { text: expect.stringContaining('re_late') },
      decision: { evidence: expect.stringContaining('The provider’s lookup') },
    });
    expect((await (await unknown('ask', pays({ id: 're_late' }))).answer()).why).toContain('already on another write');
    expect((await server.request('POST', '/api/test-lookup', { body: { tool: 'ask' } })).json.finding).toBe('found');

    await server.request('POST', `/v1/runs/${late.run.id}/abandon`);
    await server.request('POST', `/api/runs/${late.run.id}/erase`, { body: { reason: 'Asked' } });
    expect((await late.view()).lookup).toBeUndefined();
  });

  test('a write that is sent again outdates "not found", and Retry-After is honoured', async () => {
    const resent = await unknown('resent');
    await resent.answer('not_found');
    provider.answers.set(resent.key, (response) => response.writeHead(429, { 'retry-after': '600' }).end());
    const again = await drive(server, { id: resent.run.id });
    await again.begin('resent', resent.input);
    await again.release();
    expect((await resent.view()).lookup.answer?.finding).not.toBe('not_found');
    await resent.answer('cannot_tell');
    expect((await resent.view()).lookup.nextAt).toBeGreaterThan(Date.now() + 590_000);
  });

  test('with settle = "found" a paid write settles, its workflow goes on and nobody is told, unless it needs a second person', async () => {
    const auto = defineTool({
      name: 'auto',
      run(input, { key }) {
        provider.pay(key, input);
        throw new Error('timed out');
      },
    });
    const refund = defineWorkflow({
      name: 'refund',
      run: (context) => context.tool(auto, { order: 'ORD-A', cents: 5 }),
    });
    const app = appOf({ tools: [auto], workflows: [refund] });
    const [large, absent] = [await unknown('auto', pays(), 1001), await unknown('auto')];
    const worker = await startWorker(app);
    const { run } = await app.run(refund);
    await expect.poll(async () => (await get(`/api/runs/${run}`)).status, SOON).toBe('completed');
    await worker.stop();
    expect((await get(`/api/runs/${run}/steps`)).steps.find(({ call }) => call).by).toBe('provider');
    expect((await get('/api/audit/register?exception=by_provider')).items).toMatchObject([{ runId: run }]);
    await Promise.all([large.answer('found'), absent.answer('not_found')]);
    expect([(await large.view()).open, (await absent.view()).open, hook.about(run)]).toEqual([true, true, []]);
    expect((await verification(server)).verdict).toBe('intact');
    await expect.poll(() => hook.about(absent.run.id).length, SOON).toBe(1);
  });

  test('a worker runs a tool’s own lookup, and one that returns nothing has not said "no record"', async () => {
    const said = { paid: paid({}), absent: null, forgot: undefined };
    const wire = defineTool({
      name: 'wire',
      input: z.object({ to: z.string() }),
      run: () => Promise.reject(new Error('timed out')),
      lookup: ({ to }) => said[to],
    });
    const pay = defineWorkflow({ name: 'pay', run: (context, to) => context.tool(wire, { to }) });
    const app = appOf({ tools: [wire], workflows: [pay] });
    const runs = await Promise.all(Object.keys(said).map(async (to) => (await app.run(pay, to)).run));
    const worker = await startWorker(app);
    const findings = () =>
      Promise.all(runs.map(async (id) => (await caseOf(server, id, 1).view()).lookup?.answer?.finding));
    await expect.poll(findings, SOON).toEqual(['found', 'pending', 'cannot_tell']);
    await worker.stop();
  });
});
