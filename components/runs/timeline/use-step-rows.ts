/** The rows in view and the steps that fill them. Nothing else of a run is drawn or loaded, whatever its length. */
import type { UseQueryResult } from '@tanstack/react-query';
import { defaultRangeExtractor, type Range, useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import { type RefObject, useCallback, useLayoutEffect, useState } from 'react';
import type { RunDetail } from '@/lib/api/runs/runs';
import type { Step, StepWindow } from '@/lib/api/runs/timeline';
import { useWindows } from '@/lib/client/runs/runs';
import { OPENING_ROWS, OVERSCAN, openingRow, ROW_HEIGHT, windowOf } from '@/lib/client/runs/timeline-window';

/** Pixels of column headings, which stay over the top of the view. */
const HEADINGS_HEIGHT = 36;

interface StepRows {
  virtualizer: Virtualizer<HTMLElement, Element>;
  rows: { index: number; top: number; step: Step | undefined }[];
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

export function useStepRows({ run, attempt, scroller, opensAt, keptRow }: Options): StepRows {
  const [initialOffset] = useState(() => openingRow(opensAt, run.rows) * ROW_HEIGHT);
  // The server's HTML cannot be scrolled, so until the browser takes over, the opening rows are drawn at the top.
  const [lift, setLift] = useState(initialOffset);
  useLayoutEffect(() => setLift(0), []);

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
  const windows = useWindows(run.id, [...new Set(items.map(({ index }) => windowOf(index)))], attempt);
  const steps = new Map(windows.flatMap(({ data }) => data?.steps ?? []).map((step) => [step.row, step]));
  return {
    virtualizer,
    rows: items.map(({ index, start }) => ({ index, top: start - lift, step: steps.get(index) })),
    failed: windows.find(({ error, data }) => error && !data),
  };
}
