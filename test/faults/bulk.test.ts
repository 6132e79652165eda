/** Many decisions at once, cut by `kill -9`, from a stale preview, and with a provider that leaves a payment out. */
import { expect, onTestFinished, test } from 'vitest';
import { startWorker } from '@/lib/sdk/workflow';
import { SOON, verification } from '@/test/lived-in-store';
import { causeOutage, outageTools } from '@/test/outage';
import { caseOf } from '@/test/payments';
import { PROVIDER_KEY, startProvider } from '@/test/provider';
import { startServer } from '@/test/server';

test('each refund of an outage is paid once, whatever happens to the decisions about it', async () => {
  const provider = await startProvider();
  const server = await startServer('postgres', { tools: outageTools(provider), env: { PROVIDER_KEY } });
  onTestFinished(server.kill);
  const { app, runs, payments } = await causeOutage(server, provider, 40, (nth) => (nth < 2 ? 900_000 : 1000));
  const get = async (path, as?) => (await server.request('GET', path, as)).json;
  const counts = async () => (await get('/api/inbox')).offers.map(({ kind, count }) => `${count} ${kind}`).join();
  const preview = async (kind, as?) => (await get(`/api/decisions?kind=${kind}`, as)).items;
  const bodyOf = (items) => ({ decisions: items.flatMap(({ decision }) => decision ?? []) });
  const decide = async (items, as?) =>
    JSON.parse(
      (await server.request('POST', '/api/decisions', { body: bodyOf(items), ...as })).text.trim().split('\n').at(-1),
    ).result;
  await expect.poll(counts, SOON).toBe('20 found,20 not_found');

  await caseOf(server, runs[3], 1).act('notes', { text: 'The customer says that it arrived.' });
  const [found, absent] = [await preview('found'), await preview('not_found')];
  expect(absent.flatMap(({ runId, leftOut }) => (leftOut ? runId : []))).toEqual([runs[3]]);

  // The provider had left one out of its answer, and has it by the time that the review is confirmed.
  const omitted = await caseOf(server, runs[5], 1).view();
  provider.pay(omitted.write.key, { order: 'ORD-5', cents: 1000 });
  expect(await decide(absent)).toMatchObject({ recorded: 17, proposed: 1, refused: [{ runId: runs[5] }] });

  const cut = server.request('POST', '/api/decisions', { body: bodyOf(found) }).catch(String);
  await expect
    .poll(async () => (await get('/api/inbox?finding=found')).groups[0]?.count ?? 0, { interval: 1 })
    .toBeLessThan(20);
  await server.restart();
  await cut;
  expect(await decide(found)).toEqual({ recorded: 19, proposed: 1, refused: [] });

  const colleague = await server.createUser('operator');
  expect((await preview('approval')).map(({ leftOut }) => leftOut)).toEqual(
    Array(2).fill('You asked for this yourself.'),
  );
  expect((await decide(await preview('approval', colleague), colleague)).recorded).toBe(2);
  await decide(await preview('found'));
  await caseOf(server, runs[3], 1).confirm(undefined, { verdict: 'try_again', output: undefined });

  const worker = await startWorker(app);
  await expect.poll(async () => (await get('/api/runs')).counts.closed, SOON).toBe(40);
  await worker.stop();
  expect(payments()).toEqual(Array(40).fill(1));
  expect([(await get('/api/audit/register')).count, (await verification(server)).verdict]).toEqual([40, 'intact']);
});
