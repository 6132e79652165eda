/** A store of 100,000 threads and 1.1 million events, copied from a few that the refund desk really ran. */
import { setTimeout as sleep } from 'node:timers/promises';
import { copyRun } from '@/test/copy-runs';
import { withStore } from '@/test/inspect-store';
import { askDesk } from '@/test/run-scenes';

export const RUNS = 100_000;
export const FIRST_ORDER = 100_000;
const DAY_MS = 86_400_000;

/** Every 20th thread is about a courier, and only the oldest tenth about a recall. */
const SHARES = [
  { reason: 'the recall covers it', first: 0, last: RUNS / 10 - 1, step: 1 },
  { reason: 'the courier lost it', first: RUNS / 10, last: RUNS - 1, step: 20 },
  ...Array.from({ length: 19 }, (_, at) => ({
    reason: 'it arrived damaged',
    first: RUNS / 10 + at + 1,
    last: RUNS - 1,
    step: 20,
  })),
];

/** Each thread that really runs has its own order, because a second refund of one order would be held. */
const orderOf = (nth) => `ORD-${1000 + nth}`;

export async function fillStore(server) {
  const templates = [];
  for (const [at, { reason }] of SHARES.entries()) {
    const question = `Refund ${orderOf(at)}, ${reason}.`;
    templates.push(
      (
        await askDesk(server, `${'abcdefghijklmnopqrstu'[at]}-${orderOf(at)}`, question, {
          recordPrompts: false,
          ...saying(question),
        })
      ).run,
    );
  }
  const every = (90 * DAY_MS) / RUNS;
  const at = Date.now() - 90 * DAY_MS - FIRST_ORDER * every;
  await withStore(server, async (database) => {
    // In the order of time, so that rows lie on disk as agents would have left them.
    for (let from = 0; from < RUNS; from += 2000) {
      for (const [nth, { first, last, step }] of SHARES.entries()) {
        const range = {
          first: FIRST_ORDER + Math.max(first, from + (first % step)),
          last: FIRST_ORDER + Math.min(last, from + 1999),
          step,
        };
        await copyRun(database, templates[nth], { ...range, text: orderOf(nth), at, every });
      }
      await database.query('checkpoint');
    }
    await database.query('update search_cursor set version = version + 1, slot = 0');
    await database.query('analyze');
  });
}

/** Prompts are not recorded, so the question is put where the index will see it. */
const saying = (question) => ({
  tools: {
    lookup_order: ({ order_id }) => ({ order_id, status: 'paid', total_cents: 4850, ticket: question }),
    refund_order: (input, key) => ({ ...input, refund_id: `re_${key.slice(-10)}`, status: 'succeeded' }),
  },
});

/** Seconds until the newest of the copies is found. They are indexed oldest first. */
export async function untilIndexed(server) {
  const began = performance.now();
  while ((await server.request('GET', `/v1/runs?q=ORD-${FIRST_ORDER + RUNS - 1}`)).json.runs.length === 0)
    await sleep(500);
  return (performance.now() - began) / 1000;
}
