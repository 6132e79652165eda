/** Where a timeline opens and which windows it needs there. The server's prefetch and the browser both ask this module. */
import { WINDOW_ROWS } from '@/lib/api/runs/paging';

/** Pixels. A row with a heading is taller, and is measured once it is drawn. */
export const ROW_HEIGHT = 44;
/** Rows drawn beyond each edge of the view. */
export const OVERSCAN = 8;
/** The view that is assumed until there is one to measure. */
export const OPENING_ROWS = 20;
/** Rows shown above the one that a link points at. */
const LEAD_ROWS = 6;

/** A step on the first screen leaves the timeline at its top. */
export function openingRow(target: number, rows: number): number {
  return target <= LEAD_ROWS ? 0 : Math.min(target, rows - 1) - LEAD_ROWS;
}

export function windowOf(row: number): number {
  return Math.floor(row / WINDOW_ROWS);
}

export function openingWindows(target: number, rows: number): number[] {
  const top = openingRow(target, rows);
  const edges = [Math.max(0, top - OVERSCAN), Math.min(rows - 1, top + OPENING_ROWS + OVERSCAN)];
  return [...new Set(edges.map(windowOf))];
}

/** An attempt that the run has not had counts as none. */
export function knownAttempt(asked: number | null, attempts: number): number | null {
  return asked !== null && asked >= 1 && asked <= attempts ? asked : null;
}
