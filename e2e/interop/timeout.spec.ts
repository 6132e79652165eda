/** Salvor's own Python client against a provider that pays, and then does not answer in time. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { test } from '@/e2e/fixtures';
import { preparePython } from '@/examples/expenses/python';
import { runIdForThread } from '@/lib/sdk/run-names';
import { caseOf, inboxOf } from '@/test/payments';
import { TOOLS } from '@/test/writes/desk';

test.use({ serverOptions: { tools: TOOLS, leaseTtl: 2 } });

test('pays once, and a person hears of every doubt', async ({ server }) => {
  test.setTimeout(300_000);
  const python = preparePython(import.meta.dirname);
  const requests = [];
  const keysFor = (order) => requests.filter((one) => one.order === order).map(({ key }) => key);
  // It never answers the first request about an order.
  const provider = createServer(async (request, response) => {
    const payment = await json(request);
    requests.push(payment);
    if (keysFor(payment.order).length > 1) response.end('re_1');
  });
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  const token = await server.createToken('agent');
  async function invoke(thread, questions, more = {}) {
    const env = { PATH: process.env.PATH, DRYDOCK_URL: server.url, DRYDOCK_TOKEN: token, ...more };
    const args = [join(import.meta.dirname, 'timeout-agent.py'), `http://127.0.0.1:${provider.address().port}`, thread];
    return (await promisify(execFile)(python, [...args, ...questions], { env })).stdout.trimEnd().split('\n');
  }
  const inbox = (thread) => inboxOf(server, runIdForThread(thread));

  await invoke('later', ['hello', 'refund A', 'refund A']);
  await invoke('retried', ['refund B', 'refund B'], { RETRY: '1' });
  await expect.poll(async () => [await inbox('later'), await inbox('retried')]).toEqual([['parked:5'], ['parked:3']]);
  const parked = caseOf(server, runIdForThread('later'), 5);
  expect((await parked.view()).reports).toMatchObject([{ kind: 'error', error: 'timed out' }]);
  await parked.confirm('re_operator');
  expect(await invoke('later', ['refund A'])).toEqual(['after re_operator']);
  expect([keysFor('A').length, keysFor('B').length]).toEqual([1, 1]);

  await invoke('chat', ['refund A']);
  expect([await inbox('chat'), keysFor('A').length]).toEqual([['held:3'], 1]);
  await caseOf(server, runIdForThread('chat'), 3).act('resolve', { verdict: 'send' });
  expect([await invoke('chat', ['refund A', 'refund A']), new Set(keysFor('A')).size]).toEqual([
    ['after re_1', 'after re_1'],
    2,
  ]);

  await invoke('keyed', ['hello', 'resent C']);
  expect(await inbox('keyed')).toEqual(['review:5']);
  expect(await invoke('keyed', ['resent C'])).toEqual(['after re_1']);
  expect([await inbox('keyed'), keysFor('C').length, new Set(keysFor('C')).size]).toEqual([[], 2, 1]);
  provider.closeAllConnections();
  provider.close();
});
