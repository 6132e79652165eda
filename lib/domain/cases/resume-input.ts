/** What a waiting run accepts as its answer. */

import { BUDGETS } from '@/lib/domain/log/budgets';
import type { EventOf } from '@/lib/domain/log/events';
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';

export type Wait = EventOf<'Suspended' | 'BudgetExceeded'>;

/** The JSON Schema of the `Resumed` input. An extension must lift the budget that ran out above what is spent. */
export function resumeSchema(wait: Wait): Json {
  if (wait.kind === 'Suspended') return wait.payload.input_schema;
  const spent = BUDGETS[wait.payload.budget.kind];
  const budgets = [spent, ...Object.values(BUDGETS).filter((budget) => budget !== spent)];
  const { observed, budget } = wait.payload;
  const over = Math.max(0, Number((Number(observed.text) - Number(budget.limit.text)).toPrecision(12)));
  const enough = {
    exclusiveMinimum: over,
    description: over > 0 ? `It is already ${over} over, so add more than that.` : undefined,
  };
  const properties = Object.fromEntries(
    budgets.map(({ field, words, type }) => [
      field,
      { type, title: `More ${words}`, ...(field === spent.field ? enough : { minimum: 0 }) },
    ]),
  );
  const extend = { type: 'object', title: '', required: [spent.field], additionalProperties: false, properties };
  return toJson({ type: 'object', required: ['extend'], additionalProperties: false, properties: { extend } });
}

/** The tool calls that a thread has stopped to have approved, if that is its question. */
export function callsToApprove({ drydock }: EventOf<'Suspended'>['payload']): { name: string; input: Json }[] {
  return itemsOf(member(drydock, 'approve')).map((call) => ({
    name: stringOf(member(call, 'name')) ?? '',
    input: member(call, 'input') ?? toJson(null),
  }));
}
