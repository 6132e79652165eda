/** What a waiting run accepts as its answer. */

import { BUDGETS } from '@/lib/domain/log/budgets';
import type { EventOf } from '@/lib/domain/log/events';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';

export type Wait = EventOf<'Suspended' | 'BudgetExceeded'>;

/** The JSON Schema of the `Resumed` input. An extension must add to the budget that ran out. */
export function resumeSchema(wait: Wait): Json {
  if (wait.kind === 'Suspended') return wait.payload.input_schema;
  const spent = BUDGETS[wait.payload.budget.kind];
  const budgets = [spent, ...Object.values(BUDGETS).filter((budget) => budget !== spent)];
  const properties = Object.fromEntries(
    budgets.map(({ field, words, type }) => [
      field,
      { type, title: `More ${words}`, [field === spent.field ? 'exclusiveMinimum' : 'minimum']: 0 },
    ]),
  );
  const extend = { type: 'object', title: '', required: [spent.field], additionalProperties: false, properties };
  return toJson({ type: 'object', required: ['extend'], additionalProperties: false, properties: { extend } });
}
