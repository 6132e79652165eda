/** The parts of a decision graph that reach a person. Pages import only their types, and so load no zod. */
import { z } from 'zod';
import { GRADES } from './grades';

const [text, number, flag] = [z.string(), z.number(), z.literal(true).optional()];
const counts = <Name extends string>(...names: Name[]): z.ZodRecord<z.ZodType<Name, Name>, z.ZodNumber> =>
  z.record(z.enum(names) as z.ZodType<Name, Name>, number);

export const evidence = z.object({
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
  /** Paths in the source's output and in the consumer's input. Without one, that end is the whole value. */
  from: text.optional(),
  to: text.optional(),
  class: z.enum(['strong', 'weak', 'ambiguous']).optional(),
  digest: text.optional(),
  /** The log does not hold the consumer's input, so nothing could be compared. */
  assumed: flag,
  /** A person entered the source's result. */
  byOperator: flag,
});

/** `consumer` depends on `source`. */
export const edge = z.object({
  consumer: number,
  source: number,
  grade: z.enum(GRADES),
  evidence: z.array(evidence),
  resource: z.object({ namespace: text, resourceId: text }).optional(),
});

const scorable = z.object({ idx: number, kind: z.enum(['decision', 'tool_call']), agent: text });
/** `reach` is how many other steps rest on it. */
export const scores = { reach: number.nullable(), score: number.nullable() };
export const graphRow = scorable.extend(scores);

export const graphStep = scorable.extend({
  execPreds: z.array(number),
  role: z.enum(['model', 'read', 'write', 'tool', 'task', 'function']),
  status: z.enum(['ok', 'error', 'pending']),
  /** The run that holds it, and there the events of its start and its end. */
  run: text,
  seq: number,
  endSeq: number.optional(),
  /** The name of its run, if that is a branch. */
  branch: text.optional(),
  /** The step that contains it. */
  parent: number.optional(),
  byOperator: flag,
  /** The message never enters the graph. */
  error: z.object({ type: text, digest: text }).optional(),
});

export const summary = z.object({
  state: z.enum(['scored', 'no_score:single_decision', 'no_score:low_coverage']),
  /** Why there is no score. */
  withheld: text.nullable(),
  adapter: text,
  completeness: z.enum(['complete', 'prefix']),
  n: number,
  coverage: counts(...GRADES, 'edges', 'rho', 'observedFraction'),
  figures: counts('toolCalls', 'decisions', 'agents', 'depDepth', 'maxBlastIndeg', 'maxAuditOutdeg'),
  keystone: graphRow.nullable(),
  /** In an agent's loop the keystone is nearly always the first model call, so this often says more. */
  topToolCall: graphRow.nullable(),
  runScore: number.nullable(),
  notes: z.array(text),
});
/** `handoffs` is the execution layer, as pairs of earlier and later. Each step is also emitted by its `agent`. */
export const layers = { edges: z.array(edge), handoffs: z.array(z.tuple([number, number])) };

export const writeInput = z.object({
  path: text,
  value: text,
  /** Without a `source`: it is hidden from this reader, or is as common as `true`, or nothing earlier holds it. */
  untraced: z.enum(['hidden', 'common', 'unseen']).optional(),
  source: z
    .object({
      /** `result`: a tool or a task returned it. `given`: it was in the run's input or in a prompt. `model`: a model wrote it. */
      found: z.enum(['result', 'given', 'model']),
      step: graphStep.pick({ agent: true, run: true, seq: true, branch: true, byOperator: true }).optional(),
      path: text,
      /** It is a word in a longer text there. */
      within: z.boolean(),
      /** The model's prompt is not in the log. */
      blind: z.boolean().optional(),
    })
    .optional(),
});

export type Evidence = z.infer<typeof evidence>;
export type Relation = Evidence['relation'];
export type Edge = z.infer<typeof edge>;
export type Row = z.infer<typeof graphRow>;
export type ShownStep = z.infer<typeof graphStep>;
export type Summary = z.infer<typeof summary>;
export type Coverage = Summary['coverage'];
export type WriteInput = z.infer<typeof writeInput>;
export type Sighting = NonNullable<WriteInput['source']>;
