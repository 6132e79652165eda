import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { Client } from './client';

test('waits as long as Retry-After says, and gives up at once if that is past its deadline', async () => {
  const times = [];
  const refusal = JSON.stringify({ error: { code: 'too_many_requests', message: 'Slow down.' } });
  const server = createServer((_request, response) => {
    if (times.push(Date.now()) < 3) response.writeHead(429, { 'retry-after': '1' }).end(refusal);
    else response.end('done');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new Client({ url: `http://127.0.0.1:${server.address().port}`, token: 'token' });
  await expect(client.send('/', { retryMs: 900 })).rejects.toMatchObject({ code: 'too_many_requests' });
  expect(await client.send('/')).toBe('done');
  expect(times[2] - times[1]).toBeGreaterThan(990);
  server.close().closeAllConnections();
});
