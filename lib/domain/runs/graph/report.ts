/** Coverage, blast scores and the keystone. A score that the gates withhold is null, and never 0. */
import { caveatsOf, type Gates, withheldBecause } from './caveats';
import { GRADES } from './grades';
import { reachOf } from './reach';
import type { Coverage, Edge, Row, Summary } from './shapes';
import type { Graph, GraphStep, ScorableStep } from './steps';

export interface Report<Node extends ScorableStep = GraphStep> extends Summary {
  ranking: Row[];
  steps: Omit<Node, 'deps'>[];
  edges: Edge[];
  /** The execution layer. Each step is also emitted by its `agent`. */
  handoffs: [earlier: number, later: number][];
}

function check({ idx, kind, deps = [], execPreds = [] }: ScorableStep, seen: ReadonlyMap<number, number>): void {
  if (!Number.isInteger(idx)) throw new TypeError(`A step's idx must be an integer, not ${idx}.`);
  if (seen.has(idx)) throw new TypeError(`Two steps have the idx ${idx}.`);
  if (kind !== 'decision' && kind !== 'tool_call')
    throw new TypeError(`Step ${idx} must be a decision or a tool_call, not ${kind}.`);
  if (!execPreds.every(Number.isInteger) || !deps.every(({ src }) => Number.isInteger(src)))
    throw new TypeError(`Step ${idx} has an edge whose end is not an integer.`);
}

/** One edge per earlier source, with the best grade and all the evidence. */
function edgesOf({ idx, deps = [] }: ScorableStep, earlier: ReadonlyMap<number, number>): Edge[] {
  const merged = new Map<number, Edge>();
  for (const { src, grade = 'inferred', evidence = [], resource } of deps) {
    const known = merged.get(src);
    if (known) {
      if (GRADES.indexOf(grade) < GRADES.indexOf(known.grade)) known.grade = grade;
      known.evidence = known.evidence.concat(evidence);
      known.resource ??= resource;
    } else if (earlier.has(src)) merged.set(src, { consumer: idx, source: src, grade, evidence, resource });
  }
  return [...merged.values()];
}

function coverageOf(n: number, edges: readonly Edge[]): Coverage {
  const counts = { observed: 0, declared: 0, inferred: 0 };
  for (const { grade } of edges) counts[grade]++;
  const rho = n < 2 ? 0 : (2 * edges.length) / (n * (n - 1));
  return { edges: edges.length, ...counts, rho, observedFraction: counts.observed / (edges.length || 1) };
}

function figuresOf(steps: readonly ScorableStep[], sources: readonly number[][]): Summary['figures'] {
  const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 0);
  const depths: number[] = [];
  const dependants = steps.map(() => 0);
  for (const own of sources) {
    depths.push(largest(own.map((source) => (depths[source] as number) + 1)));
    for (const source of own) (dependants[source] as number)++;
  }
  const toolCalls = steps.filter(({ kind }) => kind === 'tool_call').length;
  return {
    toolCalls,
    decisions: steps.length - toolCalls,
    agents: new Set(steps.map(({ agent }) => agent)).size,
    depDepth: largest(depths),
    maxBlastIndeg: largest(dependants),
    maxAuditOutdeg: largest(sources.map(({ length }) => length)),
  };
}

export function analyze<Node extends ScorableStep>(graph: Graph<Node>, gates: Gates = {}): Report<Node> {
  const { steps, adapter, completeness } = graph;
  const n = steps.length;
  const positions = new Map<number, number>();
  const edges: Edge[] = [];
  const handoffs: Report['handoffs'] = [];
  const sources = steps.map((step, at) => {
    check(step, positions);
    const own = edgesOf(step, positions);
    for (const edge of own) edges.push(edge);
    for (const earlier of step.execPreds ?? (at > 0 ? [(steps[at - 1] as Node).idx] : []))
      if (positions.has(earlier)) handoffs.push([earlier, step.idx]);
    positions.set(step.idx, at);
    return own.map(({ source }) => positions.get(source) as number);
  });

  const coverage = coverageOf(n, edges);
  const withheld = withheldBecause(n, coverage, gates);
  const reaches = withheld ? undefined : reachOf(sources);
  const ranking = steps
    .map(({ idx, agent, kind }, at): Row => {
      const reach = reaches?.[at] ?? null;
      return { idx, agent, kind, reach, score: reach === null ? null : reach / (n - 1) };
    })
    .sort((a, b) => (b.reach ?? 0) - (a.reach ?? 0) || a.idx - b.idx);
  const scored = withheld ? [] : ranking;
  return {
    state: !withheld ? 'scored' : n < 2 ? 'no_score:single_decision' : 'no_score:low_coverage',
    withheld,
    adapter,
    completeness,
    n,
    coverage,
    figures: figuresOf(steps, sources),
    keystone: scored[0] ?? null,
    topToolCall: scored.find(({ kind }) => kind === 'tool_call') ?? null,
    runScore: scored[0]?.score ?? null,
    notes: caveatsOf(graph, coverage, edges, withheld),
    ranking,
    steps: steps.map(({ deps: _, ...step }) => step),
    edges,
    handoffs,
  };
}
