/** A provider that takes only a short key is given the UUID, and must be found by it everywhere. */
import { expect, test } from 'vitest';
import { Client, guard } from '@/lib/sdk';
import { SOON } from '@/test/lived-in-store';
import { caseOf, payment } from '@/test/payments';
import { PROVIDER_KEY, startProvider } from '@/test/provider';
import { useServer } from '@/test/use-server';

const provider = await startProvider();
const declaration = (payment('refund', 'trust_completion = true') + provider.lookup())
  .replace('{idempotency_key}', '{idempotency_uuid}')
  .replace('orders/{order}', 'refunds/{idempotency_uuid}');
const server = useServer('postgres', { tools: { 'refund.toml': declaration }, env: { PROVIDER_KEY } });

test('the tool, the case, its link, the lookup, search and a statement agree on the UUID', async () => {
  let given;
  const refund = guard({
    name: 'refund',
    client: new Client({ url: server.url, token: server.token }),
    run(input, call) {
      given = call;
      provider.pay(call.uuid, input);
      throw new Error('timed out');
    },
  });
  await expect(refund({ order: 'ORD-1', cents: 500 })).rejects.toThrow();
  const { uuid, run } = given;
  expect(uuid).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);

  const { view } = caseOf(server, run, 1);
  await expect.poll(async () => (await view()).lookup?.answer?.finding, SOON).toBe('found');
  expect((await view()).write).toMatchObject({ uuid, link: `https://bank.example/refunds/${uuid}` });

  const found = async () => (await server.request('GET', `/api/runs?q=${uuid}`)).json.runs.map(({ id }) => id);
  await expect.poll(found, SOON).toEqual([run]);

  const body = `id,amount,currency,time,reference\nre_1,5.00,usd,${new Date().toISOString()},${uuid}\n`;
  const { text } = await server.request('POST', '/api/statements?tool=refund', { body });
  expect(JSON.parse(text.trim().split('\n').at(-1)).result.counts).toMatchObject({ settles: 1, unknown_to_drydock: 0 });
});
