import { EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { LongText } from '@/components/payload/long-text';
import { VisibleText } from '@/components/payload/visible-text';
import { Notice } from '@/components/ui/notice';
import { Loaded } from '@/components/ui/states';
import type { Readable } from '@/lib/api/client';
import type { StepDiff } from '@/lib/api/runs/comparisons';
import { useApi } from '@/lib/client/use-api';
import { pathWords } from '@/lib/json/path';

const MISSING = {
  both: 'Prompts were not recorded',
  left: 'The first side’s prompt was not recorded',
  right: 'The second side’s prompt was not recorded',
};

const SIDES = {
  before: {
    sign: '−',
    label: 'First side',
    fill: 'bg-danger-soft',
    ink: 'text-danger',
    strong: 'bg-danger/25',
    Mark: 'del',
  },
  after: {
    sign: '+',
    label: 'Second side',
    fill: 'bg-good-soft md:col-start-2',
    ink: 'text-good',
    strong: 'bg-good/25',
    Mark: 'ins',
  },
} as const;

function Value({
  change,
  side,
}: {
  change: StepDiff['parts'][number]['changes'][number];
  side: keyof typeof SIDES;
}): ReactNode {
  const { sign, label, fill, ink, strong, Mark } = SIDES[side];
  const { path, words, [side]: text } = change;
  if (text === undefined) return null;
  return (
    <p className={`flex gap-2 rounded px-2 py-1 ${fill}`}>
      <span role="img" aria-label={label} className={ink}>
        {sign}
      </span>
      <span className="min-w-0 wrap-anywhere">
        <span className="text-muted">
          <VisibleText text={pathWords(path) || 'whole value'} />:{' '}
        </span>
        {words?.map((word, index) =>
          word.side === side ? (
            // biome-ignore lint/suspicious/noArrayIndexKey: the words of one text never move
            <Mark key={index} className={`rounded-xs font-semibold no-underline ${strong}`}>
              <VisibleText text={word.text} />
            </Mark>
          ) : (
            // biome-ignore lint/suspicious/noArrayIndexKey: as above
            !word.side && <VisibleText key={index} text={word.text} />
          ),
        ) ?? <LongText text={text} first={400} />}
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
        {changes.map((change, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a removed and a changed item can share a path, and the list never reorders
          <li key={index} className="mt-1 grid grid-cols-1 gap-x-17 gap-y-0.5 md:grid-cols-2">
            <Value change={change} side="before" />
            <Value change={change} side="after" />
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

export function StepDiffView({ path }: { path: Readable<StepDiff> }): ReactNode {
  return (
    <Loaded query={useApi(path)} label="the differences">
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
