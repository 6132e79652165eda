/** The world outside Drydock: a queue of jobs for the agents, and the way to the payment provider. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createProvider } from './provider';
import { PAYING_TOOLS } from './tools';

/** Unfinished jobs of one kind at a time. */
const OPEN_JOBS = 8;
const AGAIN_AFTER_MS = 300;

export async function startShop(random) {
  const jobs = new Map();
  const provider = createProvider(random);
  /** The kinds of job that new orders go to. */
  const taking = new Set(['thread', 'workflow']);
  /** The orders that have come up a second time. */
  const repeated = new Set();

  /**
   * One order in five is a finished job's again, and looks the same to Drydock either way. Under its first `request`
   * the customer is only asking twice. Under a new one, a second payment really is owed.
   */
  function newOrder(request) {
    const earlier =
      random.below(5) === 0 &&
      [...jobs.values()].flatMap(({ done, orders }) => (done ? orders : [])).find(({ order }) => !repeated.has(order));
    if (earlier) return repeated.add(earlier.order) && { ...earlier, request: random.pick([earlier.request, request]) };
    return {
      order: `ORD-${request}`,
      request,
      // Above 500,000, `pay_large` needs a second person.
      cents: random.pick([4200, 240_000, 750_000]),
      tools: random.shuffled(PAYING_TOOLS).slice(random.below(3)),
    };
  }

  /** A thread has two turns, and a workflow a step and then a fan-out. Each request is owed one payment by each tool. */
  function newJob(kind) {
    const id = randomUUID();
    const orders = [1, 2].map((nth) => newOrder(`${jobs.size}-${nth}`));
    const job = { id, kind, orders, turn: 0, history: [], after: 0 };
    jobs.set(id, job);
    return job;
  }

  const open = (kind?) => [...jobs.values()].filter((job) => !job.done && job.kind === (kind ?? job.kind));

  const routes = {
    job({ kind, pid }) {
      const mine = open(kind);
      const job =
        mine.find(({ holder, handedOver, after }) => !holder && !handedOver && after < Date.now()) ??
        (taking.has(kind) && mine.length < OPEN_JOBS ? newJob(kind) : null);
      return job && Object.assign(job, { holder: pid });
    },
    outcome({ id, ...changes }) {
      Object.assign(jobs.get(id), changes, { holder: undefined, after: Date.now() + AGAIN_AFTER_MS });
    },
    async pay(asked, response) {
      const { status, receipt } = await provider.answer(asked);
      response.statusCode = status;
      return receipt;
    },
  };

  const http = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const body = await json(request).catch(() => undefined);
    response.end(JSON.stringify((body && (await routes[request.url.slice(1)](body, response))) ?? null));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${http.address().port}`,
    jobs,
    provider,
    taking,
    open,
    /** Each payment that a job was to make. One that a customer asked for twice is here twice. */
    wanted: () =>
      [...jobs.values()].flatMap(({ id, orders }) =>
        orders.flatMap(({ request, tools }) => tools.map((tool) => ({ job: id, tool, request }))),
      ),
    /** As a queue does when a consumer dies. */
    requeue(pid) {
      for (const job of open()) if (job.holder === pid) job.holder = undefined;
    },
    close: () => http.close().closeAllConnections(),
  };
}
