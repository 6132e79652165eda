/** The ways that a body fails. Each is recorded by name and message, and is the same error again on replay. */
import type { z } from 'zod';
import { printPath } from '@/lib/json/path';
import { messageOf } from '@/lib/sdk/errors';
import { asRecorded } from '@/lib/sdk/values';
import { parseWith } from './recorded';

export type FailureName =
  | 'WorkflowStepError'
  | 'WorkflowStepTimeout'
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
  const result = schema && parseWith(schema, value);
  if (!result || result.success) return (result ? result.data : value) as Value;
  const problems = result.error.issues.map(({ path, message }) => `${printPath(path)}: ${message}`);
  throw failure(name, `${subject}: ${problems.join('; ')}`);
}

export function checkedInput({ name, input }: { name: string; input?: z.ZodType }, given: unknown): unknown {
  return checked(input, given, 'WorkflowInputError', `The input for ${name} is not valid`);
}

/** As the log will give it back. Nothing at all becomes null. */
export function kept<Value>(value: Value, name: FailureName, subject: string): Value {
  try {
    return asRecorded(value ?? null) as Value;
  } catch (error) {
    throw failure(name, `${subject}: ${messageOf(error)}.`);
  }
}

export function keptInput({ name }: { name: string }, given: unknown): unknown {
  return kept(given, 'WorkflowInputError', `The input for ${name} is not valid`);
}

export const stepError = (message: string): Error => failure('WorkflowStepError', message);
