/** Each kind of fault once on each engine. For a long run: `FAULTS=500 SEED=7 npx vitest run test/faults`. */
import { beforeAll, describe, expect, test } from 'vitest';
import { ENGINES } from '@/test/store';
import { runCampaign } from './campaign';
import { check } from './checker';

const SEED = Number(process.env.SEED ?? 1);
const FAULTS = process.env.FAULTS ? Number(process.env.FAULTS) : undefined;
if (![SEED, FAULTS ?? 0].every(Number.isInteger)) throw new Error('SEED and FAULTS must be whole numbers.');

/** What an application may be told: that the server is away, that someone else has the run, or that a person must act. */
const EXPECTED_ERRORS = /^(unreachable|internal|lease_held|lease_lost|open_intent|tool_needs_resolution) /;

const campaigns = {};

beforeAll(
  async () => {
    // Settled first, so that one engine's failure does not leave the other's processes behind.
    const running = ENGINES.map(async (engine) => (campaigns[engine] = await runCampaign(engine, SEED, FAULTS)));
    await Promise.allSettled(running);
    for (const [at, { struck, disk, evidence }] of (await Promise.all(running)).entries()) {
      const sizes = Object.entries(evidence).map(([name, rows]) => [name, rows.length ?? rows.size]);
      console.log(ENGINES[at], { seed: SEED, disk, struck, ...Object.fromEntries(sizes) });
    }
  },
  600_000 + 20_000 * (FAULTS ?? 0),
);

const isByPerson = (event) => JSON.parse(event.envelope).event.payload.settled_by === 'operator';

/** For each rule, ways to break it. */
const PLANTED = {
  lostEvents: {
    'an acknowledged event is gone': ({ events, acknowledged }) => {
      const { run, seq } = acknowledged.at(-1);
      events.splice(
        events.findIndex((event) => event.run === run && event.seq === seq),
        1,
      );
    },
    'a payment was made before its intent was kept': ({ payments }) => (payments[0].seq = 10_000),
  },
  doubledPositions: {
    'two events were acknowledged at one position': ({ acknowledged }) =>
      acknowledged.push({ ...acknowledged[0], payload: { input: 'another' } }),
    'a call has two results': ({ events }) => {
      const at = events.findIndex(isByPerson);
      events.splice(at, 0, events[at]);
    },
  },
  doubledWrites: {
    'an untrusted write was made again under a new key': ({ payments }) =>
      payments.push({ ...payments.find(({ tool }) => tool === 'pay_large'), key: 'another' }),
  },
  wrongReceipts: {
    'a resolve has no receipt': ({ receipts }) => receipts.pop(),
    'a resolve has two receipts': ({ receipts }) => receipts.push(receipts[0]),
    'two operators were each shown a receipt': ({ resolves }) =>
      resolves.push({ ...resolves[0], requestId: 'another' }),
  },
  brokenChains: {
    'a byte of an event has changed': ({ events }) => (events[1].envelope += ' '),
    'an action is gone': ({ actions }) => actions.splice(1, 1),
  },
  missingAlerts: {
    'a page was never queued': (evidence) => {
      evidence.alerts = evidence.alerts.filter(({ type }) => type !== 'run.parked');
      evidence.deliveries = [];
    },
    'a queued alert never arrived': ({ deliveries }) => deliveries.push({ id: 'another', kind: 'continued' }),
  },
  wrongSummaries: {
    'a count is off by one': ({ runs }) =>
      (runs[0].record = runs[0].record.replace(/(?<="writes":)\d+/, (count) => `${Number(count) + 1}`)),
  },
};

describe.each(ENGINES)('under faults on %s', (engine) => {
  test('nothing is lost or doubled', () => {
    expect(check(campaigns[engine].evidence)).toEqual({});
  });

  test('every job ends with all of its payments made, and no process crashes by itself', () => {
    const { jobs, stuck, evidence, errors, unplannedExits } = campaigns[engine];
    expect(errors.filter((error) => !EXPECTED_ERRORS.test(error))).toEqual([]);
    expect(stuck).toEqual([]);
    const owed = jobs.flatMap(({ orders }) =>
      orders.flatMap(({ order, tools }) => tools.map((tool) => `${tool} ${order}`)),
    );
    expect(evidence.payments.map(({ tool, order }) => `${tool} ${order}`).sort()).toEqual(owed.sort());
    expect(unplannedExits).toBe(0);
  });
});

describe.each(Object.entries(PLANTED))('the checker reports %s', (rule, plants) => {
  test.each(Object.entries(plants))('when %s', (_name, plant) => {
    const evidence = structuredClone(campaigns.postgres.evidence);
    expect(check(evidence)).not.toHaveProperty(rule);
    plant(evidence);
    expect(check(evidence)).toHaveProperty(rule);
  });
});
