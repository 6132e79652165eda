/**
 * Holds conversations for a time, in a thread of its own. The test runner tracks every promise in its own thread, which
 * would take CPU from the server being timed.
 */
import { parentPort } from 'node:worker_threads';
import { timed } from './measure';
import { connect } from './workload';

parentPort.on('message', async ({ url, token, agents, forMs, onSdk }) => {
  const { converse, orders } = connect({ url, token });
  const end = performance.now() + forMs;
  const ms = await timed(() => converse(agents, () => performance.now() < end, onSdk));
  parentPort.postMessage({ orders, ms });
});
