export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];

export const median = (values) => percentile(values, 0.5);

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
