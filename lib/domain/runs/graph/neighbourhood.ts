/** The part of a graph that fits on a screen, and what one step has to do with the others. */
import type { Edge } from './shapes';

/** The steps that `idx` rests on, and those that rest on it. `edges` are in their consumers' order. */
export function relativesOf(edges: readonly Edge[], idx: number): { sources: Set<number>; dependants: Set<number> } {
  const [sources, dependants] = [new Set([idx]), new Set([idx])];
  for (const { consumer, source } of edges) if (dependants.has(source)) dependants.add(consumer);
  for (const { consumer, source } of edges.toReversed()) if (sources.has(consumer)) sources.add(source);
  sources.delete(idx);
  dependants.delete(idx);
  return { sources, dependants };
}

/** At most `size` of `n` steps: those fewest edges away from `focus`, and then those that ran nearest to it. */
export function neighbourhoodOf(n: number, edges: readonly Edge[], focus: number, size: number): Set<number> {
  const chosen = new Set(n > 0 ? [focus] : []);
  for (let before = 0; before < chosen.size && chosen.size < size; ) {
    before = chosen.size;
    const next = edges
      .filter(({ consumer, source }) => chosen.has(consumer) !== chosen.has(source))
      .map(({ consumer, source }) => (chosen.has(consumer) ? source : consumer))
      .sort((a, b) => Math.abs(a - focus) - Math.abs(b - focus));
    for (const idx of next) if (chosen.size < size) chosen.add(idx);
  }
  for (let away = 1; chosen.size < Math.min(n, size); away++)
    for (const idx of [focus - away, focus + away]) if (idx >= 0 && idx < n && chosen.size < size) chosen.add(idx);
  return chosen;
}
