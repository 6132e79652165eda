/** The whole run in one strip, with a scrubber that shows its state after any event. */
import type { MouseEvent, ReactNode, Ref } from 'react';
import { QueryError } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import type { Outline, StateAt, Stretch } from '@/lib/api/runs/inspect';
import type { RunDetail } from '@/lib/api/runs/runs';
import { countOf, formatCount, formatDuration } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';
import { useTyped } from '@/lib/client/use-typed';
import { humanize } from '@/lib/domain/text';

const LANES = [
  { mark: 'branches', label: 'New paths', fill: 'fill-fork', key: 'bg-fork' },
  { mark: 'writes', label: 'Writes', fill: 'fill-ink', key: 'bg-ink' },
  { mark: 'failures', label: 'Failures', fill: 'fill-danger', key: 'bg-danger' },
] as const;

/** Drawn in events across and pixels down. A path for each lane keeps the page small. */
function boxes(
  { size, stretches }: Outline,
  length: number,
  span: (stretch: Stretch) => [top: number, height: number] | false,
): string {
  const gap = Math.min(size / 6, length / 400);
  const box = (stretch: Stretch): string => {
    const [top, height] = span(stretch) || [];
    const width = Math.min(size, length - stretch.seq) - gap;
    return height ? `M${stretch.seq} ${top}h${width}v${height}h${-width}z` : '';
  };
  return stretches.map(box).join('');
}

function Drawing({
  outline,
  length,
  onSelect,
}: {
  outline: Outline;
  length: number;
  onSelect: (seq: number) => void;
}): ReactNode {
  const longest = Math.max(1, ...outline.stretches.map(({ ms }) => ms));
  // By square root, or one long wait between turns would flatten everything else.
  const timeBar = ({ ms }: Stretch): [number, number] => {
    const height = 2 + 20 * Math.sqrt(ms / longest);
    return [23 - height, height];
  };
  function open({ clientX, currentTarget }: MouseEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    const stretch = outline.stretches[Math.floor((((clientX - left) / width) * length) / outline.size)];
    if (stretch) onSelect(stretch.opensAt);
  }
  return (
    <svg
      aria-hidden="true"
      viewBox={`0 0 ${length} 40`}
      preserveAspectRatio="none"
      className="size-full cursor-pointer"
      onClick={open}
    >
      <path className="fill-line-strong" d={boxes(outline, length, timeBar)} />
      {LANES.map(({ mark, fill }, lane) => (
        <path
          key={mark}
          data-lane={mark}
          className={fill}
          d={boxes(outline, length, (stretch) => stretch[mark] > 0 && [25 + 5 * lane, 4])}
        />
      ))}
    </svg>
  );
}

type Totals = Pick<StateAt, 'status' | 'openCall' | 'modelCalls' | 'writes' | 'failures' | 'tokens'>;

function stateWords({ status, openCall, modelCalls, writes, failures, tokens }: Totals, elapsed: number): string {
  // The protocol's word for it would alarm, for a write that went on to complete.
  const doing =
    status === 'needs_reconciliation' ? 'Awaiting a write' : status === 'running' ? 'Between steps' : humanize(status);
  return [
    openCall === undefined ? doing : `${doing} (step ${openCall})`,
    `${formatDuration(Math.max(0, elapsed))} in`,
    countOf(writes, 'write'),
    failures > 0 && countOf(failures, 'failed call'),
    countOf(modelCalls, 'model call'),
    countOf(tokens.input + tokens.output, 'token'),
  ]
    .filter(Boolean)
    .join(' · ');
}

interface RunStripProps {
  run: RunDetail;
  /** Null stands for the run's end. */
  position: number | null;
  state: StateAt | undefined;
  scrubber: Ref<HTMLInputElement>;
  onScrub: (seq: number) => void;
  onSelect: (seq: number) => void;
}

export function RunStrip({ run, position, state, scrubber, onScrub, onSelect }: RunStripProps): ReactNode {
  const outline = useApi(runPaths.outline(run.id));
  const [value, setValue] = useTyped(position ?? run.length - 1, onScrub, 30);
  const shown = position !== null && state ? state : { ...run, seq: run.length - 1, at: run.lastAt };
  return (
    <section aria-label="The whole run" className="card shrink-0 px-3 pt-2 pb-1.5">
      {!outline.data && <QueryError query={outline} label="the overview" />}
      <div className="relative h-10 rounded-xs outline-offset-2 outline-info has-focus-visible:outline-2">
        {outline.data && <Drawing outline={outline.data} length={run.length} onSelect={onSelect} />}
        <input
          ref={scrubber}
          type="range"
          aria-label="State after event"
          title="Drag to see the run’s state after any event"
          max={run.length - 1}
          value={value}
          onChange={(event) => setValue(event.target.valueAsNumber)}
          className="absolute inset-x-0 -top-2 h-8 w-full cursor-ew-resize opacity-0"
        />
        <div
          className="pointer-events-none absolute -inset-y-0.5 -ml-px w-0.5 bg-info"
          style={{ left: `${(100 * (value + 0.5)) / run.length}%` }}
        >
          <div className="-mt-0.5 -ml-1 size-2.5 rounded-full bg-info" />
        </div>
      </div>
      <div className="@container mt-1 flex items-baseline gap-3 text-xs text-muted">
        <output className="min-w-0 flex-1 tabular-nums max-sm:line-clamp-2 max-sm:h-8 sm:truncate" aria-live="off">
          <span className="font-medium text-ink">After event {formatCount(shown.seq)}:</span>{' '}
          {stateWords(shown, shown.at - run.startedAt)}
        </output>
        {[{ label: 'Time', key: 'bg-line-strong' }, ...LANES].map(({ label, key }) => (
          <span key={label} className="flex items-center gap-1 @max-3xl:hidden">
            <span className={`h-1 w-2 ${key}`} />
            {label}
          </span>
        ))}
      </div>
    </section>
  );
}
