/** Each kind of fault once. For a long run on both engines: `FAULTS=500 SEED=7 npx vitest run test/faults`. */
import { beforeAll, describe, expect, test } from 'vitest';
import { ENGINES, FEATURE_ENGINES } from '@/test/store';
import { runCampaign } from './campaign';
import { check } from './checker';

const SEED = Number(process.env.SEED ?? 1);
const FAULTS = process.env.FAULTS ? Number(process.env.FAULTS) : undefined;
if (![SEED, FAULTS ?? 0].every(Number.isInteger)) throw new Error('SEED and FAULTS must be whole numbers.');

/** What an application may be told: that the server is away, that someone else has the run, that a person must act, or that its code has changed. */
const EXPECTED_ERRORS =
  /^(unreachable|internal|lease_held|lease_lost|open_intent|tool_needs_resolution|write_held|divergence Branch) /;

const engines = FAULTS ? ENGINES : FEATURE_ENGINES;
const campaigns = {};

beforeAll(
  async () => {
    // Settled first, so that one engine's failure does not leave the other's processes behind.
    const running = engines.map(async (engine) => (campaigns[engine] = await runCampaign(engine, SEED, FAULTS)));
    await Promise.allSettled(running);
    for (const [at, { struck, disk, evidence }] of (await Promise.all(running)).entries()) {
      const sizes = Object.entries(evidence).map(([name, rows]) => [name, rows.length ?? rows.size]);
      const verdicts = {};
      for (const { verdict } of evidence.receipts) verdicts[verdict] = (verdicts[verdict] ?? 0) + 1;
      console.log(engines[at], { seed: SEED, disk, struck, verdicts, ...Object.fromEntries(sizes) });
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
  unaccountedPayments: {
    'a payment is recorded as failed': (evidence) => {
      const { receipt } = evidence.payments[0];
      for (const event of evidence.events) {
        const envelope = JSON.parse(event.envelope);
        if (envelope.event.payload.output?.receipt !== receipt) continue;
        envelope.event.payload.output = { error: 'timed out' };
        event.envelope = JSON.stringify(envelope);
      }
      evidence.inbox = [];
    },
    'the provider made a payment that Drydock never heard of': (evidence) => {
      evidence.payments.push({ ...evidence.payments[0], receipt: 're_another' });
      evidence.inbox = [];
    },
  },
  skippedPayments: {
    'a job ended without one of its payments': (evidence) => {
      evidence.payments.pop();
      evidence.inbox = [];
    },
    'a second payment for an order was answered with the first': (evidence) => {
      evidence.wanted.push({ ...evidence.wanted[0], request: 'another' });
      evidence.inbox = [];
    },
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

describe.each(engines)('under faults on %s', (engine) => {
  test('nothing is lost, doubled or skipped', () => {
    expect(check(campaigns[engine].evidence)).toEqual({});
  });

  test('every job ends with each of its payments made or declined, and no process crashes by itself', () => {
    const { stuck, evidence, errors, unplannedExits } = campaigns[engine];
    expect(errors.filter((error) => !EXPECTED_ERRORS.test(error))).toEqual([]);
    expect(stuck).toEqual([]);
    const names = (payments) => new Set(payments.map(({ tool, request }) => `${tool} ${request}`));
    expect(names([...evidence.payments, ...evidence.declines])).toEqual(names(evidence.wanted));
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

test('the checker accepts a payment in doubt, and one not yet made, while they are in the inbox', () => {
  const evidence = structuredClone(campaigns.postgres.evidence);
  const inDoubt = evidence.payments.find(({ run }) => evidence.wanted.some(({ job }) => job === run));
  inDoubt.receipt = 're_another';
  evidence.wanted.push({ job: inDoubt.run, tool: 'pay', request: 'another' });
  evidence.inbox.push({ run: inDoubt.run, seq: inDoubt.seq });
  expect(check(evidence)).toEqual({});
});
