/** The timeline's rows. Events that arrive move the view only in follow mode, which ends as soon as someone reads back. */
import { ArrowDown } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type UIEvent, useEffect, useEffectEvent, useRef, useState } from 'react';
import { Button } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { QueryError } from '@/components/ui/states';
import type { RunDetail } from '@/lib/api/runs/runs';
import type { Step } from '@/lib/api/runs/timeline';
import { countOf } from '@/lib/client/format';
import { axisStyles } from '@/lib/client/runs/time-axis';
import { OVERSCAN } from '@/lib/client/runs/timeline-window';
import { useHotkeys } from '@/lib/client/use-hotkeys';
import { ColumnHeadings, StepRow } from './step-row';
import { useStepRows } from './use-step-rows';

interface StepListProps {
  run: RunDetail;
  attempt: number | null;
  /** Where the chosen attempt's own steps begin. */
  attemptRow: number | undefined;
  seq: number | null;
  /** The step that holds `seq`, once it has loaded. */
  selected: Step | undefined;
  /** Where the scrubber stands, once it has been moved. */
  scrubbedRow: number | undefined;
  following: boolean;
  onSelect: (seq: number | null) => void;
  onScrollBack: () => void;
}

const [UP, DOWN] = [
  ['ArrowUp', 'k'],
  ['ArrowDown', 'j'],
];

/** The event that a key selects. Any event of a step selects the step, so a neighbour need not be loaded. */
function seqAfterKey(key: string, from: Step | undefined, last: number): number | undefined {
  if (key === 'Home') return 0;
  if (key === 'End') return last;
  if (!from) return undefined;
  if (DOWN.includes(key)) return from.lastSeq < last ? from.lastSeq + 1 : from.seq;
  return UP.includes(key) ? Math.max(from.seq - 1, 0) : undefined;
}

export function StepList({
  run,
  attempt,
  attemptRow,
  seq,
  selected,
  scrubbedRow,
  following,
  onSelect,
  onScrollBack,
}: StepListProps): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const [keptRow, setKeptRow] = useState(selected?.row);
  const { virtualizer, rows, opening, failed } = useStepRows({
    run,
    attempt,
    scroller,
    opensAt: selected?.row ?? attemptRow ?? 0,
    keptRow,
  });
  const current =
    seq === null
      ? undefined
      : (rows.find(({ step }) => step && step.seq <= seq && seq <= step.lastSeq)?.step ?? selected);
  const currentRow = current?.row;
  const [keptFor, setKeptFor] = useState(currentRow);
  if (currentRow !== keptFor) {
    setKeptFor(currentRow);
    if (currentRow !== undefined) setKeptRow(currentRow);
  }

  const reveal = useEffectEvent((row: number, align: 'auto' | 'center') => virtualizer.scrollToIndex(row, { align }));
  const revealAttempt = useEffectEvent((row: number) => seq === null && reveal(row, 'center'));
  useEffect(() => void (attemptRow !== undefined && revealAttempt(attemptRow)), [attemptRow]);
  useEffect(() => void (currentRow !== undefined && reveal(currentRow, 'auto')), [currentRow]);
  useEffect(() => void (scrubbedRow !== undefined && reveal(scrubbedRow, 'center')), [scrubbedRow]);

  const scrolledTo = useRef(0);
  useEffect(() => {
    if (following) reveal(run.rows - 1, 'auto');
    else scrolledTo.current = 0;
  }, [following, run.rows]);
  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent<HTMLElement>): void {
    if (scrollTop < scrolledTo.current && scrollHeight - scrollTop - clientHeight > 4) onScrollBack();
    scrolledTo.current = scrollTop;
  }

  // Once for each selection: the row may be drawn again later, when focus belongs to something else.
  const focused = useRef<number>(undefined);
  useEffect(() => {
    const link = scroller.current?.querySelector<HTMLElement>('[aria-current]');
    if (currentRow === focused.current || (currentRow !== undefined && !link)) return;
    focused.current = currentRow;
    // Emptying the find box brings this list back, and must not take the keyboard from whoever is typing.
    if (!document.activeElement?.matches('input[type=search]')) link?.focus({ preventScroll: true });
  });

  // While following, a focus that is in the list goes along with the newest step.
  const newest = rows.find(({ index }) => index === run.rows - 1)?.step?.seq;
  useEffect(() => {
    const list = scroller.current;
    if (following && list?.contains(document.activeElement))
      list.querySelector<HTMLElement>(`[data-seq="${newest}"]`)?.focus({ preventScroll: true });
  }, [following, newest]);

  const { startIndex = 0, endIndex = 0 } = virtualizer.range ?? {};
  /** With no step to go on from, a key starts with one that is in view: the newest while following. */
  function moveBy(key: string, focusedSeq?: number): boolean {
    const inView = rows.flatMap(({ index, step }) => (step && index >= startIndex && index <= endIndex ? step : []));
    const from = current ?? inView.find((step) => step.seq === focusedSeq);
    const first = following ? run.length - 1 : (UP.includes(key) ? inView.at(-1) : inView[0])?.seq;
    const next = seqAfterKey(key, from, run.length - 1) ?? ([...UP, ...DOWN].includes(key) ? first : undefined);
    if (next !== undefined) onSelect(rows.find(({ step }) => step?.lastSeq === next)?.step?.seq ?? next);
    return next !== undefined;
  }
  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    if (event.metaKey || event.ctrlKey || event.altKey) return;
    if (moveBy(event.key, Number((event.target as HTMLElement).dataset.seq))) event.preventDefault();
  }
  // From anywhere on the page. Within the list, `onKeyDown` hears them first.
  useHotkeys({ j: () => moveBy('j'), k: () => moveBy('k') });

  function showEnd(): void {
    virtualizer.scrollToIndex(run.rows - 1);
    // The button is about to go.
    scroller.current?.focus({ preventScroll: true });
  }
  const styles = axisStyles(
    rows.flatMap(({ index, step }) =>
      step && index >= startIndex - OVERSCAN && index <= endIndex + OVERSCAN ? step : [],
    ),
  );
  const below = run.rows - 1 - endIndex;
  return (
    <div className="card @container relative flex min-h-0 flex-col overflow-hidden max-lg:max-h-[80dvh]">
      {failed && <QueryError query={failed} label="these steps" />}
      <section
        ref={scroller}
        aria-label="Steps"
        tabIndex={-1}
        onKeyDown={onKeyDown}
        onScroll={following ? onScroll : undefined}
        className="-mb-px min-h-0 overflow-y-auto -outline-offset-2 [--heading:2.75rem] [overflow-anchor:none] sm:[--heading:2.25rem]"
        style={opening?.scroller}
      >
        <ColumnHeadings />
        <ol className="relative" style={opening?.list ?? { height: virtualizer.getTotalSize() }}>
          {rows.map(({ index, top, step }) => (
            <li
              key={index}
              ref={step && virtualizer.measureElement}
              data-index={index}
              aria-posinset={index + 1}
              aria-setsize={run.rows}
              onFocus={() => setKeptRow(index)}
              className={classes(
                !opening && 'absolute inset-x-0',
                index === scrubbedRow && 'z-1 shadow-[0_2px_var(--color-info)]',
              )}
              style={{ top, ...(step && styles.get(step.seq)) }}
            >
              {step ? (
                <StepRow
                  step={step}
                  run={run}
                  attempt={attempt}
                  selected={index === currentRow}
                  tabStop={index === (keptRow ?? startIndex)}
                  onSelect={onSelect}
                />
              ) : (
                <div className="flex h-11 items-center border-b pl-14">
                  <div className="h-3 w-1/3 rounded bg-sunken" />
                </div>
              )}
            </li>
          ))}
        </ol>
      </section>
      {below > 0 && !following && (
        <Button size="sm" className="absolute bottom-3 left-1/2 -translate-x-1/2 shadow-md" onClick={showEnd}>
          <ArrowDown />
          {countOf(below, 'later step')}
        </Button>
      )}
    </div>
  );
}
