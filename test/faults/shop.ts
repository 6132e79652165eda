/** The world outside Drydock: a queue of jobs for the agents, and a payment provider that keeps its own books. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** The provider honours idempotency keys for this tool alone. For the others, each request is a payment. */
const KEYED = 'pay';
const TOOLS = [KEYED, 'pay_cash', 'pay_large'];
/** Unfinished jobs of one kind at a time. */
const OPEN_JOBS = 8;
const AGAIN_AFTER_MS = 300;

export async function startShop(random) {
  const jobs = new Map();
  const payments = [];
  let taking = true;

  /** A thread has two turns, and a workflow a step and then a fan-out. Each order is owed one payment by each tool. */
  function newJob(kind) {
    const id = randomUUID();
    const orders = [1, 2].map((nth) => ({
      order: `ORD-${jobs.size}-${nth}`,
      // Above 500,000, `pay_large` needs a second person.
      cents: random.pick([4200, 240_000, 750_000]),
      tools: random.shuffled(TOOLS).slice(random.below(3)),
    }));
    const job = { id, kind, orders, turn: 0, history: [], after: 0 };
    jobs.set(id, job);
    return job;
  }

  const open = () => [...jobs.values()].filter(({ done }) => !done);

  const routes = {
    job({ kind, pid }) {
      const mine = open().filter((job) => job.kind === kind);
      const job =
        mine.find(({ holder, handedOver, after }) => !holder && !handedOver && after < Date.now()) ??
        (taking && mine.length < OPEN_JOBS ? newJob(kind) : null);
      return job && Object.assign(job, { holder: pid });
    },
    outcome({ id, ...changes }) {
      Object.assign(jobs.get(id), changes, { holder: undefined, after: Date.now() + AGAIN_AFTER_MS });
    },
    async pay(request) {
      const earlier = request.tool === KEYED && payments.find(({ key }) => key === request.key);
      const { receipt } = earlier || payments[payments.push({ ...request, receipt: `re_${payments.length}` }) - 1];
      // The money has moved, and the agent does not know yet: the worst moment for a fault.
      await sleep(random.below(150));
      return receipt;
    },
  };

  const http = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const body = await json(request).catch(() => undefined);
    response.end(JSON.stringify((body && (await routes[request.url.slice(1)](body))) ?? null));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${http.address().port}`,
    jobs,
    payments,
    open,
    /** As a queue does when a consumer dies. */
    requeue(pid) {
      for (const job of open()) if (job.holder === pid) job.holder = undefined;
    },
    stopTakingOrders: () => (taking = false),
    close: () => http.close().closeAllConnections(),
  };
}
