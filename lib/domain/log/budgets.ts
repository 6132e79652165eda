/** An agent's four budgets. Each is tested before a model call, and runs out when what is spent reaches it. */
import { type Json, member } from '@/lib/json/value';
import type { Envelope, Usage } from './events';

export const BUDGETS = {
  steps: { field: 'steps', words: 'steps', type: 'integer' },
  tokens: { field: 'tokens', words: 'tokens', type: 'integer' },
  cost_usd: { field: 'cost_usd', words: 'US dollars', type: 'number' },
  wall_time: { field: 'wall_time_seconds', words: 'seconds', type: 'number' },
} as const;

export type BudgetKind = keyof typeof BUDGETS;
export const BUDGET_KINDS = Object.keys(BUDGETS) as BudgetKind[];
export type Amounts = Partial<Record<BudgetKind, number>>;

/** US dollars for a million tokens. */
export interface Pricing {
  input_per_mtok: number;
  output_per_mtok: number;
}

const numberAt = (table: Json | undefined, field: string): number | undefined => {
  const value = member(table, field);
  return value?.type === 'number' && Number.isFinite(Number(value.text)) ? Number(value.text) : undefined;
};

/** From a `[budgets]` table or an extension, which name the fields alike. */
export function readAmounts(table: Json | undefined): Amounts | undefined {
  if (table?.type !== 'object') return undefined;
  return Object.fromEntries(BUDGET_KINDS.map((kind) => [kind, numberAt(table, BUDGETS[kind].field)]));
}

export function readPricing(table: Json | undefined): Pricing | undefined {
  const [input_per_mtok, output_per_mtok] = [numberAt(table, 'input_per_mtok'), numberAt(table, 'output_per_mtok')];
  return input_per_mtok === undefined || output_per_mtok === undefined
    ? undefined
    : { input_per_mtok, output_per_mtok };
}

export function addAmounts(a: Amounts | undefined, b: Amounts | undefined): Amounts {
  return Object.fromEntries(BUDGET_KINDS.map((kind) => [kind, (a?.[kind] ?? 0) + (b?.[kind] ?? 0)]));
}

export interface Spending {
  budgets: Amounts | undefined;
  /** What people have added since. */
  extended: Amounts | undefined;
  pricing: Pricing | undefined;
  steps: number;
  usage: Usage;
  /** From the first clock reading to the latest, less the waits for people. */
  seconds: number;
}

export function costOf(usage: Usage, pricing: Pricing): number {
  return (usage.input_tokens / 1e6) * pricing.input_per_mtok + (usage.output_tokens / 1e6) * pricing.output_per_mtok;
}

export interface BudgetUse {
  kind: BudgetKind;
  limit: number;
  observed: number;
}

/** Each budget that is set, in the order that they are tested. */
export function budgetUse({ budgets, extended, pricing, steps, usage, seconds }: Spending): BudgetUse[] {
  const tokens = usage.input_tokens + usage.output_tokens;
  const spent = { steps, tokens, cost_usd: pricing ? costOf(usage, pricing) : 0, wall_time: seconds };
  return BUDGET_KINDS.flatMap((kind) => {
    const limit = budgets?.[kind];
    return limit === undefined ? [] : { kind, limit: limit + (extended?.[kind] ?? 0), observed: spent[kind] };
  });
}

/** How long a run has waited for people, as of its event at `at`. It is `waiting` until its agent is back. */
export interface PersonWaits {
  ms: number;
  at: number;
  waiting?: true;
}

export function addWait(before: PersonWaits | undefined, { event, recorded_at }: Envelope): PersonWaits {
  const at = Date.parse(recorded_at);
  const isAnswer =
    event.kind === 'Resumed' || (event.kind === 'ToolCallCompleted' && event.payload.settled_by === 'operator');
  const waited = before && (before.waiting || isAnswer) ? at - before.at : 0;
  const waiting = isAnswer || event.kind === 'Suspended' || event.kind === 'BudgetExceeded';
  return { ms: (before?.ms ?? 0) + waited, at, waiting: waiting || undefined };
}
