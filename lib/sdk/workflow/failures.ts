/** The ways that a body fails. Each is recorded by name and message, and is the same error again on replay. */
import type { z } from 'zod';
import { printPath } from '@/lib/json/path';
import { messageOf } from '@/lib/sdk/errors';

export type FailureName =
  | 'WorkflowStepError'
  | 'WorkflowInputError'
  | 'WorkflowOutputError'
  | 'WorkflowBudgetExceeded'
  | 'WorkflowTimeout'
  | 'WorkflowDenied'
  | 'WorkflowCanceled'
  | 'CycleLimitExceeded';

export interface Failure {
  name: string;
  message: string;
}

export function errorFrom({ name, message }: Failure): Error {
  return Object.assign(new Error(message), { name });
}

export function failure(name: FailureName, message: string): Error {
  return errorFrom({ name, message });
}

export function failureFrom(error: unknown): Failure {
  return { name: error instanceof Error ? error.name : 'Error', message: messageOf(error) };
}

/** `value` as the schema reads it, or a failure that names the field. Without a schema it passes unchecked. */
export function checked<Value>(
  schema: z.ZodType<Value> | undefined,
  value: unknown,
  name: FailureName,
  subject: string,
): Value {
  const result = schema?.safeParse(value);
  if (!result || result.success) return (result ? result.data : value) as Value;
  const problems = result.error.issues.map(({ path, message }) => `${printPath(path)}: ${message}`);
  throw failure(name, `${subject}: ${problems.join('; ')}`);
}

export function checkedInput({ name, input }: { name: string; input?: z.ZodType }, given: unknown): unknown {
  return checked(input, given, 'WorkflowInputError', `The input for ${name} is not valid`);
}

/** What a value will be once it has been through the log, so that a body sees the same live and replayed. */
export function asRecorded<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value) ?? 'null');
}

export const stepError = (message: string): Error => failure('WorkflowStepError', message);
