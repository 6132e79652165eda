import { describe, expect, test } from 'vitest';
import { pathComparison, pathList, stepDiff } from '@/lib/api/runs/comparisons';
import { attemptGrid, foundSteps, outline, stateAt, story } from '@/lib/api/runs/inspect';
import { runStats } from '@/lib/api/runs/run-stats';
import { turnsOf } from '@/lib/client/runs/story-turns';
import { askDesk, divergedRun, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const SOON = { timeout: 15_000 };

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: SCENE_TOOLS });
  const get = (path) => server.request('GET', `/api/runs/${path}`);
  const read = async (schema, path) => schema.parse((await get(path)).json);
  const sides = ({ pairs }) => pairs.map(({ left, right }) => `${left?.seq}|${right?.seq}`).join(' ');

  test('finding, the outline and the state at an event cover a long run, indexed or not', async () => {
    const run = await startRun(server, 'long');
    await run.think('First');
    await run.fillTo(3999);
    await run.begin('send', '{"to":"bank"}');
    await run.fail('The vault said no');
    await run.fillTo(5000);
    await run.call('fetch', '{"from":"vault"}');
    await run.think('Last');
    const seqs = async (query) => {
      const found = [];
      for (let after = ''; after !== undefined; ) {
        const { steps, next } = await read(foundSteps, `${run.id}/find?${query}${after}`);
        found.push(...steps.map(({ seq }) => seq));
        after = next && `&after=${next}`;
      }
      return found;
    };
    async function expectAnswers() {
      expect(await seqs('q=VAULT')).toEqual([3999, 5000]);
      expect(await seqs('q=vault&only=writes')).toEqual([3999]);
      expect(await seqs('q=node-401')).toEqual([401, ...Array.from({ length: 10 }, (_, at) => 4010 + at)]);
      expect(await read(stateAt, `${run.id}/state/3999`)).toMatchObject({
        status: 'needs_reconciliation',
        openCall: 3999,
        writes: 1,
        failures: 0,
      });
      expect(await read(stateAt, `${run.id}/state/5003`)).toMatchObject({
        status: 'running',
        failures: 1,
        tokens: { input: 20, output: 4 },
      });
    }
    await expectAnswers();
    await expect.poll(async () => (await server.request('GET', '/api/runs?q=last')).json.runs.length, SOON).toBe(1);
    await expectAnswers();

    expect(await seqs('only=failures')).toEqual([3999]);
    expect(await seqs('only=model&limit=1')).toEqual([1, 5002]);
    expect(await seqs('q=%25')).toEqual([]);
    const nearest = async (query) => (await read(foundSteps, `${run.id}/find?limit=1&${query}`)).steps[0]?.seq;
    expect([
      await nearest('only=model&before=5003'),
      await nearest('only=model&before=5002'),
      await nearest('only=failures&after=3999'),
    ]).toEqual([5002, 1, undefined]);

    const marked = async () => (await read(outline, `${run.id}/outline`)).stretches.filter(({ writes }) => writes > 0);
    expect(await marked()).toMatchObject([{ seq: 3968, writes: 1, failures: 1, opensAt: 3999 }]);
    await run.call('send');
    expect((await marked()).map(({ opensAt }) => opensAt)).toEqual([3999, 5004]);
    for (const [path, status] of [
      ['find?only=x', 400],
      ['find?limit=0', 400],
      ['state/5006', 404],
      ['compare?left=x&right=branch-1', 400],
      ['compare?left=attempt-9&right=branch-1', 404],
      ['compare?left=branch-3&right=branch-1', 404],
    ])
      expect((await get(`${run.id}/${path}`)).status, path).toBe(status);
  });

  test('the story reads Anthropic and MCP payloads, and the questions that the SDK noted', async () => {
    const run = await startRun(server, 'expenses');
    const blocks = [
      { type: 'text', text: 'Let me look.' },
      { type: 'tool_use', name: 'fetch', input: {} },
    ];
    await run.think({ content: blocks }, { drydock: { question: 'What did I spend?', model: 'small-1' } });
    await run.call('fetch', '{}', '{"content":[{"type":"text","text":"Lunch: 12"}],"isError":false}');
    await run.think({ content: [{ type: 'text', text: `Twelve.\n${'x'.repeat(3991)}😀😀` }] });
    await run.think('Nothing else.', { drydock: { question: 'Anything else?' } });
    const turns = turnsOf((await read(story, `${run.id}/story`)).entries);
    expect(turns).toMatchObject([
      [
        { asked: 'What did I spend?', said: 'Let me look.', model: 'small-1' },
        { step: { text: 'Lunch: 12' } },
        { said: `Twelve.\n${'x'.repeat(3991)}😀😀` },
      ],
      [{ asked: 'Anything else?', said: 'Nothing else.' }],
    ]);
  });

  test('any two paths, attempts or runs compare, and the grid has every marker', async () => {
    const id = await divergedRun(server, 'skillet');
    await askDesk(server, 'skillet', 'Please refund ORD-2630.');
    await askDesk(server, 'skillet', 'Where is ORD-5126?');
    const compare = (left, right) => read(pathComparison, `${id}/compare?left=${left}&right=${right}`);
    const attempts = await compare('attempt-3', 'attempt-2');
    expect([attempts.shared.count, sides(attempts)]).toEqual([2, '5|11 7|undefined 9|undefined']);
    expect(await compare('attempt-1', 'attempt-3')).toMatchObject({ shared: { count: 5 }, pairCount: 0 });
    expect(sides(await compare('branch-11', 'branch-13'))).toBe('1|13 3|15 11|17');

    const other = (await askDesk(server, 'other', 'Please refund my ORD-1042.')).run;
    expect(await compare('branch-1', other)).toMatchObject({
      right: { title: 'other', run: { id: other } },
      pairCount: 5,
    });
    const { parts } = await read(stepDiff, `${id}/diff?left=1&right=1&other=${other}`);
    expect(parts[0].changes[0].words.filter(({ side }) => side).map(({ side, text }) => `${side} ${text}`)).toEqual([
      'after my ',
      'before 2630',
      'after 1042',
    ]);

    const { rows } = await read(attemptGrid, `${id}/grid`);
    expect(
      rows
        .slice(1, 7)
        .map(({ markers }) => markers.map((marker) => (marker?.forked ? 'F' : (marker?.how[0] ?? '.'))).join('')),
    ).toEqual(['lrr.', 'l.r.', 'l.r.', 'l.r.', '.F..', '...F']);
  });

  test('paths and pairs page past 50, each once', async () => {
    const run = await startRun(server, 'forky');
    const calls = async (side, count) => {
      for (let call = 0; call < count; call++)
        await run.call('fetch', JSON.stringify({ call, side: call === 0 ? side : undefined }));
    };
    await run.call('fetch', '{}');
    await calls(0, 60);
    for (let side = 1; side <= 52; side++) {
      await run.forkAfter('fetch', '{}');
      await calls(side, side === 1 ? 60 : 1);
    }
    const first = await read(pathList, `${run.id}/branches`);
    const second = await read(pathList, `${run.id}/branches?after=${first.branches.at(-1).start}`);
    expect([first.branches.length, first.more, second.branches.map(({ attempt }) => attempt), second.more]).toEqual([
      50,
      true,
      [52, 53],
      false,
    ]);
    const pages = [
      await read(pathComparison, `${run.id}/branches/123`),
      await read(pathComparison, `${run.id}/branches/123?from=50`),
    ];
    expect(pages.map(sides).join(' ')).toBe(
      Array.from({ length: 60 }, (_, at) => `${3 + 2 * at}|${123 + 2 * at}`).join(' '),
    );
    expect((await read(attemptGrid, `${run.id}/grid?attempt=41&from=150`)).attempts).toHaveLength(13);
  });

  test('counts and plots are about the filter’s runs', async () => {
    const { run } = await askDesk(server, 'table', 'Refund ORD-4400');
    const output = { order_id: 'ORD-4400', amount_cents: 240_000, refund_id: 're_1', status: 'succeeded' };
    await server.request('POST', `/v1/runs/${run}/resolve`, { body: { output } });
    const stats = async (query) => runStats.parse((await server.request('GET', `/api/run-stats?${query}`)).json);
    await expect
      .poll(() => stats('tool=lookup_order'), SOON)
      .toMatchObject({
        total: 3,
        states: { idle: 2, stalled: 1 },
        tools: [
          ['lookup_order', 3],
          ['refund_order', 2],
          ['refund_large', 1],
        ],
        failures: [],
      });
    const { resolving, periods } = await stats('q=ORD-4400');
    expect(resolving.spread[0]).toEqual(['Under 5 min', 1]);
    expect(resolving.medianMs).toBeLessThan(60_000);
    const { tokens } = (await get(run)).json;
    expect(periods.at(-1)).toMatchObject({ states: { stalled: 1 }, tokens: tokens.input + tokens.output });
    expect((await stats('')).failures).toEqual([['send', 1]]);
  });
});
