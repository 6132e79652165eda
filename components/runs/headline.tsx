import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import type { RunItem } from '@/lib/api/runs/runs';
import { Clipped, WriteLine } from './write-line';

/** Of a call that has no row among the writes. */
function Outcome({ headline, state }: Pick<RunItem, 'state'> & Required<Pick<RunItem, 'headline'>>): ReactNode {
  if (headline.outcome === 'done') return null;
  if (headline.outcome === 'failed') return <span className="text-danger">, failed</span>;
  if (state === 'in_flight') return ', running';
  return headline.changesThings ? <span className="text-danger">, outcome unknown</span> : ', never returned';
}

/**
 * The run's business fact: "$2,400.00 refund for ORD-4400, unconfirmed for 6 min". A call that may not have happened never
 * reads as done. In a search, it is the write that matched.
 */
export function Headline({ run, clipped }: { run: RunItem; clipped?: boolean }): ReactNode {
  const { headline, state, foundWrite } = run;
  if (!headline) return null;
  const write = foundWrite ?? headline.write;
  if (write) return <WriteLine write={write} clipped={clipped} />;
  const ending = (
    <>
      <Outcome headline={headline} state={state} />
      {headline.corrected && <span className="text-accent"> · Corrected</span>}
    </>
  );
  if (clipped) return <Clipped text={headline.text}>{ending}</Clipped>;
  return (
    <>
      <span>
        <VisibleText text={headline.text} />
      </span>
      {ending}
    </>
  );
}
