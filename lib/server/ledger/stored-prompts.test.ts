import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Client, Recorder } from '@/lib/sdk';
import { withStore } from '@/test/inspect-store';
import { startProxy } from '@/test/proxy';
import { ADMIN_TOKEN, runCli } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

describe.each(FEATURE_ENGINES)('recorded prompts on %s', (engine) => {
  const server = useServer(engine);
  const drydock = (args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: ADMIN_TOKEN });
  const logOf = async (id) => (await server.request('GET', `/v1/client-runs/${id}/log`)).json.log;

  /** Each of `turns` is one invoke's prompts. */
  async function record(id, turns, url = server.url) {
    for (const prompts of turns) {
      const run = await Recorder.open(new Client({ url, token: server.token }), id, {
        head: {},
        recordPrompts: true,
        onFork() {},
      });
      for (const body of prompts)
        await run.model({ hash: randomUUID(), body: () => body }, async () => ({ value: 'ok' }));
      await run.release();
    }
  }

  test('each is read back as it was given, and verifies, however they overlap', async () => {
    const message = fc.oneof(fc.constantFrom('é', '😀 "x"', '\ud800', 1, [], { role: 'user', content: '[1,2]' }));
    const edit = fc.record({
      drop: fc.nat(3),
      add: fc.array(message, { maxLength: 3 }),
      system: fc.constantFrom('[1]', 'ü'),
    });
    const edits = fc.array(fc.array(edit, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(edits, async (turns) => {
      let messages = [];
      const bodies = turns.map((turn) =>
        turn.map(({ drop, add, system }) => {
          messages = [...messages.slice(0, drop > 2 ? -1 : undefined), ...add];
          return { system, messages, after: 1 };
        }),
      );
      const id = randomUUID();
      await record(id, bodies);
      expect((await logOf(id)).flatMap(({ event }) => event.payload.request_body ?? [])).toEqual(bodies.flat());
    });
    await fc.assert(property, { seed: 21, numRuns: 20 });
    expect(await drydock(['verify'])).toMatchObject({ code: 0 });
  });

  test('a long chat sends, fetches and stores each message once, and can still be erased', async () => {
    const [id, messages, moved] = [randomUUID(), [], []];
    const proxy = await startProxy(server.url, {
      after: (_path, body, { text }) => void moved.push(moved.pop() + body.length + text.length),
    });
    for (let turn = 0; turn < 30; turn++) {
      messages.push({ role: 'user', content: `${turn} ${'word '.repeat(400)}` });
      moved.push(0);
      await record(id, [[{ messages }]], proxy.url);
    }
    proxy.close();
    expect(moved[29]).toBeLessThan(1.2 * moved[9]);
    const stored = 'select sum(octet_length(envelope))::int from events where run_id = $1';
    const [[bytes]] = await withStore(server, ({ query }) => query(stored, [id]));
    expect([bytes < 100_000, (await logOf(id)).at(-2).event.payload.request_body]).toEqual([true, { messages }]);

    await server.request('POST', `/v1/runs/${id}/abandon`, { body: {} });
    expect(await drydock(['erase', id, '--reason', 'asked', '--yes'])).toMatchObject({ code: 0 });
    expect(JSON.stringify(await logOf(id))).not.toContain('word');
    expect(await drydock(['verify'])).toMatchObject({ code: 0 });
  });
});
