import { expect, test } from 'vitest';
import { z } from 'zod';
import { offlineSearch, researchApp, researchAuto, scriptedAuthor } from '@/examples/research/research';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { defineTool } from './index';

const server = useServer('postgres');
const { appOf, run, log, children } = harness(server);
const tools = ['web_search', 'web_fetch'].map((name) =>
  defineTool({ name, effect: 'read', input: z.object({ q: z.string() }), run: ({ q }) => `${name}:${q}` }),
);
const authored = (source) =>
  run({ mode: 'llm_authored', description: 'Do it.', usesTools: ['webSearch'] }, { tools, model: () => source });

test('a body is written for each new run, frozen in its log, and its calls are steps', async () => {
  let written = 0;
  const app = appOf(researchApp(offlineSearch, (request) => ++written && scriptedAuthor(request)));
  const [first] = [
    await app.run(researchAuto, { topic: 'x' }),
    await app.run(researchAuto, { topic: 'x' }),
    await app.run(researchAuto, { topic: 'x' }, { id: 'once' }),
    await app.resume('once'),
  ];
  const events = await log(first.run);
  expect([written, first.output, events.filter(({ tool }) => tool === 'web_search').length]).toEqual([
    3,
    expect.stringContaining('R:x risks'),
    3,
  ]);
  expect(events[3].drydock).toMatchObject({
    kind: 'script',
    source: expect.stringContaining('tools.webSearch'),
    digest: expect.stringMatching(/^sha256:/),
  });
});

test.each([
  [
    '[typeof tools.webSearch, typeof tools.webFetch, typeof fetch, typeof require, typeof process]',
    ['function', ...Array(4).fill('undefined')],
  ],
  ['await Promise.all(["a", "b"].map((q) => tools.webSearch({ q })))', ['web_search:a', 'web_search:b']],
  ['tools.output({ result: 1 }); tools.output({ result: 2 }); 3', 2],
  ['\'{"a":1}\'', { a: 1 }],
  ['await tools.webSearch({}).catch((error) => error.message.includes("$.q"))', true],
])('%s', async (source, expected) => expect((await authored(source)).output).toEqual(expected));

test.each([
  ['  ', 'wrote no body'],
  ['await tools.webFetch({ q: "a" })', 'TypeError: not a function'],
  ['let = ;', 'SyntaxError'],
  ['await import("node:fs")', 'node:fs'],
  ['tools.webSearch({ q: "a" })', 'ended on a promise'],
  ['await new Promise(() => {})', 'nothing will settle'],
  ['const all = []; for (;;) all.push(new Uint8Array(1e6))', 'memory limit of 64 MiB'],
  ['const all = []; for (;;) all.push({ n: all.length })', 'memory limit of 64 MiB'],
  ['(function down() { down(); })()', 'stack'],
  ['for (;;) await tools.log({ message: "x" })', 'limit of 256 tool calls'],
])('%s fails with %s', async (source, cause) => expect((await authored(source)).error.message).toContain(cause));

test('a script that never yields is stopped, while another composes two workflows beside it', async () => {
  let searches = 0;
  const app = appOf(researchApp(() => `found ${++searches}`, scriptedAuthor));
  const runaway = app.runScript('for (;;);');
  const composing = app.runScript(
    '(await Promise.all(["a", "b"].map((topic) => tools.workflowResearch({ topic })))).length',
  );
  const first = await Promise.race([runaway, composing]);
  expect([first.output, searches, (await children(first.run)).length]).toEqual([2, 6, 2]);
  expect((await runaway).error.message).toMatch('limit of 5 s of computing');
  expect((await app.runScript('Object.keys(tools).join()', { role: 'viewer' })).error.name).toBe('WorkflowDenied');
});
