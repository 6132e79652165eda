import { describe, expect, test } from 'vitest';
import { sheetNumber } from './amounts';
import { layoutOf } from './layouts';
import { RowReader } from './row-reader';

const HEADER = ['id', 'amount', 'currency', 'time'];

function read(rows, { header = HEADER, zone = undefined, ...choices } = {}) {
  const reading = { columns: {}, ...choices };
  const layout = layoutOf(header, reading);
  if (layout.problem) throw new Error(layout.problem);
  const reader = new RowReader(layout, reading, zone);
  const numbered = rows.map((cells, nth) => ({ number: nth + 2, cells }));
  const first = numbered.map((row) => reader.read(row));
  reader.checkTotals();
  return first.flatMap((found, nth) => (found === 'later' ? reader.readAtLast(numbered[nth]) : found) ?? []);
}
const amounts = (cells, choices?) =>
  read(
    cells.map((cell) => ['re_1', cell, 'EUR', '2027-01-04']),
    choices,
  ).map(({ amount }) => amount);
const times = (cells, choices?) =>
  read(
    cells.map((cell) => ['re_1', '1', 'EUR', cell]),
    choices,
  ).map(({ at }) => new Date(at).toISOString().slice(0, 16));

describe('amounts', () => {
  test.each([
    ['1250', '1250'],
    ['1,250.50', '1250.5'],
    ['1.250,00', '1250'],
    ['1\u202f250,05 €', '1250.05'],
    ["EUR 1'250.50", '1250.5'],
    ['12,50,000.00', '1250000'],
    ['(12.00)', '12'],
    ['12.00-', '12'],
    ['−€0.125', '0.125'],
    ['90071992547409.93', '90071992547409.93'],
    [{ number: '19.989999999999998' }, '19.99'],
    [{ number: '1.125' }, '1.125'],
  ])('%j is %s', (cell, amount) => expect(amounts([cell])).toEqual([amount]));

  test.each(['', 'n/a', '$5.00', '5.00 USD', '1,25,0', '1.2E+3', '--5', '5%', '.'])(
    '%j is refused by row and column',
    (cell) => expect(() => amounts(['1.00', cell])).toThrow(/^Row 3, column “amount”/),
  );

  test('one that could be read two ways follows the rest of the file or a person, and is otherwise refused', () => {
    expect(amounts(['1.250', '3,50'])).toEqual(['1250', '3.5']);
    expect(amounts(['1.250', '3.50'])).toEqual(['1.25', '3.5']);
    expect(amounts(['1.250'], { decimal: 'comma' })).toEqual(['1250']);
    expect(() => amounts(['1.250', '7'])).toThrow('could be 1.25 or 1250');
    expect(() => amounts(['1.250', '3,50', '3.50'])).toThrow('could be 1.25 or 1250');
  });

  test('both signs need a person to say which are payments', () => {
    expect(() => amounts(['5.00', '-6.00'])).toThrow('is negative, and row 2 is not');
    expect(amounts(['5.00', '-6.00'], { payments: 'negative' })).toEqual(['6']);
  });

  test('a workbook’s number keeps the digits that it shows', () =>
    expect(['7.0000000000000007E-2', '1E+3', '-0.1', '99.999999999999986', '0'].map(sheetNumber)).toEqual([
      '0.07',
      '1000',
      '-0.1',
      '100',
      '0',
    ]));
});

describe('times', () => {
  test.each([
    ['2027-01-31T14:05:00.123+01:00', '2027-01-31T13:05'],
    ['2027-07-01 14:05:00 CEST', '2027-07-01T12:05'],
    ['1/31/2027 2:05 PM', '2027-01-31T14:05'],
    ['01.02.2027', '2027-02-01T00:00'],
    ['4-Jan-27', '2027-01-04T00:00'],
    ['Monday, January 4, 2027 12:30 am', '2027-01-04T00:30'],
    ['1799078400', '2027-01-04T16:00'],
    [{ number: '46391.5' }, '2027-01-04T12:00'],
    [{ number: '44929.5', from1904: true }, '2027-01-04T12:00'],
  ])('%j is %s', (cell, time) => expect(times([cell])).toEqual([time]));

  test('one with no zone is in the zone that was given, with its summer time', () =>
    expect(times(['2027-01-04 12:00', '2027-07-04 12:00'], { zone: 'America/New_York' })).toEqual([
      '2027-01-04T17:00',
      '2027-07-04T16:00',
    ]));

  test('day and month follow the rest of the file or a person, and are otherwise refused', () => {
    expect(times(['01/02/2027', '13/02/2027'])[0]).toBe('2027-02-01T00:00');
    expect(times(['01/02/2027'], { dates: 'mdy' })).toEqual(['2027-01-02T00:00']);
    for (const cell of ['01/02/2027', '27/01/04', '2027-02-30', '2027-01-04 10:00 IST', '46391'])
      expect(() => times([cell])).toThrow(/^Row 2, column “time”/);
  });
});

describe('rows', () => {
  const row = ['re_1', '5.00', 'usd', '2027-01-04'];

  test('blank rows, totals, notes and a repeated header are passed over', () =>
    expect(
      read([[''], row, HEADER, ['Total', '5.00', 'USD', ''], ['Made on 4 January'], ['', '5.00', '', '']]),
    ).toEqual([{ row: 3, id: 're_1', amount: '5', currency: 'USD', at: Date.UTC(2027, 0, 4) }]));

  test('a total may lead the file, or be of one currency or of the rows since another', () => {
    const total = (amount, currency = '') => ['Subtotal', amount, currency, ''];
    const euros = ['re_2', '1.250', 'EUR', '2027-01-04'];
    const first = [total('1,265.00'), row, euros, total('$5.00', 'USD'), total('1.250,00', 'EUR')];
    expect(read([...first, row, row, total('10.00', 'USD'), total('15.00', 'USD')])).toHaveLength(4);
  });

  test.each([
    [[['8.8153E+15', ...row.slice(1)]], 'a spreadsheet has turned into a number'],
    [[[{ number: '8815300000000010' }, ...row.slice(1)]], 'a spreadsheet has turned into a number'],
    [[['8,815,300,000,000,010', ...row.slice(1)]], 'a spreadsheet has turned into a number'],
    [[row, [...row, '50']], 'Row 3, column 5: “50” is beyond'],
    [[['', '5.00', '', ''], row], 'Row 2, column “id”'],
    [[row, ['', '55.00', 'USD', '']], 'Row 3, column “amount”: “55.00” is not a total'],
    [[row, ['Total', '999.00', 'USD', '']], 'Row 3, column “amount”: “999.00” is not a total'],
    [[row, ['Total', '5.00', 'EUR', '']], 'is not a total'],
    [[row, ['re_2']], 'Row 3, column “currency”'],
  ])('%j is refused', (rows, message) => expect(() => read(rows)).toThrow(message));

  test('Stripe’s refunds are read in the currency that the customer saw, and need source_id', () => {
    const header =
      'balance_transaction_id created_utc currency gross reporting_category customer_facing_amount customer_facing_currency source_id'.split(
        ' ',
      );
    const rows = [
      ['txn_1', '2027-01-04 10:00:00', 'usd', '80.00', 'charge', '80.00', 'usd', 'ch_1'],
      ['txn_2', '2027-01-04 11:00:00', 'usd', '-10.90', 'refund', '-10.00', 'eur', 're_2'],
      ['Total', '', 'usd', '69.10', '', '', '', ''],
      ['Total refunds', '', 'usd', '-10.90', '', '', '', ''],
    ];
    expect(read(rows, { header, zone: 'Asia/Tokyo' })).toEqual([
      { row: 3, id: 're_2', amount: '10', currency: 'EUR', at: Date.UTC(2027, 0, 4, 11) },
    ]);
    expect(() => read([], { header: header.slice(0, -1) })).toThrow('not among the default columns');
  });

  test('Adyen’s refunds are read in each row’s zone', () => {
    const header =
      'Psp Reference,Merchant Reference,Creation Date,TimeZone,Type,Modification Reference,Gross Currency,Gross Debit (GC)'.split(
        ',',
      );
    const rows = [
      ['8815000000000001', 'ORD-1', '2027-01-04 11:00:00', 'CET', 'Refunded', '8825000000000002', 'EUR', '75.50'],
      ['Total', '', '', '', '', '8825000000000002', '', '75.50'],
      ['', '', '2027-01-04 12:00:00', 'CET', 'Fee', 'Transaction Fees', '', ''],
    ];
    expect(read(rows, { header })).toEqual([
      {
        row: 2,
        id: '8825000000000002',
        reference: 'ORD-1',
        amount: '75.5',
        currency: 'EUR',
        at: Date.UTC(2027, 0, 4, 10),
      },
    ]);
  });
});
