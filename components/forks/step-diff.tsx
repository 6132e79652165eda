import { EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { LongText } from '@/components/payload/long-text';
import { VisibleText } from '@/components/payload/visible-text';
import { Notice } from '@/components/ui/notice';
import { Loaded } from '@/components/ui/states';
import type { StepDiff } from '@/lib/api/forks';
import { useStepDiff } from '@/lib/client/runs';

const MISSING = {
  both: 'Prompts were not recorded',
  left: 'The earlier prompt was not recorded',
  right: 'The branch’s prompt was not recorded',
};

const SIDES = {
  before: { sign: '−', label: 'Recorded path', fill: 'bg-danger-soft', ink: 'text-danger' },
  after: { sign: '+', label: 'Branch', fill: 'bg-good-soft md:col-start-2', ink: 'text-good' },
};

function Value({ path, text, side }: { path: string; text: string; side: keyof typeof SIDES }): ReactNode {
  const { sign, label, fill, ink } = SIDES[side];
  return (
    <p className={`flex gap-2 rounded px-2 py-1 ${fill}`}>
      <span role="img" aria-label={label} className={ink}>
        {sign}
      </span>
      <span className="min-w-0 wrap-anywhere">
        <span className="text-muted">
          <VisibleText text={path} />:{' '}
        </span>
        <LongText text={text} first={400} />
      </span>
    </p>
  );
}

function Part({ label, changes, more }: StepDiff['parts'][number]): ReactNode {
  return (
    <div>
      <h4 className="text-sm font-medium">
        {label} {changes.length === 0 ? 'is the same' : 'differs'}
      </h4>
      <ul className="font-mono text-xs/5">
        {changes.map(({ path, before, after }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a removed and a changed item can share a path, and the list never reorders
          <li key={index} className="mt-1 grid grid-cols-1 gap-x-17 gap-y-0.5 md:grid-cols-2">
            {before !== undefined && <Value path={path} text={before} side="before" />}
            {after !== undefined && <Value path={path} text={after} side="after" />}
          </li>
        ))}
      </ul>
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
