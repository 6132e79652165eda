/** The decision graph on its way to a person. */
import { z } from 'zod';
import { runId } from '@/lib/domain/event-schema';
import type { Report, Row, Summary } from '@/lib/domain/graph/report';
import type { Edge, Evidence, GraphStep } from '@/lib/domain/graph/steps';
import type { WriteInput } from '@/lib/domain/graph/write-sources';
import type { Payload } from './payload';
import { runParams, wholeNumber } from './runs';

export const graphQuery = z.object({ seq: wholeNumber.optional(), run: runId.optional() });
export const edgeParams = runParams.extend({ consumer: wholeNumber, source: wholeNumber });

export interface GraphNode extends Omit<GraphStep, 'deps'>, Pick<Row, 'score' | 'reach'> {
  /** To the selected step, along any path. */
  standing?: 'selected' | 'source' | 'dependant';
}

export interface GraphView extends Summary {
  /** Every step of a small run, and of a large one those around the step in focus. Edges are between these. */
  nodes: GraphNode[];
  edges: Edge[];
  handoffs: Report['handoffs'];
  /** The head of the ranking, and the highest-ranked tool call if that is further down. */
  ranking: GraphNode[];
  focus: number | undefined;
  /** How many steps it rests on, and rest on it, in the whole graph. */
  selected?: { idx: number; sources: number; dependants: number };
}

/** A value is missing where the log does not hold it. */
export interface EdgeValues {
  evidence: (Evidence & { output?: Payload; input?: Payload })[];
}

export interface WriteSourcesView {
  inputs: WriteInput[];
  omitted: number;
}
