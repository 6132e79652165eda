/** Which declarations are in force, as servers start with different files. */
import { describe, expect, onTestFinished, test } from 'vitest';
import { toolFrom } from '@/lib/domain/tools/compiled-tool';
import { parseJson } from '@/lib/json/parse';
import { tomlToJson } from '@/lib/json/toml';
import { readActions, withStore } from '@/test/inspect-store';
import { drive, park } from '@/test/payments';
import { startServer } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { openTools } from './registry';

const wire = ({ field = 'cents', money = '', table = '' } = {}) => `
name = "wire"
effect = "write"
input_schema = {}
output_schema = {}
[console]
summary = "{${field}} to {order}"
money = { fields = ["${field}"], unit = "minor", currency = "USD"${money} }
${table}`;
const INPUT = { order: 'ORD-4400', cents: 240000, payee: { iban: 'DE02120300' } };

async function serve(engine, options) {
  const server = await startServer(engine, options);
  onTestFinished(() => server.kill());
  return Object.assign(server, { get: async (path) => (await server.request('GET', path)).json });
}

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  test('a change is logged once, an old write keeps its amount, and a start without --tools keeps the set', async () => {
    const server = await serve(engine, { tools: { 'wire.toml': wire() } });
    const { id } = await park(server, INPUT, 'wire');
    await server.restart({ tools: { 'wire.toml': wire({ field: 'amount' }) } });
    expect((await server.get(`/api/runs/${id}`)).headline.text).toBe('$2,400.00 to ORD-4400');

    await server.restart({ tools: [] });
    expect(await server.get('/api/tools')).toMatchObject([{ name: 'wire', on_crash: 'park', on_repeat: 'hold' }]);
    expect((await readActions(server)).map(({ action, detail }) => [action, detail])).toEqual([
      ['tools.change', { added: expect.stringMatching(/^wire \(\w+\)$/) }],
      ['tools.change', { changed: expect.stringMatching(/^wire \(\w+ to \w+\)$/) }],
    ]);
  });

  test('approval takes the stricter of a write’s own declaration and today’s', async () => {
    await withStore(await serve(engine, {}), async (database) => {
      const [lax, careful, strict] = [
        '',
        ', approval_above = 100',
        ', approval_above = 900, approval_override = false',
      ].map((money) => toolFrom(tomlToJson(Buffer.from(wire({ money })))));
      const tools = await openTools(database, [careful]);
      const heard = [];
      tools.onChange(async () => void heard.push(tools.named('wire').version));
      async function canOverride(madeUnder, today, cents) {
        await openTools(database, [today]);
        await tools.refresh();
        const note = { toolVersion: madeUnder.version };
        return (await tools.approvalRule('wire', note, parseJson(`{"cents":${cents}}`)))?.canOverride;
      }
      expect(await canOverride(careful, lax, 500)).toBe(true);
      expect(await canOverride(careful, lax, 100)).toBeUndefined();
      expect(await canOverride(lax, strict, 1000)).toBe(false);
      expect(await canOverride(careful, strict, 1000)).toBe(false);
      expect(heard).toEqual([lax.version, strict.version]);
    });
  });
});

test('an agent cannot declare a name that looks like an operator’s', async () => {
  const run = await drive(await serve('postgres', { tools: { 'wire.toml': wire() } }));
  const declare = (tool) =>
    run.post('client-tool-intent', { seq: 1, tool, input: {}, drydock: { declaration: { effect: 'write' } } });
  for (const name of ['Wire', 'wire ']) expect((await declare(name)).json.error.message).toContain('declared "wire"');
  expect((await declare('wire_back')).status).toBe(200);
});

test('a running server masks and searches by a newer server’s declarations', async () => {
  const old = await serve('postgres', { tools: { 'wire.toml': wire() } });
  const { id } = await park(old, INPUT, 'wire');
  const matches = async (q) => (await old.get(`/api/run-stats?q=${q}`)).total;
  const shown = async () => (await old.request('GET', `/api/runs/${id}/steps/3`)).text;
  await expect.poll(() => matches('DE02120300'), { timeout: 10_000 }).toBe(1);
  expect(await shown()).toContain('DE02120300');

  await serve('postgres', {
    store: old.store,
    tools: { 'wire.toml': wire({ table: 'mask = ["payee.iban", "ibna"]' }) },
  });
  await expect.poll(shown, { timeout: 10_000 }).not.toContain('DE02120300');
  await expect.poll(() => matches('ORD-4400'), { timeout: 10_000 }).toBe(1);
  expect(await matches('DE02120300')).toBe(0);
  expect((await old.get('/api/tools'))[0].mask).toEqual([
    { name: 'payee.iban', held: true },
    { name: 'ibna', held: false },
  ]);
  expect((await readActions(old)).filter(({ action }) => action === 'masking.change')).toHaveLength(1);
});

test('an older server asks for the second person that a newer one has added', async () => {
  const old = await serve('postgres', { tools: { 'wire.toml': wire() } });
  const run = await park(old, INPUT, 'wire');
  await serve('postgres', { store: old.store, tools: { 'wire.toml': wire({ money: ', approval_above = 100' }) } });
  expect((await run.resolve({})).json.error?.code).toBe('approval_required');
});
