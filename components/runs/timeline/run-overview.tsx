import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { CopyableFact, Fact, Facts } from '@/components/ui/facts';
import { ExactTime } from '@/components/ui/time';
import type { RunDetail } from '@/lib/api/runs/runs';
import { countOf, formatCount } from '@/lib/client/format';
import { BudgetFacts } from './budget-facts';
import { MarkerLegend } from './marker';
import { TokensFact } from './step-panel';

/** What stands beside the timeline until a step is chosen. */
export function RunOverview({ run }: { run: RunDetail }): ReactNode {
  return (
    <>
      {run.lastWords && (
        <p className="line-clamp-6 wrap-anywhere">
          <VisibleText text={run.lastWords} />
        </p>
      )}
      <Facts>
        <Fact label="Started">
          <ExactTime at={run.startedAt} />
        </Fact>
        <Fact label="Last event">
          <ExactTime at={run.lastAt} />
        </Fact>
        <Fact label="Writes">
          {formatCount(run.writes)}
          {run.copies > 0 && `, and ${countOf(run.copies, 'copy', 'copies')}`}
          {run.inBranches && run.writes + run.copies > 0 && ', branches included'}
        </Fact>
        <Fact label="Model calls">{formatCount(run.modelCalls)}</Fact>
        <TokensFact tokens={run.tokens} />
        <BudgetFacts run={run} />
        {run.failures > 0 && <Fact label="Failed calls">{formatCount(run.failures)}</Fact>}
        <Fact label="Log">
          {countOf(run.length, 'event')}
          {run.attempts > 0 && `, from ${countOf(run.attempts, 'attempt')}`}
        </Fact>
        {run.labels.map(([label, value]) => (
          <Fact key={label} label={label}>
            <VisibleText text={value} />
          </Fact>
        ))}
        <CopyableFact label="Run ID" text={run.id} />
        {run.agent && <CopyableFact label="Agent" text={run.agent} />}
      </Facts>
      <div className="mt-auto flex flex-col gap-3 border-t pt-4">
        <MarkerLegend />
        <p className="text-sm text-muted max-lg:hidden">
          Choose a step to see its payloads. Press <kbd className="key">?</kbd> for the keys.
        </p>
      </div>
    </>
  );
}
