/** A set of integers as inclusive, ascending ranges. It stays small while its members are mostly consecutive. */
export type Ranges = readonly (readonly [from: number, through: number])[];

export function inRanges(ranges: Ranges, value: number): boolean {
  return ranges.some(([from, through]) => from <= value && value <= through);
}

export function addRange(ranges: Ranges, from: number, through = from): Ranges {
  const touching = ranges.filter(([start, end]) => end + 1 >= from && start - 1 <= through);
  return [
    ...ranges.filter(([, end]) => end + 1 < from),
    [Math.min(from, touching[0]?.[0] ?? from), Math.max(through, touching.at(-1)?.[1] ?? through)],
    ...ranges.filter(([start]) => start - 1 > through),
  ];
}
