/** A framework's request for approval, as a question that the inbox can show and a person can answer. */
import { humanize } from '@/lib/domain/text';
import type { Extra } from '@/lib/sdk/calls';

/** The payload of a `Suspended` event. */
export interface Question {
  reason: string;
  input_schema: unknown;
  drydock?: Extra;
}

export interface CallToApprove {
  name: string;
  input: unknown;
}

export interface Approval {
  approved: boolean;
  /** What the person wrote for the model. */
  message?: string;
}

const fieldOf = (at: number, count: number): string => (count === 1 ? 'approved' : `approved_${at + 1}`);

/** `calls` are kept under `drydock`, where the console reads their amounts and masks their fields. */
export function approvalQuestion(calls: readonly CallToApprove[], extra?: Extra): Question {
  const fields = calls.map(({ name }, at) => [
    fieldOf(at, calls.length),
    {
      type: 'boolean',
      title: calls.length === 1 ? 'Let the agent go ahead' : `Go ahead with ${at + 1}: ${humanize(name)}`,
    },
  ]);
  const message = { type: 'string', title: 'Message for the agent', description: 'It is told this if you say no.' };
  return {
    reason: `The agent asks for approval of ${calls.map(({ name }) => name).join(', ')}.`,
    input_schema: {
      type: 'object',
      required: fields.map(([field]) => field),
      properties: { ...Object.fromEntries(fields), message },
      additionalProperties: false,
    },
    drydock: { ...extra, approve: calls },
  };
}

/** One for each of the question's calls, in order. Only a plain yes approves. */
export function approvalsIn(answer: unknown, count: number): Approval[] {
  const fields = Object(answer);
  return Array.from({ length: count }, (_, at) => ({
    approved: fields[fieldOf(at, count)] === true,
    message: fields.message || undefined,
  }));
}
