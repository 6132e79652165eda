import { EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { LongText } from '@/components/payload/long-text';
import { VisibleText } from '@/components/payload/visible-text';
import { classes } from '@/components/ui/classes';
import { Notice } from '@/components/ui/notice';
import { Loaded } from '@/components/ui/states';
import type { StepDiff } from '@/lib/api/forks';
import { useStepDiff } from '@/lib/client/runs';

const MISSING = {
  both: 'Prompts were not recorded',
  left: 'The earlier prompt was not recorded',
  right: 'The branch’s prompt was not recorded',
};

function Value({ text, side }: { text: string | undefined; side: 'before' | 'after' }): ReactNode {
  if (text === undefined) return <dd className="px-3 py-1 font-sans text-muted max-md:hidden">Not on this side</dd>;
  const before = side === 'before';
  return (
    <dd className={classes('flex gap-2 rounded px-2 py-1', before ? 'bg-danger-soft' : 'bg-good-soft')}>
      <span
        role="img"
        aria-label={before ? 'Recorded path' : 'Branch'}
        className={before ? 'text-danger' : 'text-good'}
      >
        {before ? '−' : '+'}
      </span>
      <span className="min-w-0 wrap-anywhere">
        <LongText text={text} first={400} />
      </span>
    </dd>
  );
}

function Part({ label, changes, more }: StepDiff['parts'][number]): ReactNode {
  return (
    <div>
      <h4 className="text-sm font-medium">
        {label} <span className="font-normal text-muted">{changes.length === 0 ? 'is the same' : 'differs'}</span>
      </h4>
      {changes.length > 0 && (
        <dl className="font-mono text-xs/5">
          {changes.map(({ path, before, after }) => (
            <div
              key={`${path} ${before === undefined} ${after === undefined}`}
              className="mt-1 grid grid-cols-1 gap-x-6 gap-y-0.5 md:grid-cols-2"
            >
              <dt className="text-muted wrap-anywhere md:col-span-2">
                <VisibleText text={path} />
              </dt>
              <Value text={before} side="before" />
              <Value text={after} side="after" />
            </div>
          ))}
        </dl>
      )}
      {more && (
        <p className="mt-1 text-sm text-muted">
          These are the first {changes.length} changes. Open the steps to see the whole of each.
        </p>
      )}
    </div>
  );
}

export function StepDiffView({ id, left, right }: { id: string; left: number; right: number }): ReactNode {
  return (
    <Loaded query={useStepDiff(id, left, right)} label="the differences">
      {({ parts, promptMissing }) => (
        <>
          {promptMissing && (
            <Notice icon={EyeOff} title={MISSING[promptMissing]}>
              The model was sent two different requests, but the log cannot say how they differ. Turn on prompt
              recording in the agent to see this next time.
            </Notice>
          )}
          {parts.map((part) => (
            <Part key={part.label} {...part} />
          ))}
        </>
      )}
    </Loaded>
  );
}
