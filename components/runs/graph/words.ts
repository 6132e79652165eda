/** The graph's terms in plain words. */
import { Box, Eye, type LucideIcon, PenLine, Repeat, Sparkle, Wrench } from 'lucide-react';
import type { GraphNode } from '@/lib/api/runs/graph-answers';
import type { Grade } from '@/lib/domain/runs/graph/grades';
import type { Relation } from '@/lib/domain/runs/graph/shapes';

/** A grade is told by its line, so that it needs no colour. */
export const GRADE_LOOKS: Record<Grade, { label: string; dashes: string | undefined; meaning: string }> = {
  observed: { label: 'Observed', dashes: undefined, meaning: 'The log shows the value at both ends.' },
  declared: {
    label: 'Declared',
    dashes: '7 6',
    meaning: 'The run’s structure says so, but the log does not show the same value at both ends.',
  },
  inferred: { label: 'Inferred', dashes: '0.1 5', meaning: 'It is likely, but the log does not confirm it.' },
};

export const RELATION_WORDS: Record<Relation, string> = {
  requested_by: 'Requested by the model',
  result_fed_back: 'Result given to the model',
  history: 'Earlier reply in the conversation',
  handoff: 'Handed on by the task before',
  channel: 'Read from the channel',
  join: 'Result of a branch',
  value_match: 'Matched by value',
  callback_output_to_input: 'Output passed on as input',
  runnable_sequence_adjacency: 'Next stage of a sequence',
  callback_payload_equality: 'Equal output and input',
};

export const ROLE_LOOKS: Record<GraphNode['role'], { label: string; icon: LucideIcon }> = {
  model: { label: 'Model call', icon: Sparkle },
  read: { label: 'Read', icon: Eye },
  write: { label: 'Write', icon: PenLine },
  tool: { label: 'Tool call', icon: Wrench },
  task: { label: 'Task', icon: Repeat },
  function: { label: 'Function', icon: Box },
};

export const nameOf = ({ title, agent }: GraphNode): string => title ?? agent;

/** By the timeline's number. A branch counts its steps anew, and its name begins with its workflow's. */
export const placeOf = ({ seq, branch }: GraphNode): string =>
  `Step ${seq}${branch ? ` of ${branch.replace(/^.*: /, '')}` : ''}`;
