/** The decision graph on its way to a person. */
import { z } from 'zod';
import { writeDescription } from '@/lib/api/cases/write-description';
import { payloadSchema } from '@/lib/api/payload';
import { evidence, graphRow, graphStep, layers, scores, summary, writeInput } from '@/lib/domain/runs/graph/shapes';

const number = z.number();

export const graphReport = summary.extend({ ranking: z.array(graphRow), steps: z.array(graphStep), ...layers });

export const graphNode = graphStep.extend({
  ...scores,
  /** Of a call: its words on the timeline. */
  title: z.string().optional(),
  /** To the selected step, along any path. */
  standing: z.enum(['selected', 'source', 'dependant']).optional(),
  write: writeDescription.optional(),
});
export type GraphNode = z.infer<typeof graphNode>;

export const graphView = summary.extend({
  /** Every step of a small run, and of a large one those around the step in focus. Edges are between these. */
  nodes: z.array(graphNode),
  ...layers,
  /** The head of the ranking, and the highest-ranked tool call if that is further down. */
  ranking: z.array(graphNode),
  focus: number.optional(),
  /** How many steps it rests on, and rest on it, in the whole graph. */
  selected: z.object({ idx: number, sources: number, dependants: number }).optional(),
  /** Its own edges, drawn or not, with the steps at their other ends. `omitted` counts those past 100 on each side. */
  direct: z
    .object({
      edges: layers.edges,
      nodes: z.array(graphNode),
      omitted: z.object({ sources: number, dependants: number }),
    })
    .optional(),
});
export type GraphView = z.infer<typeof graphView>;

/** A value is missing where the log does not hold it. */
export const edgeValues = z.object({
  evidence: z.array(evidence.extend({ output: payloadSchema.optional(), input: payloadSchema.optional() })),
});
export type EdgeValues = z.infer<typeof edgeValues>;

export const writeSourcesView = z.object({ inputs: z.array(writeInput), omitted: number });
export type WriteSourcesView = z.infer<typeof writeSourcesView>;
