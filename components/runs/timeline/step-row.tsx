import { GitFork, MessageCircle } from 'lucide-react';
import { type MouseEvent, memo, type ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { FoundText } from '@/components/runs/found-text';
import { isWrite, kindOf, StepFlags, StepIcon, type StepProps, StepTitle } from '@/components/runs/step-summary';
import { classes } from '@/components/ui/classes';
import { useTimedText, useTimeZone } from '@/components/ui/display';
import { Link } from '@/components/ui/link';
import { withBase } from '@/lib/api/base-path';
import { paths } from '@/lib/api/paths';
import { formatClock, formatCount, formatDuration, formatExact, zoneLabel } from '@/lib/client/format';
import { Marker } from './marker';

/** The columns give way, least useful first, as the list narrows. */
const CELL = {
  seq: 'w-9 shrink-0 text-right @max-md:w-auto @max-md:min-w-4',
  effect: 'w-17 shrink-0 @max-5xl:hidden',
  axis: 'ml-3 w-28 shrink-0 @max-2xl:hidden @6xl:w-56',
  marker: 'w-25 shrink-0 @max-md:w-auto',
  tokens: 'w-12 shrink-0 text-right @max-xl:hidden',
  duration: 'w-13 shrink-0 text-right @max-md:hidden',
  time: 'w-15 shrink-0 text-right @max-3xl:hidden',
};
const LINE = 'flex items-center gap-2.5 pr-3 pl-2';
const FIGURE = 'text-xs text-muted tabular-nums';

/** Events that only close a part of a graph, or record a reading. They stand back, so that nodes and calls stand out. */
const BOOKKEEPING = /^Node(Exited|Skipped)$|Joined$|Observed$/;

export function ColumnHeadings(): ReactNode {
  const timeZone = useTimeZone();
  const zone = useTimedText((now) => zoneLabel(now, timeZone));
  return (
    <div aria-hidden="true" className={classes(LINE, 'caption sticky top-0 z-2 -mb-9 h-9 border-b bg-surface')}>
      <span className={CELL.seq}>#</span>
      <span className="flex-1 pl-8.5">What happened</span>
      <span className={CELL.effect}>Kind</span>
      <span className={CELL.marker}>Marker</span>
      <span className={CELL.tokens}>Tokens</span>
      <span className={CELL.axis}>When</span>
      <span className={CELL.duration}>Took</span>
      <span className={CELL.time}>{zone}</span>
    </div>
  );
}

function Heading({ step: { heading, seq }, run }: StepProps): ReactNode {
  if (!heading) return null;
  const Icon = heading.diverged ? GitFork : MessageCircle;
  return (
    <div
      className={classes(
        'flex h-11 items-center gap-2 border-b px-3 text-sm sm:h-9',
        heading.diverged ? 'bg-danger-soft' : 'bg-page',
      )}
    >
      <h2 className={classes('flex shrink-0 items-center gap-1.5 font-semibold', heading.diverged && 'text-danger')}>
        <Icon className="size-3.5" />
        {heading.title}
      </h2>
      <span className="flex-1 truncate text-muted">
        {heading.question && !heading.diverged ? (
          <q>
            <VisibleText text={heading.question} />
          </q>
        ) : (
          heading.explanation
        )}
      </span>
      {heading.branch && (
        <Link href={paths.forks(run.id, { branch: seq })} className="link flex h-full items-center text-muted">
          Compare
        </Link>
      )}
    </div>
  );
}

interface StepRowProps extends StepProps {
  attempt: number | null;
  selected: boolean;
  /** The list is one tab stop; the arrow keys move within it. */
  tabStop: boolean;
  onSelect: (seq: number) => void;
}

export const StepRow = memo(function StepRow({
  step,
  run,
  attempt,
  selected,
  tabStop,
  onSelect,
}: StepRowProps): ReactNode {
  const timeZone = useTimeZone();
  const { marker, tokens, durationMs } = step;
  const outside = attempt !== null && marker?.attempt !== attempt;
  // A replay did not spend what the recorded call did.
  const cost = classes(FIGURE, marker?.how === 'replayed' && 'line-through');
  const inGroup = run.program && !step.group && !step.kind.startsWith('Run');
  const tokenCount = tokens ? tokens.input + tokens.output : 0;

  function select(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    onSelect(step.seq);
  }

  return (
    <>
      <Heading step={step} run={run} />
      <a
        href={withBase(paths.run(run.id, { attempt: attempt ?? undefined, seq: step.seq }))}
        data-seq={step.seq}
        aria-current={selected || undefined}
        tabIndex={tabStop ? 0 : -1}
        onClick={select}
        className={classes(
          LINE,
          'h-11 border-b text-sm -outline-offset-2',
          step.kind === 'NodeEntered' && !selected && 'bg-page',
          selected ? 'bg-sunken shadow-[inset_2px_0_var(--color-ink)]' : 'hover:bg-page',
        )}
      >
        <span className={classes(CELL.seq, FIGURE)}>{step.seq}</span>
        <span className={classes(outside && 'opacity-40', inGroup && 'ml-4 @max-md:ml-2')}>
          <StepIcon step={step} />
        </span>
        <span className="flex min-w-0 flex-1 items-center gap-x-2 @max-md:flex-col @max-md:items-start">
          <span className="max-w-full truncate text-muted">
            <StepTitle step={step} muted={outside || (BOOKKEEPING.test(step.kind) && step.outcome !== 'failed')} />
            <span className="ml-2 @max-md:hidden">
              {step.excerpt ? <FoundText excerpt={step.excerpt} /> : <VisibleText text={step.text} />}
            </span>
          </span>
          <span className="flex shrink-0 gap-1 @max-md:*:h-4.5">
            <StepFlags step={step} run={run} />
          </span>
        </span>
        <span className={classes(CELL.effect, FIGURE)}>{step.lane ? 'Branch' : step.call && kindOf(step).label}</span>
        <span className={classes(CELL.marker, 'flex flex-col items-start')}>
          <Marker marker={marker} replays={step.replays} />
        </span>
        <span className={classes(CELL.tokens, cost)}>{tokenCount > 0 && formatCount(tokenCount)}</span>
        <span className={classes(CELL.axis, 'h-full border-x border-dashed pr-1')}>
          <span
            className={classes(
              'relative top-4.5 left-(--bar-start) block h-2 w-(--bar-length) min-w-1 rounded-xs',
              step.outcome === 'failed' || step.lane?.status === 'failed'
                ? 'bg-danger'
                : isWrite(step) || step.lane?.writes
                  ? 'bg-ink'
                  : step.call === 'model'
                    ? 'bg-line-strong'
                    : 'bg-muted',
            )}
          />
        </span>
        <span className={classes(CELL.duration, cost)}>{durationMs !== undefined && formatDuration(durationMs)}</span>
        <span className={classes(CELL.time, FIGURE)} title={formatExact(step.at, timeZone)}>
          {formatClock(step.at, timeZone)}
        </span>
      </a>
    </>
  );
});
