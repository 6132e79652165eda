/**
 * A copy of every run of the zoo, with a customer's address and card in every content field, plain and encoded. No run
 * has the address under a masked name until the copies have been read and indexed.
 */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { contentOf } from '@/lib/domain/log/event-content';
import { parseJson } from '@/lib/json/parse';
import { ROUTES } from '@/lib/server/routes.fixture';
import { tablesHolding } from '@/test/inspect-store';
import { SOON, verification } from '@/test/lived-in-store';
import { caseOf, drive, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { writeSalvorStore } from '@/test/salvor-store';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';
import { addressesOf, logOf, pagesOf } from './views';
import { buildZoo, drydock, ZOO } from './zoo';

const [EMAIL, CARD] = ['wrén.canary@example.com', '4000056655665556'];
const CANARY = [
  EMAIL,
  EMAIL.toUpperCase(),
  `/c?e=${encodeURIComponent(EMAIL)}`,
  EMAIL.replace('é', '\\u00e9'),
  CARD.replace(/\d{4}(?=\d)/g, '$& '),
].join(' or ');
/** Neither JavaScript nor Postgres may find any part of either. */
const TRACE = 'canary(@|%|\\\\)|0566 ?5566';
const CHARGE = 'name = "charge"\neffect = "read"\ninput_schema = {}\noutput_schema = {}\nconsole.mask = ["card"]';
const ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** What a note says of a run's place, and what a reply says of its own form, stays as it is. */
function planted(value, key = '') {
  if (typeof value === 'string')
    return value.match(ID) || /^(kind|type|role|program)$/.test(key) ? value : `${value} ${CANARY}`;
  if (Array.isArray(value)) return value.map((item) => planted(item));
  if (value === null || typeof value !== 'object') return value;
  const members = Object.entries(value).map(([name, item]) => [name, planted(item, name)]);
  return { ...Object.fromEntries(members), [EMAIL]: JSON.stringify({ card: { number: CARD }, for: [EMAIL] }) };
}

describe('a canary in every run of the zoo', () => {
  const server = useServer('postgres', { tools: { ...ZOO.tools, 'charge.toml': CHARGE } });
  const post = (path, body?) => server.request('POST', path, { body });
  let copies: string[];
  let hook, parked, batch;

  beforeAll(async () => {
    hook = await addReceiver(server);
    const originals = Object.values(await buildZoo(server)).filter(({ word }) => word);
    const agent = await server.createToken('agent');
    const ids = new Map(originals.map(({ id }) => [id, randomUUID()]));
    const logs = originals.map(async ({ id }) => {
      const envelopes = (await logOf(server, id, agent)).map((text) => {
        const envelope = JSON.parse(text.replace(ID, (old) => ids.get(old) ?? old));
        const { payload } = envelope.event;
        for (const [field] of contentOf(parseJson(text))) payload[field] = planted(payload[field]);
        return JSON.stringify(envelope);
      });
      return { id: ids.get(id), envelopes };
    });
    const file = writeSalvorStore(join(scratchDir(), 'salvor.db'), await Promise.all(logs));
    expect(await drydock(server, 'import', file)).toMatchObject({ code: 0 });
    copies = [...ids.values()];
    await Promise.all(copies.map((id) => server.request('GET', `/api/runs/${id}/steps`)));
    await vi.waitFor(async () => expect(await count('wrén.canary')()).toBe(copies.length), SOON);

    const ticket = await drive(server, { name: 'another-ticket' });
    await ticket.call('letter', { email: EMAIL }, {});
    await ticket.release();
    parked = await park(server, { order: `ORD-1 ${CANARY}`, cents: 1 });
    await caseOf(server, parked.id, 3).act('notes', { kind: 'cannot_tell', text: CANARY });
    batch = (await post(`/api/batches?${new URLSearchParams({ q: `nobody ${EMAIL}` })}`)).json.id;
    await post(`/api/batches/${batch}/confirm`, { reason: CANARY, count: 0 });
    await server.request('GET', `/api/audit/actions.csv?${new URLSearchParams({ q: EMAIL })}`);
    copies.push(ticket.id, parked.id);
  }, 120_000);

  const count = (q) => async () =>
    (await server.request('GET', `/api/run-stats?${new URLSearchParams({ q })}`)).json.total;

  test('no search finds or counts it, once another ticket has had it in a masked field', async () => {
    for (const q of [EMAIL, 'wrén.canary', 'canary', CARD, '0566 5566']) await expect.poll(count(q), SOON).toBe(0);
    expect(await count('marmalade')()).toBe(2);
  });

  test('no route, page, export, alert or log line shows it, to any role or to another project', async () => {
    const people = await Promise.all(
      (['support', 'auditor', 'operator', 'admin'] as const).map((role) => server.createUser(role)),
    );
    const outsiders = [
      { token: await server.createToken('agent', 'outside', 'outside') },
      await server.createUser('admin', 'Outside', 'outside@example.com', ['outside']),
    ];
    const lists = ROUTES.filter((route) => /^GET (?!\/api\/(live|sign-in|backup))(?!.*(runs|graphs)\/:id)/.test(route))
      .map((route) => route.slice(4).replace(':id', batch))
      .concat('/inbox', '/runs', '/audit', '/audit?tab=actions', '/runs/batches', `/runs/batches/${batch}`);
    const reads = [...people, ...outsiders].flatMap((as) => lists.map((path) => ({ path, as })));
    // Every address of every run is read, and each kind of address by each reader.
    for (const [nth, id] of copies.entries()) {
      const paths = [...(await addressesOf(server, id)), ...pagesOf(id).filter((_, at) => (at + nth) % 3 === 0)];
      reads.push(...paths.map((path) => ({ path, as: people[nth % people.length] })));
      reads.push(...outsiders.map((as) => ({ path: paths[nth % paths.length], as })));
    }
    reads.push(...people.map((as) => ({ path: `/runs/${parked.id}/resolve/3`, as })));

    const [leaks, statuses] = [[], new Set()];
    let masked = 0;
    for (const { path, as } of reads) {
      const { status, text } = await server.request('GET', path, as);
      const [leak] = new RegExp(`.{0,60}(${TRACE})`, 'i').exec(text) ?? [];
      if (leak) leaks.push(`${path}: ${leak}`);
      if (text.includes('[masked]')) masked++;
      statuses.add(status >= 500 ? path : 'answered');
    }
    expect({ leaks, statuses: [...statuses] }).toEqual({ leaks: [], statuses: ['answered'] });
    expect(masked).toBeGreaterThan(reads.length / 4);
    await expect.poll(() => hook.about(parked.id).length, SOON).toBeGreaterThan(1);
    expect(hook.all.map(({ body }) => body).join() + server.output).not.toMatch(new RegExp(TRACE, 'i'));
  }, 120_000);

  test('an admin finds every run that holds it, and once they are erased no table does', async () => {
    const { stdout } = await drydock(server, 'erase', '--person', EMAIL);
    expect([...new Set(stdout.match(ID))].sort()).toEqual(copies.toSorted());
    expect(await tablesHolding(server, TRACE)).toEqual(
      expect.arrayContaining(['actions', 'batches', 'events', 'notes']),
    );

    for (const id of copies) await post(`/v1/runs/${id}/abandon`, { reason: CANARY });
    const erasure = await drydock(server, 'erase', '--person', EMAIL, '--reason', 'Asked', '--yes');
    expect(erasure).toMatchObject({ code: 0, stdout: expect.stringContaining(`Runs erased: ${copies.length}.`) });
    expect(await tablesHolding(server, TRACE)).toEqual([]);
    expect((await verification(server)).verdict).toBe('intact');
  }, 120_000);
});
