/** Places steps on a time axis. Each attempt's steps among those drawn fill the axis, since attempts can be days apart. */
import type { Step } from '@/lib/api/runs/timeline';

type Timed = Pick<Step, 'seq' | 'at' | 'durationMs' | 'attempt'>;

/** For each step's `seq`, where its bar starts and how long it is, as CSS variables. */
export function axisStyles(steps: readonly Timed[]): Map<number, Record<string, string>> {
  const spans = new Map<number | undefined, [from: number, to: number]>();
  for (const { attempt, at, durationMs = 0 } of steps) {
    const [from, to] = spans.get(attempt) ?? [at, at];
    spans.set(attempt, [Math.min(from, at), Math.max(to, at + durationMs)]);
  }
  return new Map(
    steps.map(({ seq, attempt, at, durationMs = 0 }) => {
      const [from, to] = spans.get(attempt) as [number, number];
      const share = (ms: number): string => `${((100 * ms) / Math.max(1, to - from)).toFixed(1)}%`;
      return [seq, { '--bar-start': share(at - from), '--bar-length': share(durationMs) }];
    }),
  );
}
