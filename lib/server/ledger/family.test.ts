/** A workflow and its branches are counted, masked, searched and erased as one. */
import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { caseOf } from '@/test/payments';
import { runCli } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';

const EMAIL = 'quillon@example.com';
const MAIL = `name = "mail"
effect = "write"
trust_completion = true
input_schema = {}
output_schema = {}
console.mask = ["email"]`;

const mail = defineTool({ name: 'mail', run: () => ({ sent: true }) });
const jot = defineTool({ name: 'jot', effect: 'write', run: () => ({}) });
const broken = defineTool({ name: 'broken', effect: 'read', run: () => Promise.reject(new Error('down')) });

/** Only the innermost branch has the address under its masked name. */
const letters = defineWorkflow({
  name: 'letters',
  async run(context, { wait }) {
    await context.parallel([
      (branch) => branch.tool(jot, { text: `Marmalade for ${EMAIL}` }),
      (branch) =>
        branch.parallel([
          (inner) => inner.tool(mail, { email: EMAIL }),
          (inner) => inner.tool(broken, {}).catch(String),
        ]),
    ]);
    await context.tool(jot, { text: `Wrote to ${EMAIL}` });
    if (wait) await context.ask('More?', z.boolean());
  },
});

describe.each(FEATURE_ENGINES)('a family on %s', (engine) => {
  const server = useServer(engine, { tools: { 'mail.toml': MAIL } });
  const { appOf, get, children } = harness(server);
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  let root, sibling, middle, all;

  async function runLetters(input) {
    const { run } = await appOf({ tools: [mail, jot, broken], workflows: [letters] }).run(letters, input);
    const branches = await children(run);
    return [run, ...branches, ...(await children(branches[1]))];
  }
  const erased = (ids) => Promise.all(ids.map(async (id) => (await get(`/api/runs/${id}/standing`)).erasedAt > 0));

  beforeAll(async () => {
    all = await runLetters({});
    [root, sibling, middle] = all;
  });

  test('a workflow’s counts and report include its branches at any depth', async () => {
    expect(await get(`/api/runs/${root}`)).toMatchObject({ writes: 3, failures: 1, inBranches: { writes: 2 } });
    expect(await get(`/api/runs/${middle}`)).toMatchObject({ writes: 1, failures: 1 });
    expect((await get('/api/runs')).runs).toMatchObject([{ id: root, failures: 1, copies: 0 }]);

    const { steps } = await get(`/api/runs/${all[3]}/steps`);
    const { seq } = steps.find(({ call }) => call === 'write');
    await caseOf(server, all[3], seq).act('notes', { kind: 'correction', text: 'Never arrived' });
    const report = async (id) => (await server.request('GET', `/api/runs/${id}/report`)).text;
    expect(await report(root)).toMatch(new RegExp(`in branch ${all[3]}.*Never arrived.*did in this branch`, 's'));
    expect(await report(sibling)).not.toContain('Never arrived');
  });

  test('a value that one branch masks is in no run’s log and no search, and a match leads to the workflow', async () => {
    for (const id of all) expect(JSON.stringify(await get(`/v1/client-runs/${id}/log`))).not.toContain(EMAIL);
    await expect
      .poll(async () => (await get('/api/runs?q=marmalade')).runs, { timeout: 10_000 })
      .toMatchObject([{ id: sibling, workflow: { id: root, name: 'letters' } }]);
    expect((await get('/api/runs?q=quillon')).runs).toEqual([]);
  });

  test('erasing a branch erases the family, and says so first', async () => {
    const preview = async (...flags) => (await drydock('erase', '--person', 'marmalade', ...flags)).stderr;
    expect(await Promise.all([preview(), preview('--keep', middle)])).toEqual([
      expect.stringContaining('erase 5 runs'),
      expect.stringContaining('erase 0 runs'),
    ]);
    expect((await drydock('erase', sibling, '--reason', 'Asked')).stderr).toContain('its workflow (5 runs)');
    expect((await drydock('erase', sibling, '--reason', 'Asked', '--yes')).code).toBe(0);
    expect(await erased(all)).toEqual(Array(5).fill(true));
    const { text } = await server.request('GET', `/api/runs/${root}/steps?from=0`);
    expect(text).toContain('Parallel branches');
    expect(text).not.toContain('0 items');
    expect((await get(`/api/runs/${root}`)).writes).toBe(3);
    expect((await drydock('verify')).code).toBe(0);
  });

  test('no branch is erased while its workflow is open, by name or by age', async () => {
    const [open, closed] = [await runLetters({ wait: true }), await runLetters({})];
    expect((await drydock('erase', open[1], '--reason', 'Asked', '--yes')).stderr).toContain(`abandon run ${open[0]}`);
    expect((await drydock('erase', '--older-than', '0', '--reason', 'Old', '--yes')).stdout).toContain('erased: 5.');
    expect(await erased([...open, ...closed])).toEqual([...Array(5).fill(false), ...Array(5).fill(true)]);
  });
});
