/** The workloads as Temporal workflows, which its worker bundles apart from their activities. */
import { proxyActivities, proxyLocalActivities, sleep } from '@temporalio/workflow';

const { double } = proxyActivities({ startToCloseTimeout: '1 minute' });
const { say } = proxyLocalActivities({ startToCloseTimeout: '1 minute' });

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

/** About `events` events, written 250 at a time: the long history that its UI opens soonest. @param {number} events @returns {Promise<number[]>} */
export async function history(events) {
  for (let written = 0; written < events; written += 255) {
    await Promise.all(Array.from({ length: 250 }, () => say(100)));
    await sleep(1);
  }
  return [];
}
