/** Preloaded into a soaked server. After each full collection, which it never forces, it prints the heap that is left. */
const { constants, PerformanceObserver } = require('node:perf_hooks');
const { isMainThread } = require('node:worker_threads');

if (isMainThread) {
  new PerformanceObserver((list) => {
    if (list.getEntries().some(({ detail }) => detail.kind === constants.NODE_PERFORMANCE_GC_MAJOR))
      console.log(`live heap ${process.memoryUsage().heapUsed}`);
  }).observe({ entryTypes: ['gc'] });
}
