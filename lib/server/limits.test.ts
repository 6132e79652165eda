/** The server's heap is capped throughout, so going past a limit must cost little, or the server dies. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { afterEach, expect, test } from 'vitest';
import { LIMITS } from '@/lib/domain/limits';
import { residentMb } from '@/test/memory';
import { drive, PAYMENT_TOOLS } from '@/test/payments';
import { THOROUGH } from '@/test/store';
import { useServer } from '@/test/use-server';

const MIB = 1024 * 1024;
const server = useServer('postgres', { tools: PAYMENT_TOOLS, env: { NODE_OPTIONS: '--max-old-space-size=256' } });
const open = (body, more = {}) => server.request('POST', '/v1/client-runs', { body, ...more });

const sockets = [];
afterEach(async () => {
  for (const socket of sockets.splice(0)) socket.destroy();
  expect((await server.request('GET', '/healthz')).status).toBe(200);
  expect(server.output).not.toContain('"level":"error"');
});

/** A client that reads nothing until it is asked to. */
function begin(route, headers = [], token = server.token) {
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1').pause();
  sockets.push(socket);
  socket.write(
    [`${route} HTTP/1.1`, 'host: localhost', `authorization: Bearer ${token}`, ...headers, '', ''].join('\r\n'),
  );
  const answered = once(socket, 'readable');
  return {
    socket,
    send: (bytes) =>
      new Promise((resolve, reject) => socket.write(bytes, (error) => (error ? reject(error) : resolve()))),
    status: () => answered.then(() => Number(`${socket.read(12)}`.slice(9))),
  };
}

const megabyte = Buffer.alloc(MIB, ' ');

test.each([
  ['with its length', 413, [`content-length: ${100 * MIB}`], megabyte],
  ['on a connection that is to close', 413, [`content-length: ${100 * MIB}`, 'connection: close'], megabyte],
  ['in chunks', 413, ['transfer-encoding: chunked'], Buffer.from(`100000\r\n${megabyte}\r\n`)],
  ['with a wrong token', 401, [`content-length: ${100 * MIB}`], megabyte, 'wrong'],
])('a client that sends 100 MiB %s before reading gets its %i', async (_how, expected, headers, piece, token) => {
  const { send, status } = begin('POST /v1/client-runs', headers, token);
  for (let sent = 0; sent < 100; sent++) await send(piece);
  expect(await status()).toBe(expected);
});

test('a body that says it is too large is refused before it has been sent', async () => {
  const { send, status } = begin('POST /v1/client-runs', [`content-length: ${2 ** 40}`]);
  await send(megabyte);
  expect(await status()).toBe(413);
});

test('a stranger may send only a small body', async () => {
  const body = '{}'.padEnd(LIMITS.smallBodyBytes + 1);
  expect((await server.request('POST', '/api/sign-in', { body, token: null })).status).toBe(413);
});

const list = (item, count) => `{"list":[${`${item},`.repeat(count - 1)}${item}]}`;

test.each([
  ['depth', '['.repeat(LIMITS.bodyBytes), 'levels deep'],
  ['numbers', list('0', 4_000_000), 'values'],
  ['objects', list('{}', 2_700_000), 'values'],
])('8 MiB of %s is refused, on /v1 and on /api', async (_what, body, words) => {
  for (const path of ['/v1/client-runs', '/api/tokens']) {
    expect((await server.request('POST', path, { body })).json.error).toMatchObject({
      code: 'bad_request',
      message: expect.stringContaining(words),
    });
  }
});

test.runIf(THOROUGH)('the costliest bodies within the limits are all taken, when they come together', async () => {
  const bodies = [
    list('{}', LIMITS.jsonValues - 2),
    `{"text":"${'\\n'.repeat(LIMITS.bodyBytes / 2 - 10)}"}`,
    '{}'.padEnd(LIMITS.bodyBytes),
  ];
  const answers = await Promise.all([...bodies, ...bodies].map((body) => open(body)));
  expect(answers.map(({ status }) => status)).toEqual(Array(6).fill(201));
});

test('large bodies wait for room without holding up small ones, and are then taken', async () => {
  const before = residentMb(server.process.pid);
  const body = Buffer.from('{}'.padEnd(LIMITS.bodyBytes));
  const clients = Array.from({ length: 48 }, () => begin('POST /v1/client-runs', [`content-length: ${body.length}`]));
  const sent = [];
  for (const client of clients)
    client.send(body.subarray(0, -1)).then(
      () => sent.push(client),
      () => {},
    );
  const room = LIMITS.bufferedBytes / LIMITS.bodyBytes;
  await expect.poll(() => sent.length, { timeout: 30_000 }).toBeGreaterThanOrEqual(room);
  for (let count = 0; count < 50; count++) expect((await open('{}')).status).toBe(201);
  expect(residentMb(server.process.pid) - before).toBeLessThan(2.5 * (LIMITS.bufferedBytes / MIB));

  // Those that leave give their room, or their place in the queue, to the two that stay.
  const staying = clients.splice(-2);
  for (const { socket } of clients) socket.destroy();
  const statuses = staying.map(({ send, status }) => send(' ').then(status));
  expect(await Promise.all(statuses)).toEqual([201, 201]);
});

test.runIf(THOROUGH)(
  'readers that stop reading hold a page each, and a revoked one is cut',
  async () => {
    const run = await drive(server, { thread: false });
    for (let count = 0; count < 128; count++) await run.call('balance', { count }, { text: '.'.repeat(MIB / 2) });
    await server.request('GET', `/runs/${run.id}`);
    const { id, token } = (await server.request('POST', '/api/tokens', { body: { role: 'auditor', name: 'Slow' } }))
      .json;
    const before = residentMb(server.process.pid);
    const paths = [
      '/api/audit/bundle',
      `/api/runs/${run.id}/history.json`,
      `/v1/client-runs/${run.id}/log`,
      `/v1/runs/${run.id}/events`,
      `/runs/${run.id}`,
      '/api/live',
    ];
    const readers = [...paths, ...paths, ...paths].map((path) => begin(`GET ${path}`, [], token));
    expect(await Promise.all(readers.map(({ status }) => status()))).toEqual(readers.map(() => 200));
    // By the time that one reader has had the whole log twice, a server that did not wait would hold 768 MiB for the rest.
    for (const path of paths.slice(2, 4)) {
      await (await fetch(server.url + path, { headers: { authorization: `Bearer ${token}` } })).body.pipeTo(
        new WritableStream(),
      );
    }
    expect(residentMb(server.process.pid) - before).toBeLessThan(300);

    await server.request('DELETE', `/api/tokens/${id}`);
    // Slowly, or the export could end before the server next checks its token.
    const { socket } = readers[0];
    const reading = setInterval(() => socket.read(), 10);
    await once(socket, 'close').finally(() => clearInterval(reading));
    expect(socket.bytesRead).toBeLessThan(64 * MIB);
  },
  180_000,
);

test('one token has only so many feeds open', async () => {
  const token = await server.createToken('auditor');
  const feeds = Array.from({ length: LIMITS.open.feeds + 1 }, () => begin('GET /api/live', [], token));
  const statuses = await Promise.all(feeds.map(({ status }) => status()));
  expect(statuses.filter((status) => status !== 200)).toEqual([429]);
  feeds[statuses.indexOf(200)].socket.destroy();
  await expect.poll(() => begin('GET /api/live', [], token).status(), { timeout: 10_000 }).toBe(200);
});
