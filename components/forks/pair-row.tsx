import { ChevronDown, Equal, EqualNot, GitFork } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { classes } from '@/components/ui/classes';
import { TONE_FILL, TONE_TEXT, type Tone } from '@/components/ui/tone';
import type { StepPair } from '@/lib/api/forks';
import type { RunDetail } from '@/lib/api/runs';
import type { Step } from '@/lib/api/timeline';
import { StepDiffView } from './step-diff';
import { StepLink } from './step-link';

/** Two sides and the gutter between them. */
export const SIDES = 'grid grid-cols-[minmax(0,1fr)_2.75rem_minmax(0,1fr)]';

function Side({ step, run }: { step: Step | undefined; run: RunDetail }): ReactNode {
  return step ? (
    <StepLink step={step} run={run} />
  ) : (
    <p className="flex items-center bg-page px-3 text-sm text-muted sm:pl-11.5">No matching step</p>
  );
}

interface PairRowProps {
  pair: StepPair;
  run: RunDetail;
  /** Set on the pair where the paths part. */
  firstDifference?: Tone;
}

export function PairRow({ pair: { left, right, same }, run, firstDifference }: PairRowProps): ReactNode {
  const [open, setOpen] = useState(firstDifference !== undefined);
  const comparable = left && right && !same;
  return (
    <li>
      {firstDifference && (
        <h3
          className={classes(
            'flex items-center justify-center gap-1.5 border-b py-1.5 text-xs font-semibold',
            TONE_FILL[firstDifference],
            TONE_TEXT[firstDifference],
          )}
        >
          <GitFork className="size-3.5" />
          First difference
        </h3>
      )}
      <div className={SIDES}>
        <Side step={left} run={run} />
        {comparable ? (
          <button
            type="button"
            aria-expanded={open}
            aria-label={`Differences between steps ${left.seq} and ${right.seq}`}
            title="These differ. Show how"
            className="flex flex-col items-center justify-center border-x -outline-offset-2 hover:bg-sunken"
            onClick={() => setOpen(!open)}
          >
            <EqualNot className="size-4" />
            <ChevronDown className={classes('size-3 text-muted', open && 'rotate-180')} />
          </button>
        ) : (
          <span className="flex items-center justify-center border-x text-muted">
            {same && <Equal role="img" aria-label="The same" className="size-4" />}
          </span>
        )}
        <Side step={right} run={run} />
      </div>
      {comparable && open && (
        <div className="flex flex-col gap-3 border-t border-dashed p-3">
          <StepDiffView id={run.id} left={left.seq} right={right.seq} />
        </div>
      )}
    </li>
  );
}
