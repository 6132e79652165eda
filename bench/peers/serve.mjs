/** What every contender's process shares: the one trivial action, and how the benchmark asks for a workload. */
import { randomUUID } from 'node:crypto';

let calls = 0;

/** @param {number} value @returns {Promise<number>} */
export async function double(value) {
  calls++;
  return 2 * value;
}

/**
 * @param {(workload: string, size: number, id: string) => Promise<number[]>} run
 * @param {() => object} more What else to say of the last workload.
 * @returns {void}
 */
export function serve(run, more = () => ({})) {
  process.on('disconnect', () => process.exit());
  process.on('message', async ({ workload, size }) => {
    calls = 0;
    const start = performance.now();
    const results = await run(workload, size, randomUUID());
    process.send({ ms: performance.now() - start, results, calls, ...more() });
  });
  process.send('ready');
}
