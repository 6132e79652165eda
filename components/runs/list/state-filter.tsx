import type { ReactNode } from 'react';
import { STATE_LOOKS } from '@/components/runs/state-badge';
import { Chip } from '@/components/ui/chip';
import { TONE_TEXT } from '@/components/ui/tone';
import { formatCount } from '@/lib/client/format';
import { RUN_STATES, type RunState } from '@/lib/domain/driving/causes';

interface StateFilterProps {
  chosen: string | null;
  /** `atLeast` says whether a count is only a lower bound. */
  counts: { of: Partial<Record<RunState, number>>; atLeast: (count: number) => boolean } | undefined;
  onChoose: (state: RunState | null) => void;
}

export function StateFilter({ chosen, counts, onChoose }: StateFilterProps): ReactNode {
  return (
    <fieldset aria-label="Filter by state" className="-mx-4 -my-1 flex min-w-0 gap-1.5 overflow-x-auto px-4 py-1">
      <Chip pressed={chosen === null} onClick={() => onChoose(null)}>
        All
      </Chip>
      {RUN_STATES.map((state) => {
        const { label, tone, meaning } = STATE_LOOKS[state];
        const count = counts?.of[state] ?? 0;
        return (
          <Chip key={state} title={meaning} pressed={chosen === state} onClick={() => onChoose(state)}>
            {label}
            {counts && (
              <span
                className={`tabular-nums ${count && tone === 'accent' ? `font-semibold ${TONE_TEXT.accent}` : 'font-normal text-muted'}`}
              >
                {formatCount(count) + (counts.atLeast(count) ? '+' : '')}
              </span>
            )}
          </Chip>
        );
      })}
    </fieldset>
  );
}
