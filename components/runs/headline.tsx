import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Age } from '@/components/ui/time';
import type { RunItem } from '@/lib/api/runs/runs';

function Outcome({ headline, state }: Pick<RunItem, 'state'> & Required<Pick<RunItem, 'headline'>>): ReactNode {
  if (headline.outcome === 'done') return null;
  if (headline.outcome === 'failed') return <span className="text-danger">, failed</span>;
  if (headline.outcome === 'held') return ', held before sending';
  if (headline.outcome === 'unsent') return ', not sent';
  if (headline.outcome === 'unknown') return <span className="text-danger">, outcome unknown</span>;
  if (state === 'in_flight') return ', running';
  if (!headline.changesThings) return ', never returned';
  if (state === 'closed') return <span className="text-danger">, outcome unknown</span>;
  return (
    <>
      , unconfirmed for <Age at={headline.at} />
    </>
  );
}

/** The run's business fact: "$2,400.00 refund for ORD-4400, unconfirmed for 6 min". A call that may not have happened never reads as done. */
export function Headline({ run: { headline, state } }: { run: RunItem }): ReactNode {
  if (!headline) return null;
  return (
    <>
      <span>
        <VisibleText text={headline.text} />
      </span>
      <Outcome headline={headline} state={state} />
      {headline.corrected && <span className="text-accent"> · Corrected</span>}
    </>
  );
}
