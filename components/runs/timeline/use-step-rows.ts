/** The rows in view and the steps that fill them. Nothing else of a run is drawn or loaded, whatever its length. */
import type { UseQueryResult } from '@tanstack/react-query';
import { defaultRangeExtractor, type Range, useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import { type CSSProperties, type RefObject, useCallback, useLayoutEffect, useState } from 'react';
import type { RunDetail } from '@/lib/api/runs/runs';
import type { Step, StepWindow } from '@/lib/api/runs/timeline';
import { useWindows } from '@/lib/client/runs/runs';
import { OPENING_ROWS, OVERSCAN, openingRow, ROW_HEIGHT, windowOf } from '@/lib/client/runs/timeline-window';

/** Pixels of column headings, which stay over the top of the view. */
const HEADINGS_HEIGHT = 36;

interface StepRows {
  virtualizer: Virtualizer<HTMLElement, Element>;
  rows: { index: number; top: number; step: Step | undefined }[];
  /** Until the browser takes over: the styles of the scroller and the list, whose rows then simply stack up. */
  opening: { scroller: CSSProperties; list: CSSProperties } | undefined;
  failed: UseQueryResult<StepWindow> | undefined;
}

interface Options {
  run: RunDetail;
  attempt: number | null;
  scroller: RefObject<HTMLElement | null>;
  /** Read once. */
  opensAt: number;
  /** Stays drawn when scrolled away from, so that it keeps the keyboard's focus. */
  keptRow: number | undefined;
}

/**
 * The server's HTML can be neither scrolled nor measured, so this puts each row where scrolling is going to: the first
 * at the top, unless that would leave room under the last. `--heading` is the height of a row's heading.
 */
function openingStyles(rows: StepRows['rows'], firstRow: number, total: number): StepRows['opening'] {
  const above = rows.filter(({ index }) => index < firstRow);
  const headings = (some: StepRows['rows']): string =>
    `${some.filter(({ step }) => step?.heading).length} * var(--heading)`;
  return {
    scroller: { position: 'relative', overflow: 'hidden', height: `calc(${total}px + ${headings(rows)})` },
    list: {
      position: 'absolute',
      inset: `calc(${HEADINGS_HEIGHT - above.length * ROW_HEIGHT}px - ${headings(above)}) 0 0`,
      display: 'grid',
      gridTemplateColumns: '100%',
      alignContent: 'safe end',
    },
  };
}

export function useStepRows({ run, attempt, scroller, opensAt, keptRow }: Options): StepRows {
  const [firstRow] = useState(() => openingRow(opensAt, run.rows));
  const initialOffset = firstRow * ROW_HEIGHT;
  const [takenOver, setTakenOver] = useState(false);
  useLayoutEffect(() => setTakenOver(true), []);

  const rangeExtractor = useCallback(
    (range: Range) => {
      const inView = defaultRangeExtractor(range);
      const kept = keptRow === undefined || keptRow >= range.count || inView.includes(keptRow) ? [] : [keptRow];
      return [...inView, ...kept].sort((a, b) => a - b);
    },
    [keptRow],
  );
  const virtualizer = useVirtualizer({
    count: run.rows,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: OVERSCAN,
    paddingStart: HEADINGS_HEIGHT,
    scrollPaddingStart: HEADINGS_HEIGHT,
    initialOffset,
    initialRect: { width: 0, height: OPENING_ROWS * ROW_HEIGHT },
    rangeExtractor,
  });

  const items = virtualizer.getVirtualItems();
  // By now the headings have been measured, which the first offset could only guess at.
  useLayoutEffect(() => {
    const first = virtualizer.measurementsCache[firstRow];
    if (takenOver && first && firstRow > 0) scroller.current?.scrollTo(0, first.start - HEADINGS_HEIGHT);
  }, [takenOver, firstRow, virtualizer, scroller]);
  const windows = useWindows(run.id, [...new Set(items.map(({ index }) => windowOf(index)))], attempt);
  const steps = new Map(windows.flatMap(({ data }) => data?.steps ?? []).map((step) => [step.row, step]));
  const rows = items.map(({ index, start }) => ({ index, top: start, step: steps.get(index) }));
  return {
    virtualizer,
    rows,
    opening: takenOver ? undefined : openingStyles(rows, firstRow, HEADINGS_HEIGHT + run.rows * ROW_HEIGHT),
    failed: windows.find(({ error, data }) => error && !data),
  };
}
