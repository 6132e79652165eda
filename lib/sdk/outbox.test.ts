/** What may travel later, and what must be on disk first. Requests are counted, and nothing is timed. */
import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { caseOf, inboxOf, PAYMENT_TOOLS, paid } from '@/test/payments';
import { startProxy } from '@/test/proxy';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { Client, guard, Recorder } from './index';

const STRICT =
  'name = "strict"\neffect = "read"\ntrust_completion = true\ninput_schema = { required = ["id"] }\noutput_schema = { type = "string" }\n';

describe.each(FEATURE_ENGINES)('batches of steps on %s', (engine) => {
  const server = useServer(engine, { tools: { ...PAYMENT_TOOLS, 'strict.toml': STRICT } });
  const lengthOf = async (id) => (await server.request('GET', `/api/runs/${id}`)).json.length;
  const order = () => ({ order: randomUUID(), cents: 5 });
  const read = (run, input, body = () => input) =>
    run.tool({ name: 'balance', input }, async () => ({ value: await body() }));
  const pay = (run, input, name = 'refund', body = () => {}) =>
    run.tool({ name, input }, async () => ({ value: (await body()) ?? paid(input) }));

  class Counting extends Client {
    requests = 0;
    sendSteps(...args) {
      this.requests++;
      return super.sendSteps(...args);
    }
  }
  const clientOf = (url = server.url) => new Counting({ url, token: server.token });
  const open = (client = clientOf()) => Recorder.open(client, randomUUID(), { head: {} });

  test('a write takes one request, and reads take none of their own', async () => {
    const client = clientOf();
    const run = await open(client);
    for (let at = 0; at < 20; at++) await pay(run, order());
    expect(client.requests).toBe(21);
    for (let at = 0; at < 20; at++) await read(run, at);
    await run.release();
    expect([client.requests, await lengthOf(run.id)]).toEqual([23, 81]);
  });

  test('a write, even of an inner run, begins once all before it is on disk, and so does the step after it', async () => {
    const [run, seen] = [await open(), []];
    const look = async () => void seen.push(await lengthOf(run.id));
    const inner = guard({ name: 'inner', run: look, client: clientOf() });
    await read(run, 1);
    await read(run, 2, () => inner(run.id));
    await pay(run, order(), 'refund', look);
    await read(run, 3, look);
    await run.release();
    expect(seen).toEqual([4, 6, 8]);
  });

  test('a result with no next step is sent at once', async () => {
    const run = await open();
    await pay(run, order());
    await expect.poll(() => lengthOf(run.id)).toBe(3);
    await run.release();
  });

  test('a write is ruled on with the result that came in its own request', async () => {
    const [run, input, sent] = [await open(), order(), []];
    for (const _ of [1, 2]) await pay(run, input, 'pay_once', () => void sent.push(1));
    const held = order();
    await pay(run, held);
    await expect(pay(run, held)).rejects.toMatchObject({ code: 'write_held' });
    await run.release();
    expect([sent, await inboxOf(server, run.id)]).toEqual([[1], ['held:7']]);
  });

  test('what a declaration refuses is refused at its own step', async () => {
    const [run, ran] = [await open(), []];
    const strict = (input, value) =>
      run.tool({ name: 'strict', input }, async () => ({ value: ran.push(input) && value }));
    await expect(strict({}, 'x')).rejects.toMatchObject({ code: 'bad_request' });
    await expect(strict({ id: 1 }, 5)).rejects.toMatchObject({ code: 'bad_request' });
    await expect(pay(run, order(), 'refund', () => 'no receipt')).rejects.toMatchObject({
      code: 'tool_needs_resolution',
    });
    await run.release();
    expect(ran).toEqual([{ id: 1 }]);
  });

  test('a result that a person has overtaken ends the attempt, and nothing more is sent', async () => {
    const [run, input, sent] = [await open(), order(), []];
    await pay(run, input, 'refund', async () => {
      await caseOf(server, run.id, 1).confirm(paid(input, 're_operator'), { takeOver: true });
    });
    await expect(pay(run, order(), 'refund', () => void sent.push(1))).rejects.toMatchObject({ code: 'lease_lost' });
    expect([sent, (await caseOf(server, run.id, 1).view()).reports.length]).toEqual([[], 1]);
  });

  test('a last request whose answer is lost is sent again without harm', async () => {
    let lost = false;
    const proxy = await startProxy(server.url, { after: (path) => path.endsWith('release') && !lost && (lost = true) });
    const run = await open(clientOf(proxy.url));
    await read(run, 1);
    await run.model({ hash: 'h' }, async () => ({ value: 'ok' }));
    await run.release({ answered: true });
    proxy.close();
    expect([lost, await lengthOf(run.id)]).toEqual([true, 5]);
  });

  test('runs that step together share requests, and one’s refusal is not another’s', async () => {
    const client = clientOf();
    const runs = await Promise.all(Array.from({ length: 30 }, () => open(client)));
    const endings = await Promise.allSettled(runs.map((run, at) => pay(run, at === 7 ? {} : order())));
    await Promise.all(runs.map((run) => run.release()));
    expect([client.requests, endings.flatMap(({ status }, at) => (status === 'rejected' ? at : []))]).toEqual([3, [7]]);
  });
});
