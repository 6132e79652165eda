/** The stream is only a shortcut, so whatever happens to it, each write is made once and recorded. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { PAYMENT_TOOLS, paid } from '@/test/payments';
import { startProxy } from '@/test/proxy';
import { useServer } from '@/test/use-server';
import { begin } from './http';
import { Client, Recorder } from './index';

const server = useServer('postgres', { tools: PAYMENT_TOOLS });

class Watched extends Client {
  ownRequests = 0;
  send(...args) {
    this.ownRequests++;
    return super.send(...args);
  }
}

async function payer({ url = server.url, token = server.token } = {}) {
  const client = new Watched({ url, token });
  const run = await Recorder.open(client, randomUUID(), { head: {} });
  let [asked, payments] = [0, 0];
  /** Gives whether the write went by the stream. */
  async function pay() {
    const [input, before] = [{ order: `${run.id} ${asked++}`, cents: 5 }, client.ownRequests];
    await run.tool({ name: 'refund', input }, async () => ({ value: paid(input, `re_${++payments}`) }));
    return client.ownRequests === before;
  }
  return {
    pay,
    payments: () => payments,
    async untilStreaming() {
      while (!(await pay()));
    },
    async expectEachOnce() {
      await run.release();
      const { length, state } = (await server.request('GET', `/api/runs/${run.id}`)).json;
      expect([payments, length, state]).toEqual([asked, 1 + 2 * asked, 'idle']);
    },
  };
}

test('a batch that was taken, and whose answer was lost on the stream, is answered again', async () => {
  let loseNext = false;
  const wire = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(new URL(server.url).port), host: '127.0.0.1', noDelay: true });
    near
      .on('error', () => {})
      .on('close', () => far.destroy())
      .pipe(far);
    far.on('error', () => {}).on('end', () => near.end());
    far.on('data', (bytes) => {
      if (loseNext) near.destroy();
      else near.write(bytes);
      loseNext = false;
    });
  });
  await once(wire.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void wire.close());
  const agent = await payer({ url: `http://127.0.0.1:${wire.address().port}` });
  await agent.untilStreaming();
  loseNext = true;
  expect(await agent.pay()).toBe(false);
  await agent.expectEachOnce();
});

test('a proxy that passes on only whole requests is never given a batch on a stream', async () => {
  const proxy = await startProxy(server.url);
  onTestFinished(proxy.close);
  const agent = await payer({ url: proxy.url });
  for (let nth = 0; nth < 100; nth++) expect(await agent.pay()).toBe(false);
  await agent.expectEachOnce();
});

test('a revoked token gets no further go-ahead on a stream that is open', async () => {
  const { id, token } = (await server.request('POST', '/api/tokens', { body: { role: 'agent', name: 'brief' } })).json;
  const agent = await payer({ token });
  await agent.untilStreaming();
  let atRevocation = Number.POSITIVE_INFINITY;
  void server.request('DELETE', `/api/tokens/${id}`).then(() => (atRevocation = agent.payments()));
  const paying = async () => {
    while (agent.payments() <= atRevocation + 1) await agent.pay();
  };
  await expect(paying()).rejects.toMatchObject({ code: 'unauthorized' });
});

test.each([
  ['too long', 'x'.repeat(70_000)],
  ['not steps', 'nonsense\n\n'],
  ['not UTF-8', Buffer.from([0xff, 10, 10])],
])('a batch that is %s ends the stream unanswered', async (_, batch) => {
  const request = begin(server, 'POST', '/api/step-stream', { timeout: 3000 });
  request.write(batch);
  const [response] = await once(request, 'response');
  expect([response.statusCode, await response.toArray()]).toEqual([200, []]);
});

test('a server that is killed in the middle of a stream loses nothing', async () => {
  const agent = await payer();
  await agent.untilStreaming();
  let isBack = false;
  void server.restart().then(() => (isBack = true));
  while (!isBack) await agent.pay();
  await agent.expectEachOnce();
});
