export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** In milliseconds. */
export async function medianTime(repeats, work) {
  const times = [];
  for (let repeat = 0; repeat < repeats; repeat++) times.push(await timed(work));
  return median(times);
}

/** Three significant digits. */
export const rounded = (value) => Number(value.toPrecision(3));
