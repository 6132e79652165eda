import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { reachOf } from './reach';
import { analyze } from './report';

const GRADE = { d: 'declared', i: 'inferred' };

/** `2>1` says that step 2 depends on step 1. A trailing letter marks it declared or inferred. */
function report(n, edges = '', gates = {}) {
  const steps = Array.from({ length: n }, (_, idx) => ({ idx, kind: 'decision', agent: `s${idx}`, deps: [] }));
  for (const [, consumer, src, grade] of edges.matchAll(/(\d+)>(\d+)(\w?)/g))
    steps[consumer].deps.push({ src: Number(src), grade: GRADE[grade] ?? 'observed' });
  return analyze({ steps, adapter: 'test', completeness: 'complete', gaps: {} }, gates);
}
const scores = ({ ranking }) => ranking.toSorted((a, b) => a.idx - b.idx).map(({ score }) => Number(score.toFixed(3)));
const DENSE = '1>0 2>0 2>1 3>1 3>2 4>1 4>2 4>3';

describe('scores', () => {
  it.each([
    ['a diamond', 5, '1>0 2>0 3>1 3>2 4>3', 0.5, 1, [1, 0.5, 0.5, 0.25, 0], 0],
    ['a tie', 5, '2>0 3>1 4>2 4>3', 0.4, 1, [0.5, 0.5, 0.25, 0.25, 0], 0],
    ['exactly half observed', 4, '2>1 3>2d', 0.333, 0.5, [0, 0.667, 0.333, 0], 1],
    ['branches with no join', 6, '2>1 5>2', 0.133, 1, [0, 0.4, 0.2, 0, 0, 0], 1],
    ['a density under the limit', 5, DENSE, 0.8, 1, [1, 0.75, 0.5, 0.25, 0], 0],
  ])('%s', (_name, n, edges, rho, observed, expected, keystone) => {
    const result = report(n, edges);
    expect(result).toMatchObject({
      state: 'scored',
      keystone: { idx: keystone },
      coverage: { observedFraction: observed },
    });
    expect(result.coverage.rho).toBeCloseTo(rho, 3);
    expect(scores(result)).toEqual(expected);
  });

  it.each([
    ['under half observed', 4, '1>0 2>1d 3>2i', 0.5, 'low_coverage', 'only 1 of 3 edges (33%)'],
    ['a density at the limit', 5, `${DENSE} 3>0`, 0.9, 'low_coverage', '90% of all pairs'],
    ['two steps', 2, '1>0', 1, 'low_coverage', '100% of all pairs'],
    ['no edges', 3, '', 0, 'low_coverage', 'no step using'],
    ['one step', 1, '', 0, 'single_decision', 'fewer than two'],
    ['no steps', 0, '', 0, 'single_decision', 'fewer than two'],
  ])('are withheld for %s', (_name, n, edges, rho, state, reason) => {
    const result = report(n, edges);
    expect(result).toMatchObject({ state: `no_score:${state}`, keystone: null, runScore: null, coverage: { rho } });
    expect(result.ranking.map(({ idx, score }) => [idx, score])).toEqual(
      Array.from({ length: n }, (_, idx) => [idx, null]),
    );
    expect(result.notes[0]).toContain(reason);
  });

  it('follow other gates when given them', () => {
    expect(report(4, '1>0 2>1d 3>2i', { minObserved: 0.3 }).state).toBe('scored');
    expect(report(5, DENSE, { maxRho: 0.8 }).state).toBe('no_score:low_coverage');
  });

  it('count a repeated edge once, and a self, forward or dangling one not at all', () => {
    expect(report(3, '1>0i 1>0 1>0d 1>1 0>2 2>9').edges).toMatchObject([{ consumer: 1, source: 0, grade: 'observed' }]);
  });

  it.each([
    [[{ idx: 0 }, { idx: 0 }], 'Two steps have the idx 0'],
    [[{ idx: 0.5 }], 'must be an integer'],
    [[{ idx: 0, kind: 'thought' }], 'not thought'],
    [[{ idx: 0, deps: [{ src: '1' }] }], 'not an integer'],
  ])('refuse %j', (steps, message) => {
    const graph = { steps: steps.map((step) => ({ kind: 'decision', ...step })), gaps: {} };
    expect(() => analyze(graph)).toThrow(message);
  });
});

it('counts reach as a search does, across blocks of bits', () => {
  const picks = fc.array(fc.array(fc.nat(), { maxLength: 2 }), { minLength: 1030, maxLength: 2200, size: 'max' });
  fc.assert(
    fc.property(picks, (lists) => {
      const sources = lists.map((list, at) => (at === 0 ? [] : list.map((pick) => pick % at)));
      const expected = sources.map(() => 0);
      for (const own of sources) {
        const seen = new Set(own);
        for (const source of seen) for (const next of sources[source]) seen.add(next);
        for (const source of seen) expected[source]++;
      }
      expect([...reachOf(sources)]).toEqual(expected);
    }),
    { numRuns: 5 },
  );
});
