/** The ways to read a run. */
import { expect } from 'vitest';
import { parseJson } from '@/lib/json/parse';
import { itemsOf, member } from '@/lib/json/value';
import type { TestServer } from '@/test/server';

export async function read(server: TestServer, path: string, as = {}) {
  const answer = await server.request('GET', path, as);
  expect(answer.status, `${path}: ${answer.text.slice(0, 200)}`).toBe(200);
  return answer;
}
export const get = async (server: TestServer, path: string) => (await read(server, path)).json;

/** As stored, which only an agent's token may read. */
export async function logOf(server: TestServer, id: string, token: string) {
  const { text } = await read(server, `/v1/client-runs/${id}/log`, { token });
  return itemsOf(member(parseJson(text), 'log')).map((envelope) => envelope.text);
}

/** Every address that shows something of this run. */
export async function addressesOf(server: TestServer, id: string) {
  const run = `/api/runs/${id}`;
  const { steps } = await get(server, `${run}/steps`);
  const { branches } = await get(server, `${run}/branches`);
  const parts = 'steps story outline attempts branches pending-branches standing report history.json find?q=to';
  return [
    run,
    ...parts.split(' ').map((part) => `${run}/${part}`),
    `${run}/grid?from=0&attempt=1`,
    ...branches.map(({ start }) => `${run}/branches/${start}`),
    ...steps.flatMap(({ seq, lastSeq, call, kind }) => [
      `${run}/steps/${seq}`,
      `${run}/state/${seq}`,
      `${run}/events/${lastSeq}/download`,
      ...(call === 'write' ? [`${run}/cases/${seq}`, `/api/graphs/${id}/sources/${seq}`] : []),
      ...(kind === 'MapFannedOut' ? [`${run}/lanes/${seq}`] : []),
    ]),
    `/api/graphs/${id}`,
    `/api/graphs/${id}/report`,
    `/v1/runs/${id}`,
    `/v1/runs/${id}/replay`,
    `/v1/client-runs/${id}/log`,
  ];
}

export const pagesOf = (id: string) =>
  ['', '/story', '/attempts', '/forks', '/graph'].map((tab) => `/runs/${id}${tab}`);
