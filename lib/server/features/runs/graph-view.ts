/** What the graph page and the resolve page show of a run's graph. Values are read anew, through the reader's mask. */

import type { Payload } from '@/lib/api/payload';
import type { EdgeValues, GraphNode, GraphView, WriteSourcesView } from '@/lib/api/runs/graph-answers';
import { Refusal } from '@/lib/domain/refusal';
import { neighbourhoodOf, relativesOf } from '@/lib/domain/runs/graph/neighbourhood';
import type { Row, ShownStep } from '@/lib/domain/runs/graph/shapes';
import { inputIn, outputIn, valueAt } from '@/lib/domain/runs/graph/step-values';
import { WriteSources } from '@/lib/domain/runs/graph/write-sources';
import { type Json, member } from '@/lib/json/value';
import type { Place } from '@/lib/server/ledger/place';
import { placeKey } from '@/lib/server/ledger/place';
import { projectOfRun } from '@/lib/server/ledger/projects';
import { type Reader, showPayload } from '@/lib/server/visibility/payloads';
import { existingRun, shownEvent, shownEvents } from '@/lib/server/visibility/shown-events';
import { readGraph, runReport } from './read-graph';
import { readStepsAt } from './steps';

const DRAWN_WHOLE = 40;
const NEIGHBOURHOOD = 20;
const RANKED = 12;
const EDGES_LISTED = 100;

/** The step that an event belongs to. A copy belongs to its original. */
async function stepAt(
  reader: Reader,
  steps: readonly ShownStep[],
  run: string,
  seq: number,
): Promise<ShownStep | undefined> {
  const holding = (at: number): ShownStep | undefined =>
    steps.find((step) => step.run === run && (step.seq === at || step.endSeq === at));
  const direct = holding(seq);
  if (direct) return direct;
  const [row] = await reader.database.query<[string]>('select note from events where run_id = $1 and seq = $2::int8', [
    run,
    seq,
  ]);
  const { copyOf, closes } = JSON.parse(row?.[0] ?? '{}');
  const earlier = closes ?? copyOf;
  return earlier < seq ? stepAt(reader, steps, run, earlier) : undefined;
}

/** Gives each call the words that the timeline has for it, and each write its description. */
async function addTitles(reader: Reader, nodes: readonly GraphNode[]): Promise<void> {
  const placeOf = ({ run, seq }: GraphNode): Place => ({ runId: run, seq });
  const read = await readStepsAt(reader, nodes.map(placeOf));
  for (const node of nodes) {
    const step = read.get(placeKey(placeOf(node)))?.step;
    if (step?.call) node.title = step.title;
    node.write = step?.write;
  }
}

/** `seq` selects a step. `near` only keeps the drawing around one. */
export async function graphView(
  reader: Reader,
  id: string,
  at: { seq?: number; near?: number; run?: string },
): Promise<GraphView> {
  const report = await runReport(reader, id);
  const { steps, edges, handoffs, ranking, ...summary } = report;
  const chosen = at.seq === undefined ? undefined : await stepAt(reader, steps, at.run ?? id, at.seq);
  const pending = steps.findLast(({ role, status }) => role === 'write' && status === 'pending');
  const near = at.near === undefined ? undefined : await stepAt(reader, steps, at.run ?? id, at.near);
  const focus = (chosen ?? near ?? pending ?? summary.keystone ?? steps[0])?.idx;
  const drawn = neighbourhoodOf(summary.n, edges, focus ?? 0, summary.n <= DRAWN_WHOLE ? DRAWN_WHOLE : NEIGHBOURHOOD);
  const relatives = chosen && relativesOf(edges, chosen.idx);
  const standingOf = (idx: number): GraphNode['standing'] =>
    idx === chosen?.idx
      ? 'selected'
      : relatives?.sources.has(idx)
        ? 'source'
        : relatives?.dependants.has(idx)
          ? 'dependant'
          : undefined;
  const nodeOf = ({ idx, score, reach }: Row): GraphNode => ({
    ...(steps[idx] as ShownStep),
    score,
    reach,
    standing: standingOf(idx),
  });
  const [into, outOf] = [
    edges.filter(({ consumer }) => consumer === chosen?.idx),
    edges.filter(({ source }) => source === chosen?.idx),
  ];
  const direct = [...into.slice(0, EDGES_LISTED), ...outOf.slice(0, EDGES_LISTED)];
  const linked = new Set(direct.flatMap(({ consumer, source }) => [consumer, source]));
  const view: GraphView = {
    ...summary,
    nodes: ranking
      .filter(({ idx }) => drawn.has(idx))
      .map(nodeOf)
      .sort((a, b) => a.idx - b.idx),
    edges: edges.filter(({ consumer, source }) => drawn.has(consumer) && drawn.has(source)),
    handoffs: handoffs.filter(([earlier, later]) => drawn.has(earlier) && drawn.has(later)),
    ranking: ranking.filter((row, place) => place < RANKED || row === summary.topToolCall).map(nodeOf),
    focus,
    selected: chosen &&
      relatives && { idx: chosen.idx, sources: relatives.sources.size, dependants: relatives.dependants.size },
    direct: chosen && {
      edges: direct,
      nodes: ranking.filter(({ idx }) => linked.has(idx) && !drawn.has(idx)).map(nodeOf),
      omitted: {
        sources: Math.max(0, into.length - EDGES_LISTED),
        dependants: Math.max(0, outOf.length - EDGES_LISTED),
      },
    },
  };
  await addTitles(reader, [...view.nodes, ...view.ranking, ...(view.direct?.nodes ?? [])]);
  return view;
}

export async function edgeValues(reader: Reader, id: string, consumer: number, source: number): Promise<EdgeValues> {
  const { steps, edges } = await runReport(reader, id);
  const edge = edges.find((other) => other.consumer === consumer && other.source === source);
  const [from, to] = [steps[source], steps[consumer]];
  if (!edge || !from || !to) throw new Refusal('not_found', 'These two steps have no edge between them.');
  const places: [Place, Place] = [
    { runId: from.run, seq: from.endSeq ?? from.seq },
    { runId: to.run, seq: to.seq },
  ];
  const [ended, began] = (await shownEvents(reader, places)).map(({ json }) => member(json, 'event', 'payload'));
  const show = (root: Json | undefined, path: string, place: Place): Payload | undefined => {
    const value = root && valueAt(root, path);
    return value && showPayload(value, place);
  };
  const output = from.endSeq === undefined ? undefined : outputIn(ended);
  const result = output === member(ended, 'drydock') && from.status === 'ok' ? '$.output' : '$';
  return {
    evidence: edge.evidence.map((evidence) => ({
      ...evidence,
      output: show(output, evidence.from ?? result, places[0]),
      input:
        evidence.assumed || evidence.relation === 'channel'
          ? undefined
          : show(inputIn(began), evidence.to ?? '$', places[1]),
    })),
  };
}

export async function writeSources(reader: Reader, place: Place): Promise<WriteSourcesView> {
  const run = await existingRun(reader, place.runId);
  const event = (await shownEvent(reader, place))?.event;
  if (event?.kind !== 'ToolCallRequested')
    throw new Refusal('not_found', `This run has no tool call at seq ${place.seq}.`);
  // A branch's values may come from any run above it. If those do not lead back to it, it is read alone.
  for (const root of new Set([run.head?.parent?.root ?? run.id, run.id])) {
    if ((await projectOfRun(reader.database, root)) !== run.project) continue;
    const sources = new WriteSources(place, event.payload.input);
    await readGraph(reader, root, sources, () => sources.inputs !== undefined);
    if (sources.inputs) return { inputs: sources.inputs, omitted: sources.omitted };
  }
  // A copy made no request of its own.
  return { inputs: [], omitted: 0 };
}
