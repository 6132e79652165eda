/** What each feature promises of every run, checked against every kind of run. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CAUSES } from '@/lib/domain/driving/causes';
import { parseEnvelope } from '@/lib/domain/log/envelope';
import { EMPTY_FOLD, fold } from '@/lib/domain/log/fold';
import { ROUTES } from '@/lib/server/routes.fixture';
import { tablesHolding } from '@/test/inspect-store';
import { SOON, verification } from '@/test/lived-in-store';
import { inboxOf } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { runCli, startServer, type TestServer } from '@/test/server';
import { createStore, FEATURE_ENGINES, scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';
import { addressesOf, get, logOf, read } from './views';
import { buildZoo, drydock, ERASED_VALUE, MASKED_VALUE, type Specimen, ZOO } from './zoo';

const DONE = { code: 0, stderr: '' };
const SECRETS = new RegExp(`${MASKED_VALUE.split('@')[0]}|${ERASED_VALUE}`, 'i');

const search = async (server: TestServer, words: string) =>
  (await get(server, `/api/runs?q=${encodeURIComponent(words)}`)).runs.map(({ id }) => id);

describe.each(FEATURE_ENGINES)('the zoo on %s', (engine) => {
  const server = useServer(engine, ZOO);
  let zoo: Record<string, Specimen>;
  let agent: string;
  let hook;
  /** An agent, an admin's token and an admin, all of a project that has none of the zoo. */
  let outsiders;
  beforeAll(async () => {
    hook = await addReceiver(server);
    zoo = await buildZoo(server);
    agent = await server.createToken('agent');
    outsiders = [
      { token: await server.createToken('agent', 'outside', 'outside') },
      { token: await server.createToken('admin', 'outside', 'outside') },
      await server.createUser('admin', 'Outside', 'outside@example.com', ['outside']),
    ];
  });

  /** By the run's name, so that a failure says which kinds of run it is about. */
  const ofEach = async (look: (run: Specimen) => unknown) =>
    Object.fromEntries(await Promise.all(Object.entries(zoo).map(async ([name, run]) => [name, await look(run)])));
  const expectOfEach = async (found: (run: Specimen) => unknown, wanted: (run: Specimen) => unknown) =>
    expect(await ofEach(found)).toEqual(await ofEach(wanted));

  async function expectSearchable(on: TestServer) {
    const isFound = async ({ id, word }) => !word || (await search(on, word)).includes(id);
    await expect.poll(() => ofEach(isFound), SOON).toEqual(await ofEach(() => true));
    for (const secret of [MASKED_VALUE, 'quillon', ERASED_VALUE]) expect(await search(on, secret)).toEqual([]);
  }

  async function secondServer(store?) {
    const other = await startServer(engine, { ...ZOO, store });
    onTestFinished(other.kill);
    return other;
  }

  test('the protocol lists every run, and the console every run but a branch, as its own page has it', async () => {
    const ids = Object.values(zoo).map(({ id }) => id);
    expect((await get(server, '/v1/runs')).runs.map(({ run }) => run).sort()).toEqual(ids.sort());
    const { runs } = await get(server, '/api/runs');
    await expectOfEach(
      ({ id }) => runs.find((run) => run.id === id),
      async ({ id, child }) => {
        const { name, state, status, rows, headline } = await get(server, `/api/runs/${id}`);
        return child
          ? undefined
          : expect.objectContaining({ name, state, status, rows, ...(headline && { headline }) });
      },
    );
  });

  test('a run has the cause that its story gives it, and the status that folding its log gives', async () => {
    await expectOfEach(
      async ({ id }) => {
        const { cause, state, status } = await get(server, `/api/runs/${id}`);
        return [cause, state, status, (await get(server, `/v1/runs/${id}/replay`)).status.state];
      },
      async ({ id, cause }) => {
        const { status } = (await logOf(server, id, agent)).map(parseEnvelope).reduce(fold, EMPTY_FOLD);
        return [cause, CAUSES[cause].state, status, status];
      },
    );
  });

  test('a timeline holds each event once, in a step with a title', async () => {
    await expectOfEach(
      async ({ id }) =>
        (await get(server, `/api/runs/${id}/steps`)).steps
          .filter(({ title }) => title)
          .flatMap(({ seq, lastSeq }) => [...new Set([seq, lastSeq])]),
      async ({ id }) => [...(await logOf(server, id, agent)).keys()],
    );
  });

  test('the strip, the filters, the attempts and the graph agree with the timeline and the counts', async () => {
    await expectOfEach(
      async ({ id }) => {
        const [{ stretches }, found, { attempts }, { left }] = await Promise.all(
          ['outline', 'find?only=failures', 'attempts', `compare?left=${id}&right=${zoo['failed workflow'].id}`].map(
            (view) => get(server, `/api/runs/${id}/${view}`),
          ),
        );
        const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);
        const { nodes } = await get(server, `/api/graphs/${id}`);
        return {
          failed: [sum(stretches, 'failures'), found.steps.map(({ seq }) => seq)],
          writes: [sum(stretches, 'writes'), left.writeCount],
          forked: sum(attempts, 'forked'),
          untitled: nodes.filter(({ role, title }) => role !== 'task' && !title),
        };
      },
      async ({ id }) => {
        const [{ steps }, { writes }] = [
          await get(server, `/api/runs/${id}/steps`),
          await get(server, `/api/runs/${id}`),
        ];
        const failed = steps.filter(({ outcome }) => outcome === 'failed').map(({ seq }) => seq);
        const forked = steps.filter(({ marker }) => marker?.diverged && marker.how === 'live').length;
        return { failed: [failed.length, failed], writes: [writes, writes], forked, untitled: [] };
      },
    );
  });

  test('a write is described alike on its timeline and its case', async () => {
    for (const { id } of Object.values(zoo)) {
      for (const { seq, call, title, write, by, copyRun } of (await get(server, `/api/runs/${id}/steps`)).steps) {
        // The fork's replaced result is a person's word, and no write.
        if (by === 'operator' && copyRun && !write) continue;
        if (call !== 'write' && call !== 'idempotent') continue;
        expect(write).toMatchObject({ runId: id, seq, summary: title });
        expect((await get(server, `/api/runs/${id}/cases/${seq}`)).description).toEqual(write);
      }
    }
  });

  test('the zoo has the copies, corrections, turns and outcomes that it is meant to have', async () => {
    const steps = Object.values(
      await ofEach(async ({ id }) => (await get(server, `/api/runs/${id}/steps`)).steps),
    ).flat();
    const marks = steps.flatMap(({ outcome, corrected, copyOf, copyRun, heading, by }) => [
      outcome,
      by,
      corrected && 'corrected',
      copyOf && (copyRun ? 'copy from another run' : 'copy'),
      heading?.branch && (heading.diverged ? 'divergence' : 'turn'),
    ]);
    const wanted = [
      'open',
      'failed',
      'held',
      'operator',
      'corrected',
      'copy',
      'copy from another run',
      'divergence',
      'turn',
    ];
    expect(wanted.filter((mark) => !marks.includes(mark))).toEqual([]);
  });

  test('a run is in the inbox exactly when it needs a person, and each item opens its case', async () => {
    await expectOfEach(
      async ({ id }) => (await inboxOf(server, id)).map((item) => item.split(':')[0]),
      ({ inbox = [] }) => inbox,
    );
    const items = (await get(server, '/api/inbox')).groups.flatMap((group) => group.items);
    for (const { runId, seq, cause } of items) {
      expect(await get(server, `/api/runs/${runId}/cases/${seq}`)).toMatchObject({ cause });
    }
  });

  test('each run that is parked here has raised one alert, and no alert holds what is masked', async () => {
    const parked = Object.entries(zoo).filter(([, { cause }]) => CAUSES[cause].state === 'parked');
    const alerts = () =>
      parked.map(([name, { id }]) => [name, hook.typesAbout(id).filter((type) => /parked/.test(type)).length]);
    await expect.poll(alerts, SOON).toEqual(parked.map(([name]) => [name, name.startsWith('imported') ? 0 : 1]));
    expect(hook.all.filter(({ body }) => body.includes('quillon'))).toEqual([]);
  });

  test('search finds a run by its words, and never by what is masked or erased', () => expectSearchable(server));

  test('every view of every run opens, and none shows what is masked or erased', async () => {
    await expectOfEach(
      async ({ id }) => (await logOf(server, id, agent)).join().includes(MASKED_VALUE),
      ({ masked = false }) => masked,
    );
    const lists = 'runs run-stats inbox audit/register audit/register.csv audit/actions audit/actions.csv audit/bundle';
    const addresses = Object.values(await ofEach(({ id }) => addressesOf(server, id))).flat();
    const leaks = [];
    for (const path of [...addresses, '/v1/runs', ...lists.split(' ').map((list) => `/api/${list}`)]) {
      if (SECRETS.test((await read(server, path)).text)) leaks.push(path);
    }
    expect(leaks).toEqual([]);
  });

  test('the store verifies, and its bundle verifies and imports as the same logs', async () => {
    const erased = Object.values(zoo).filter(({ word }) => !word).length;
    expect(await verification(server)).toMatchObject({ verdict: 'intact', runs: Object.keys(zoo).length, erased });
    const bundle = join(scratchDir(), 'bundle');
    expect(await drydock(server, 'export', '--reveal', '--out', bundle)).toMatchObject(DONE);
    expect(await runCli(['verify', bundle])).toMatchObject(DONE);

    const other = await secondServer();
    expect(await drydock(other, 'import', bundle)).toMatchObject(DONE);
    const token = await other.createToken('agent');
    // A log does not show that a person gave a fork its write's result, so that comes back as a write of its own.
    const facts = async (on, id, as) => {
      const { state, status, headHash, writes, copies, failures, branches, divergences, parent } = await get(
        on,
        `/api/runs/${id}`,
      );
      const counts = id === zoo.fork.id ? writes + copies : [writes, copies];
      // Nor does it show a hold, so no open write may be sent until a person has decided.
      const parks = on === server && status === 'needs_reconciliation';
      return {
        state: parks ? 'parked' : state,
        status,
        headHash,
        counts,
        failures,
        branches,
        divergences,
        parent,
        log: await logOf(on, id, as),
      };
    };
    await expectOfEach(
      ({ id, word }) => word && facts(other, id, token),
      ({ id, word }) => word && facts(server, id, agent),
    );
    await expectSearchable(other);
  });

  test('a restored backup shows every run, and the inbox, as the store did', async () => {
    const [backup, store] = [join(scratchDir(), 'backup'), await createStore(engine)];
    expect(await drydock(server, 'backup', backup)).toMatchObject(DONE);
    const restore = ['restore', backup, '--keep-tokens', '--new-key', '--data', store.dataDir];
    expect(await runCli(restore, { DATABASE_URL: store.databaseUrl })).toMatchObject(DONE);
    const other = await secondServer(store);
    const shown =
      (on) =>
      async ({ id }) => [
        await logOf(on, id, agent),
        ...(await Promise.all(
          ['', '/steps', '/attempts', '/standing'].map((part) => get(on, `/api/runs/${id}${part}`)),
        )),
      ];
    await expectOfEach(shown(other), shown(server));
    expect((await other.request('GET', '/api/me', outsiders[1])).json.projects).toEqual(['outside']);
    expect(await get(other, '/api/people')).toEqual(await get(server, '/api/people'));
    expect(await get(other, '/api/inbox')).toEqual(await get(server, '/api/inbox'));
    expect((await verification(other)).verdict).toBe('intact');
    await expectSearchable(other);
  });

  const ON_A_RUN = /\/(client-runs|runs|graphs)\/:id/;

  // The gate is the same code on both engines.
  test.runIf(engine === 'postgres')(
    'to another project, every route answers of every run as of a made-up one',
    async () => {
      // The routes that read a body before they look at the run would take this one.
      const body = { token: `dt_${'0'.repeat(32)}`, continueAt: 0, before: 1, answered: true, seq: 3, output: {} };
      async function answer(route: string, id: string, as) {
        const [method, path] = route.replace(':id', id).replace(/:\w+/g, '3').split(' ');
        const { status, text } = await server.request(method, path, {
          ...as,
          body: method === 'GET' ? undefined : body,
        });
        return `${status} ${text.replaceAll(id, 'ID')}`;
      }
      const standing = () =>
        Promise.all(['/v1/runs', '/api/inbox', '/api/audit/actions'].map((path) => get(server, path)));
      const before = await standing();
      const routes = ROUTES.filter((route) => ON_A_RUN.test(route));
      expect(routes.length).toBeGreaterThan(60);
      for (const [nth, route] of routes.entries()) {
        const madeUp = await Promise.all(outsiders.map((as) => answer(route, randomUUID(), as)));
        const askerOf = (run: Specimen) => (nth + Object.values(zoo).indexOf(run)) % outsiders.length;
        await expectOfEach(
          async (run) => `${route}: ${await answer(route, run.id, outsiders[askerOf(run)])}`,
          (run) => `${route}: ${madeUp[askerOf(run)]}`,
        );
      }
      expect(await standing()).toEqual(before);
    },
  );

  test('to another project, no list, count, search or export holds anything of the zoo', async () => {
    const { id } = zoo['parked write'];
    const batch = (await server.request('POST', '/api/batches?state=parked')).json;
    await server.request('POST', `/api/batches/${batch.id}/confirm`, { body: { reason: 'ORD-7000', count: 0 } });
    const frozen = (await server.request('POST', '/api/audit/populations', { body: {} })).json;
    const queries = ['', '?q=ORD-7000', '?project=default', '?state=parked', '?tool=pay', `?run=${id}`];
    queries.push('?scope=register', `?population=${frozen.id}`, '?outcome=parked', '?given=orders-7000', '?days=0');
    const paths = ROUTES.filter(
      (route) => /^GET (?!\/api\/(live|sign-in|openapi))/.test(route) && !ON_A_RUN.test(route),
    )
      .map((route) => route.slice(4).replace(':id', batch.id))
      .flatMap((path) => queries.map((query) => path + query));
    const marks = [
      ...Object.values(zoo).flatMap((run) => [run.id, run.word ?? []].flat()),
      batch.id,
      hook.id,
      'orders-7',
    ];
    const leaks = [];
    for (const path of paths) {
      for (const { status, text } of await Promise.all(outsiders.map((as) => server.request('GET', path, as)))) {
        // A refusal, a manifest and an export's line in the action log repeat what was asked.
        const shown = text.replace(/(?:\b(?:q|given)[=\\":]+|run=|no run |or thread \\")[\w-]+/g, '');
        leaks.push(...marks.filter((mark) => status >= 500 || shown.includes(mark)).map((mark) => `${path}: ${mark}`));
      }
    }
    expect(leaks).toEqual([]);
    const counted = async (path) => (await read(server, path, outsiders[2])).json;
    expect(Object.values((await counted('/api/runs')).counts).filter(Boolean)).toEqual([]);
    expect(await counted('/api/run-stats')).toMatchObject({ total: 0, tools: [], agents: [] });
    expect(await counted('/api/audit/register')).toMatchObject({ count: 0, totals: [] });
  });

  test('no table holds what was erased', async () => {
    expect(await tablesHolding(server, MASKED_VALUE)).toContain('events');
    expect(await tablesHolding(server, ERASED_VALUE)).toEqual([]);
  });
});
