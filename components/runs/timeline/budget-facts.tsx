import type { ReactNode } from 'react';
import { Fact } from '@/components/ui/facts';
import type { RunDetail } from '@/lib/api/runs/runs';
import { formatCount, formatDuration } from '@/lib/client/format';
import type { BudgetKind } from '@/lib/domain/log/budgets';

const usd = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: 4 });

const LOOKS: Record<BudgetKind, { label: string; format: (amount: number) => string }> = {
  cost_usd: { label: 'Cost', format: usd.format },
  steps: { label: 'Step budget', format: formatCount },
  tokens: { label: 'Token budget', format: formatCount },
  wall_time: { label: 'Time budget', format: (seconds) => formatDuration(seconds * 1000) },
};

/** What the run has spent, against each budget that its agent has. */
export function BudgetFacts({ run: { cost, budgets } }: { run: RunDetail }): ReactNode {
  return (
    <>
      {cost !== undefined && !budgets.some(({ kind }) => kind === 'cost_usd') && (
        <Fact label="Cost">{usd.format(cost)}</Fact>
      )}
      {budgets.map(({ kind, limit, observed }) => (
        <Fact key={kind} label={LOOKS[kind].label}>
          <span className="flex items-center justify-between gap-3">
            {LOOKS[kind].format(observed)} of {LOOKS[kind].format(limit)}
            <span className="h-1.5 w-20 shrink-0 overflow-hidden rounded-full bg-line">
              <span
                className={`block h-full ${observed >= limit ? 'bg-accent' : 'bg-muted'}`}
                style={{ width: `${Math.min(100, (100 * observed) / limit)}%` }}
              />
            </span>
          </span>
        </Fact>
      ))}
    </>
  );
}
