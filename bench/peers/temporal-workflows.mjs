/** The workloads as Temporal workflows, which its worker bundles apart from their activities. */
import { proxyActivities } from '@temporalio/workflow';

const { double } = proxyActivities({ startToCloseTimeout: '1 minute' });

/** @param {number} size @returns {Promise<number[]>} */
export async function chain(size) {
  const results = [];
  for (let at = 0; at < size; at++) results.push(await double(at));
  return results;
}

/** @param {number} size @returns {Promise<number[]>} */
export function fanOut(size) {
  return Promise.all(Array.from({ length: size }, (_, at) => double(at)));
}
