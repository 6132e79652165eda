import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { StepFlags, StepIcon, type StepProps, StepTitle } from '@/components/runs/step-summary';
import { Link } from '@/components/ui/link';
import { paths } from '@/lib/api/paths';

/** A step in a comparison. It opens on the timeline. */
export function StepLink({ step, run }: StepProps): ReactNode {
  return (
    <Link
      href={paths.run(run.id, { seq: step.seq })}
      className="flex min-h-11 min-w-0 gap-2.5 px-3 py-2.5 text-sm -outline-offset-2 hover:bg-page"
    >
      <span className="max-sm:hidden">
        <StepIcon step={step} />
      </span>
      <span className="min-w-0 flex-1 pt-0.5">
        <span className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="line-clamp-3 min-w-0 wrap-anywhere">
            <StepTitle step={step} />
          </span>
          <StepFlags step={step} run={run} />
        </span>
        <span className="block truncate text-muted">
          <VisibleText text={step.text} />
        </span>
      </span>
      <span className="pt-1 text-xs text-muted tabular-nums">{step.seq}</span>
    </Link>
  );
}
