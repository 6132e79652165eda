/** The decision graph: its scores and speed beside the `auditable` package's, and a long log beside appends. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { test } from '@/e2e/fixtures';
import { preparePython } from '@/examples/expenses/python';
import { analyze } from '@/lib/domain/runs/graph/report';
import { residentMb } from '@/test/memory';
import { SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { ENGINES, scratchDir } from '@/test/store';
import { command } from './command';
import { median, rounded, timed } from './measure';

const PEER = join(import.meta.dirname, 'auditable');

function auditable(graphs) {
  const python = process.env.AUDITABLE_PYTHON ?? preparePython(PEER);
  return JSON.parse(
    execFileSync(python, [join(PEER, 'score.py')], { input: JSON.stringify(graphs), encoding: 'utf8' }),
  );
}

/** The Park-Miller generator. */
function seeded(seed) {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Each step rests on each of the `window` before it with probability `density`. */
function randomSteps(random, n, density, observed, window = n) {
  return Array.from({ length: n }, (_, idx) => ({
    idx,
    agent: `agent ${idx % 3}`,
    kind: random() < 0.5 ? 'decision' : 'tool_call',
    deps: Array.from({ length: Math.min(idx, window) }, (_, back) => idx - 1 - back)
      .filter(() => random() < density)
      .map((src) => ({ src, grade: random() < observed ? 'observed' : random() < 0.5 ? 'declared' : 'inferred' })),
  }));
}

function ours(steps) {
  const { state, coverage, runScore, ranking } = analyze({
    steps,
    adapter: 'bench',
    completeness: 'complete',
    gaps: {},
  });
  return {
    state,
    rho: coverage.rho,
    runScore,
    scores: ranking.sort((a, b) => a.idx - b.idx).map(({ score }) => score),
  };
}

test('scores equal auditable’s on 500 random graphs', () => {
  const random = seeded(20_260_830);
  const graphs = Array.from({ length: 500 }, () =>
    randomSteps(random, Math.floor(random() * 40), random() ** 2, 0.35 + 0.65 * random()),
  );
  const theirs = auditable(graphs).map(({ ms: _, ...result }) => result);
  expect(graphs.map(ours)).toEqual(theirs);
  console.log('scored', theirs.filter(({ state }) => state === 'scored').length, 'of', theirs.length);
});

test('scoring 2,000 steps', async () => {
  const steps = randomSteps(seeded(7), 2000, 0.3, 0.9, 6);
  const [{ ms, ...theirs }] = auditable([steps]);
  const times = [];
  for (let repeat = 0; repeat < 5; repeat++) times.push(await timed(() => ours(steps)));
  expect(ours(steps)).toEqual(theirs);
  console.log({ auditableMs: rounded(ms), firstMs: rounded(times[0]), medianMs: rounded(median(times)) });
});

/** A thread with no prompts, in which each tool call uses the id that the one before it returned. */
function longThread(events) {
  const log = salvorLog('long');
  for (let nth = 0; log.envelopes.length < events; nth++) {
    const [seq, args] = [log.envelopes.length, { order: `ord_${1e6 + nth}`, cents: 4200 + nth }];
    const data = { content: 'I will look at the next order.', tool_calls: [{ name: 'send', args, id: `call_${nth}` }] };
    log
      .add('ModelCallRequested', { seq, request_hash: `sha256:${nth}`, performed_by: 'client' })
      .add('ModelCallCompleted', { seq, response: { type: 'ai', data }, usage: { input_tokens: 9, output_tokens: 1 } })
      .write('send', args, { status: 'paid', next: `ord_${1e6 + nth + 1}` });
  }
  return log;
}

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: SCENE_TOOLS } });

    test('a log of 50,000 events, beside appends', async ({ server }) => {
      const log = longThread(50_000);
      const store = writeSalvorStore(join(scratchDir(), 'salvor.db'), [log]);
      await command(server, ['import', store]);
      // So that the import's garbage does not pass for room that the analysis had.
      await server.restart();
      const run = await startRun(server, 'beside');

      async function beside(work) {
        const [steps, memory] = [[], [residentMb(server.process.pid)]];
        let ms;
        const working = timed(work).then((took) => (ms = took));
        for (; ms === undefined; await sleep(20)) {
          steps.push(await timed(() => run.call('fetch')));
          memory.push(residentMb(server.process.pid));
        }
        await working;
        const figures = {
          ms,
          stepMedianMs: median(steps),
          stepWorstMs: Math.max(...steps),
          startMb: memory[0],
          addedMb: Math.max(...memory) - memory[0],
        };
        return JSON.stringify(figures, (_key, value) => (typeof value === 'number' ? rounded(value) : value));
      }
      console.log(engine, 'idle', await beside(() => sleep(2000)));
      const analysis = async () =>
        expect((await server.request('GET', `/api/graphs/${log.id}`)).json).toMatchObject({
          state: 'scored',
          n: 25_000,
        });
      console.log(engine, 'first', await beside(analysis));
      console.log(engine, 'cached', await beside(analysis));
    });
  });
}
