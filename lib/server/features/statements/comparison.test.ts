import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unitsOf } from '@/lib/domain/statements/amounts';
import { subjectNamed } from '@/lib/domain/writes/identity';
import { scratchDir } from '@/test/store';
import { Comparison } from './comparison';

const DAY = 86_400_000;
const PERIOD = { start: 10 * DAY, end: 40 * DAY };
const NO_ID = { providerId: undefined };
const OTHER_ID = { id: 'other' };

/** Each story is its writes, its rows and the results that they must give, as changes to a write and a row that match. */
const STORIES: Record<string, [object[], object[], string[]]> = {
  'by id': [[{}], [{ reference: undefined }], ['matched']],
  'by key': [[NO_ID], [{}], ['matched']],
  'paid late': [[{ at: DAY }], [{}], ['matched']],
  copied: [[{}, { outcome: 'copied' }, { outcome: 'same' }], [{}], ['matched']],
  retried: [[{ outcome: 'superseded', ...NO_ID }, { outcome: 'declined', ...NO_ID }, {}], [{}], ['matched']],
  'answered twice': [[{}, {}], [{}], ['matched']],
  unconfirmed: [
    [
      { outcome: 'unknown', ...NO_ID },
      { outcome: 'held', ...NO_ID },
    ],
    [{}],
    ['settles'],
  ],
  'never paid': [
    ['unknown', 'declined', 'held', 'refused', 'released'].map((outcome) => ({ outcome, ...NO_ID })),
    [],
    [],
  ],
  'of another period': [[{ at: 50 * DAY }], [], []],
  forgotten: [[], [{}], ['unknown_to_drydock']],
  missing: [[{}], [], ['missing_at_provider']],
  'alike only': [[{}], [{ ...OTHER_ID, reference: undefined }], ['missing_at_provider', 'unknown_to_drydock']],
  'other amount': [[{}], [{ amount: '0.001' }], ['amount_differs']],
  'other currency': [[{}], [{ currency: 'CHF' }], ['amount_differs']],
  'unconfirmed, other amount': [[{ outcome: 'unknown', ...NO_ID }], [{ amount: '0.001' }], ['amount_differs']],
  'listed twice': [[{}], [{}, {}], ['duplicate', 'matched']],
  'key paid twice': [[{}], [{}, OTHER_ID], ['duplicate', 'matched']],
  'both tries paid': [
    [{ outcome: 'declined', ...NO_ID }, {}],
    [{}, OTHER_ID],
    ['duplicate', 'matched'],
  ],
  'unconfirmed, paid twice': [[{ outcome: 'unknown', ...NO_ID }], [{}, OTHER_ID], ['duplicate', 'settles']],
  'order paid twice': [[{}], [{}, { ...OTHER_ID, reference: 'order' }], ['duplicate', 'matched']],
  'imported twice': [
    [{ identity: 'same' }, { identity: 'same', providerId: 'other', key: 'own' }],
    [{}, OTHER_ID],
    ['duplicate', 'matched'],
  ],
  declined: [[{ outcome: 'declined', ...NO_ID }], [{}], ['recorded_as_failed']],
  refused: [[{ outcome: 'refused', ...NO_ID }], [{}], ['recorded_as_failed']],
};

const story = fc.record({
  name: fc.constantFrom(...Object.keys(STORIES)),
  amount: fc.constantFrom('0.1', '0.2', '19.99', '90071992547409.93'),
  currency: fc.constantFrom('USD', 'EUR', 'JPY'),
  at: fc.integer({ min: PERIOD.start, max: PERIOD.end - 1 }),
});

function plant(stories) {
  const [writes, payments, wanted] = [[], [], []];
  for (const [nth, { name, ...money }] of stories.entries()) {
    const own = (made) => {
      for (const field of ['id', 'reference', 'providerId', 'key', 'identity']) made[field] &&= `${made[field]}-${nth}`;
      return made;
    };
    const [itsWrites, itsRows, results] = STORIES[name];
    const write = {
      runId: `${nth}`,
      outcome: 'done',
      providerId: 're',
      key: 'key',
      subject: subjectNamed(`order-${nth}`),
    };
    writes.push(...itsWrites.map((change, seq) => own({ ...write, seq, ...money, ...change })));
    payments.push(
      ...itsRows.map((change, at) => own({ row: nth * 10 + at, id: 're', reference: 'key', ...money, ...change })),
    );
    wanted.push(...results.map((result) => `${nth} ${name}: ${result}`));
  }
  return { writes, payments, wanted };
}

async function compare({ writes, payments }) {
  const comparison = new Comparison(scratchDir());
  for (const payment of payments) comparison.add(payment);
  async function* pages() {
    yield writes;
  }
  const { totals, matches, exceptions } = await comparison.against(pages(), PERIOD, () => {});
  const lines = [...exceptions];
  for await (const page of matches.pages())
    for (const [row, write] of page) lines.push({ result: 'matched', payment: { row }, write });
  return { totals, lines };
}

async function expectExactly(stories) {
  const { writes, payments, wanted } = plant(stories);
  const { totals, lines } = await compare({ writes: writes.toReversed(), payments });
  const found = lines.map(({ result, payment, write }) => {
    const nth = payment ? Math.floor(payment.row / 10) : Number(write.runId);
    return `${nth} ${stories[nth].name}: ${result}`;
  });
  expect(found.sort()).toEqual(wanted.sort());

  expect(lines.flatMap(({ payment }) => payment?.row ?? []).sort()).toEqual(payments.map(({ row }) => row).sort());
  const ofPeriod = (some) => some.filter((write) => write && write.at >= PERIOD.start && write.at < PERIOD.end);
  const placed = ofPeriod(lines.map(({ write }) => write)).map(({ runId, seq }) => `${runId}/${seq}`);
  expect(new Set(placed).size + totals.unlisted.unconfirmed + totals.unlisted.unpaid).toBe(ofPeriod(writes).length);
  expect(new Set(placed).size).toBe(placed.length);

  const paidOnce = writes.filter(
    ({ outcome, runId, seq }) => outcome === 'done' && !(seq && stories[runId].name === 'answered twice'),
  );
  for (const { currency, statement, recorded, outside } of totals.currencies) {
    const sum = (some) => some.reduce((all, one) => all + (one.currency === currency ? unitsOf(one.amount) : 0n), 0n);
    expect(unitsOf(statement.amount)).toBe(sum(payments));
    expect(unitsOf(recorded.amount) - unitsOf(outside.amount)).toBe(sum(ofPeriod(paidOnce)));
  }
}

test('it finds exactly the exceptions that were planted, and the totals tie out', () =>
  fc.assert(fc.asyncProperty(fc.array(story, { maxLength: 60, size: 'max' }), expectExactly), {
    seed: 19,
    numRuns: 60,
  }));

test('and so it does with every kind at once, when there are too many for memory', () =>
  expectExactly(fc.sample(story, { seed: 19, numRuns: 16_000 })));

test('the same amount at about the same time is a suggestion, on both sides, and the period’s edge is pointed out', async () => {
  const at = PERIOD.end - 1000;
  const { lines } = await compare(plant([{ name: 'alike only', amount: '5', currency: 'USD', at }]));
  expect(lines).toMatchObject([
    { result: 'unknown_to_drydock', suggested: { write: { runId: '0' } } },
    { result: 'missing_at_provider', suggested: { row: 0 }, remark: 'near_edge' },
  ]);
});

test('a line whose differences cancel says what it nets', async () => {
  const money = { amount: '24', currency: 'USD', at: PERIOD.start };
  const planted = plant(['other currency', 'unconfirmed'].map((name) => ({ name, ...money })));
  planted.writes[1].amount = '23';
  expect((await compare(planted)).totals.currencies.at(-1).results).toMatchObject([
    { result: 'amount_differs', difference: '0', nets: { more: '24', less: '24' } },
  ]);
});
