/** Finding in a run, and moving through it. The server does the looking, so steps that are not loaded count too. */
import { useMutation } from '@tanstack/react-query';
import { ArrowDownToLine, CircleX, PenLine } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Button } from '@/components/ui/button';
import { Picker } from '@/components/ui/picker';
import { SearchBox } from '@/components/ui/search-box';
import { runPaths } from '@/lib/api/addresses';
import type { StepFilter } from '@/lib/api/runs/paging';
import type { RunDetail } from '@/lib/api/runs/runs';
import { get } from '@/lib/client/request';
import { useApi } from '@/lib/client/use-api';
import { moveFocus, useHotkeys } from '@/lib/client/use-hotkeys';

const FILTERS: Record<StepFilter, string> = {
  writes: 'Writes',
  failures: 'Failures',
  reads: 'Reads',
  model: 'Model calls',
  branches: 'New paths',
  people: 'By a person',
};

/** The three buttons share one line of a phone. */
const TIGHT = 'max-sm:px-2!';

export interface Finding {
  q: string | null;
  only: string | null;
}

interface StepToolsProps extends Finding {
  run: RunDetail;
  /** Where "next" counts from. */
  seq: number | null;
  following: boolean;
  onFind: (changed: Partial<Finding>) => void;
  onSelect: (seq: number) => void;
  onFollow: (following: boolean) => void;
}

export function StepTools({ run, q, only, seq, following, onFind, onSelect, onFollow }: StepToolsProps): ReactNode {
  const box = useRef<HTMLInputElement>(null);
  const stretches = useApi(runPaths.outline(run.id)).data?.stretches ?? [];
  // No button comes or goes with new events, which would move the list or drop the focus.
  const [wasOpen] = useState(run.state !== 'closed');
  const jump = useMutation({
    /** Past the last one it starts again. */
    async mutationFn([kind, backwards]: [StepFilter, boolean?]) {
      for (const from of new Set([seq, null])) {
        const place = backwards ? { before: from ?? run.length } : { after: from };
        const [step] = (await get(runPaths.find(run.id, { only: kind, limit: 1, ...place }))).steps;
        if (step) return onSelect(step.seq);
      }
    },
  });
  useHotkeys({
    '/': () => box.current?.select(),
    f: () => jump.mutate(['failures']),
    F: () => jump.mutate(['failures', true]),
    w: () => jump.mutate(['writes']),
    W: () => jump.mutate(['writes', true]),
    l: () => onFollow(!following),
  });
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-1.5">
      <SearchBox
        ref={box}
        label="Find in this run"
        placeholder="Find in this run"
        hotkey="/"
        className="h-11 flex-1 basis-44 sm:h-8"
        value={q ?? ''}
        onSearch={(text) => onFind({ q: text || null })}
        onKeyDown={({ key }) => key === 'ArrowDown' && moveFocus('main [data-seq]', 1)}
      />
      <Picker
        label="Kind of step"
        any="All steps"
        value={only}
        options={Object.entries(FILTERS)}
        onPick={(kind) => onFind({ only: kind })}
      />
      <Button
        size="sm"
        variant="ghost"
        className={TIGHT}
        aria-keyshortcuts="f"
        disabled={!stretches.some(({ failures }) => failures > 0)}
        onClick={() => jump.mutate(['failures'])}
      >
        <CircleX />
        Next failure
      </Button>
      <Button
        size="sm"
        variant="ghost"
        className={TIGHT}
        aria-keyshortcuts="w"
        disabled={run.writes + run.copies === 0}
        onClick={() => jump.mutate(['writes'])}
      >
        <PenLine />
        Next write
      </Button>
      {wasOpen && (
        <Button
          size="sm"
          variant="ghost"
          aria-keyshortcuts="l"
          aria-pressed={following}
          title="Keep the newest step in view, until you scroll back or choose a step"
          className={`${TIGHT} aria-pressed:bg-info-soft aria-pressed:text-info`}
          onClick={() => onFollow(!following)}
        >
          <ArrowDownToLine />
          Follow
        </Button>
      )}
      {jump.error && (
        <p role="alert" className="w-full text-sm text-danger">
          {jump.error.message}
        </p>
      )}
    </div>
  );
}
