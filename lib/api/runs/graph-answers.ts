/** The decision graph on its way to a person. The domain owns these shapes, and the compiler holds each schema to its own. */
import { z } from 'zod';
import { payloadSchema } from '@/lib/api/payload';
import type { Report, Summary } from '@/lib/domain/runs/graph/report';
import { type Edge, GRADES } from '@/lib/domain/runs/graph/steps';
import type { WriteInput } from '@/lib/domain/runs/graph/write-sources';

const [text, number, flag] = [z.string(), z.number(), z.literal(true).optional()];
const counts = <Name extends string>(...names: Name[]): z.ZodRecord<z.ZodType<Name, Name>, z.ZodNumber> =>
  z.record(z.enum(names) as z.ZodType<Name, Name>, number);

const evidence = z.object({
  relation: z.enum([
    'requested_by',
    'result_fed_back',
    'history',
    'handoff',
    'channel',
    'join',
    'value_match',
    'callback_output_to_input',
    'runnable_sequence_adjacency',
    'callback_payload_equality',
  ]),
  from: text.optional(),
  to: text.optional(),
  class: z.enum(['strong', 'weak', 'ambiguous']).optional(),
  digest: text.optional(),
  assumed: flag,
  byOperator: flag,
});

export const edge = z.object({
  consumer: number,
  source: number,
  grade: z.enum(GRADES),
  evidence: z.array(evidence),
  resource: z.object({ namespace: text, resourceId: text }).optional(),
}) satisfies z.ZodType<Edge>;

const scorable = z.object({ idx: number, kind: z.enum(['decision', 'tool_call']), agent: text });
const scores = { reach: number.nullable(), score: number.nullable() };
export const graphRow = scorable.extend(scores);
/** JSON leaves it out, and the domain writes `undefined`. */
const orNone = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> => schema.optional();

export const graphStep = scorable.extend({
  execPreds: z.array(number),
  role: z.enum(['model', 'read', 'write', 'tool', 'task', 'function']),
  status: z.enum(['ok', 'error', 'pending']),
  run: text,
  seq: number,
  endSeq: orNone(number),
  branch: orNone(text),
  parent: orNone(number),
  byOperator: flag,
  error: z.object({ type: text, digest: text }).optional(),
});

const summary = z.object({
  state: z.enum(['scored', 'no_score:single_decision', 'no_score:low_coverage']),
  withheld: text.nullable(),
  adapter: text,
  completeness: z.enum(['complete', 'prefix']),
  n: number,
  coverage: counts(...GRADES, 'edges', 'rho', 'observedFraction'),
  figures: counts('toolCalls', 'decisions', 'agents', 'depDepth', 'maxBlastIndeg', 'maxAuditOutdeg'),
  keystone: graphRow.nullable(),
  topToolCall: graphRow.nullable(),
  runScore: number.nullable(),
  notes: z.array(text),
}) satisfies z.ZodType<Summary>;
const layers = { edges: z.array(edge), handoffs: z.array(z.tuple([number, number])) };

export const graphReport = summary.extend({
  ranking: z.array(graphRow),
  steps: z.array(graphStep),
  ...layers,
}) satisfies z.ZodType<Report>;

export const graphNode = graphStep.extend({
  ...scores,
  /** To the selected step, along any path. */
  standing: z.enum(['selected', 'source', 'dependant']).optional(),
});
export type GraphNode = z.infer<typeof graphNode>;

export const graphView = summary.extend({
  /** Every step of a small run, and of a large one those around the step in focus. Edges are between these. */
  nodes: z.array(graphNode),
  ...layers,
  /** The head of the ranking, and the highest-ranked tool call if that is further down. */
  ranking: z.array(graphNode),
  focus: orNone(number),
  /** How many steps it rests on, and rest on it, in the whole graph. */
  selected: z.object({ idx: number, sources: number, dependants: number }).optional(),
});
export type GraphView = z.infer<typeof graphView>;

/** A value is missing where the log does not hold it. */
export const edgeValues = z.object({
  evidence: z.array(evidence.extend({ output: payloadSchema.optional(), input: payloadSchema.optional() })),
});
export type EdgeValues = z.infer<typeof edgeValues>;

const writeInput = z.object({
  path: text,
  value: text,
  untraced: z.enum(['hidden', 'common', 'unseen']).optional(),
  source: z
    .object({
      found: z.enum(['result', 'given', 'model']),
      step: graphStep.pick({ agent: true, run: true, seq: true, branch: true, byOperator: true }).optional(),
      path: text,
      within: z.boolean(),
      blind: z.boolean().optional(),
    })
    .optional(),
}) satisfies z.ZodType<WriteInput>;

export const writeSourcesView = z.object({ inputs: z.array(writeInput), omitted: number });
export type WriteSourcesView = z.infer<typeof writeSourcesView>;
