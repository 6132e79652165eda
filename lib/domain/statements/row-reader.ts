/**
 * Turns the rows below a header into payments, and refuses any that it cannot read with certainty. A value that could be
 * read two ways is put off until the file's other rows have shown which way it is written.
 */
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import { clip } from '@/lib/json/clip';
import { type AmountReadings, DECIMAL_MARKS, type DecimalMark, readAmount, sheetNumber } from './amounts';
import { FileSums } from './file-sums';
import { type Layout, plainName, type Reading } from './layouts';
import type { Payment } from './results';
import { type Clock, clockOf, clockOfChoice, DATE_ORDERS, type DateOrder, readSheetTime, readTime } from './times';

/** A workbook's number is the text that it stores. */
export type Cell = string | { number: string; from1904?: boolean };

export interface Row {
  number: number;
  cells: Cell[];
}

export const textOf = (cell: Cell | undefined): string =>
  typeof cell === 'object' ? cell.number : (cell?.trim() ?? '');

/** A spreadsheet is told to keep a value as text by `="…"` or a leading apostrophe. */
const unguarded = (text: string): string => (/^['=]/.test(text) ? text.replace(/^="(.*)"$|^'(.*)$/, '$1$2') : text);

const TOTAL = /^(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|totaal|totale)\b/i;
/** `8.8153E+15`, `8815300000000010.00` or `8,815,300,000,000,010`. */
const ID_AS_NUMBER = /^(?:\d(?:[.,]\d+)?E\+\d+|\d[.,]\d+E\d+|\d{8,}[.,]0+|\d{1,3}(?:[,.\s]\d{3}){4,}(?:[.,]0+)?)$/i;
const CURRENCY_SIGNS: Record<string, string> = { '€': 'EUR', '£': 'GBP' };
/** ISO 4217's code for no currency. */
const NO_CURRENCY = 'XXX';
const MOST_LEADING_TOTALS = 1000;

function currencyOf(cell: Cell | undefined): string | undefined {
  const text = textOf(cell).toUpperCase();
  return /^[A-Z]{3}$/.test(text) ? text : CURRENCY_SIGNS[text];
}

function amountReadings(cell: Cell | undefined, currency: string): AmountReadings {
  const text = typeof cell === 'object' ? (sheetNumber(cell.number) ?? '') : unguarded(textOf(cell));
  const readings = text.length > 60 ? { negative: false } : readAmount(text, currency);
  return typeof cell === 'object' ? { ...readings, comma: undefined } : readings;
}

export class RowReader {
  /** Rows of another kind or sign, rows of totals and notes, and rows that take a refund back. */
  readonly passedOver = { others: 0, totals: 0, reversals: 0 };
  private readonly shown = { decimal: new Set<DecimalMark>(), dates: new Set<DateOrder>() };
  private readonly clocks = new Map<string, Clock | undefined>();
  private readonly ownClock: Clock;
  private firstSigned?: { row: number; negative: boolean };
  private width?: number;
  /** A row with only an amount is a total, unless payments follow it. */
  private bareTotal?: Row;
  private readonly sums = new FileSums();
  /** Totals that the rows above them do not add up to. Each may still be a total of the whole file. */
  private readonly leadingTotals: Row[] = [];

  constructor(
    private readonly layout: Layout,
    private readonly reading: Reading,
    private readonly zone?: string,
  ) {
    const isUtc = plainName(layout.header[layout.at.time ?? 0] ?? '').endsWith('utc');
    this.ownClock = clockOfChoice(isUtc ? 'UTC' : (zone ?? 'UTC'));
  }

  /** A row that is put off must be given to `readAtLast` once every other has been read. */
  read(row: Row): Payment | 'later' | undefined {
    if (!this.isPayment(row)) return undefined;
    if (this.bareTotal)
      this.refuse(this.bareTotal, this.layout.at.id, 'is empty, so the payment cannot be told from any other');
    return this.paymentOf(row, false);
  }

  readAtLast(row: Row): Payment | undefined {
    return this.paymentOf(row, true) as Payment | undefined;
  }

  /** Once every row has been given to `read`. */
  checkTotals(): void {
    for (const row of this.leadingTotals) if (!this.addsUp(row, false)) this.refuseTotal(row);
  }

  private refuse({ number, cells }: Row, at: number | undefined, problem: string): never {
    const text = textOf(cells[at ?? -1]);
    const column = this.layout.header[at ?? -1];
    const place = `Row ${number}, column ${column ? `“${clip(column, 60)}”` : (at ?? 0) + 1}`;
    throw new Refusal('bad_request', `${place}: ${text ? `“${clip(text, 60)}”` : 'it'} ${problem}.`);
  }

  private passOver(why: keyof RowReader['passedOver']): false {
    this.passedOver[why]++;
    return false;
  }

  private refuseTotal(row: Row): never {
    return this.refuse(
      row,
      this.layout.at.amount,
      'is not a total of the other rows, and its row cannot be read as a payment. Give it an id, a currency and a time, or remove it',
    );
  }

  private addsUp({ cells }: Row, orSubtotal: boolean): boolean {
    const { at } = this.layout;
    const [cell, currency] = [cells[at.amount ?? -1], currencyOf(cells[at.currency ?? -1])];
    // A workbook adds in floats, so a long sum drifts.
    const spellings = typeof cell === 'object' ? [cell, { number: Number(cell.number).toFixed(4) }] : [cell];
    return (currency ? [currency] : [NO_CURRENCY, ...this.sums.currencies]).some((sign) =>
      spellings.some((one) => this.sums.addUpTo(amountReadings(one, sign), currency, orSubtotal)),
    );
  }

  /** A row with an amount is passed over only if other rows add up to it. Only one that says so may be a subtotal. */
  private passOverTotal(row: Row, isLabelled: boolean): false {
    const amount = textOf(row.cells[this.layout.at.amount ?? -1]);
    const isWords = /\p{L}{4}/u.test(amount) && row.cells.filter(textOf).length === 1;
    if (/\d/.test(amount) && !isWords && !this.addsUp(row, isLabelled)) {
      if (this.leadingTotals.push(row) > MOST_LEADING_TOTALS) this.refuseTotal(this.leadingTotals[0] as Row);
    }
    return this.passOver('totals');
  }

  private isPayment(row: Row): boolean {
    const { at, header, kind, reversal } = this.layout;
    const text = (column: number | undefined): string => textOf(row.cells[column ?? -1]);
    const [id, time] = [text(at.id), text(at.time)];
    // A spreadsheet's total may add up every column of numbers, ids and dates too. It has no currency, as every payment does.
    const hasNoCurrency = text(at.currency) === '';
    if (hasNoCurrency && TOTAL.test(row.cells.map(textOf).find(Boolean) ?? '')) return this.passOverTotal(row, true);
    if (id === '' || !/\d/.test(time) || TOTAL.test(id)) {
      const filled = row.cells.map(textOf).filter(Boolean);
      if (filled.length === 0 || (id === header[at.id ?? -1] && time === header[at.time ?? -1])) return false;
      const isNote = filled.length === 1 && text(at.amount) === '' && /^#|\s/.test(filled[0] as string);
      const isTotal = !/\d/.test(time) && (TOTAL.test(id) || (id === '' && filled.some((cell) => TOTAL.test(cell))));
      if (isNote || isTotal) return this.passOverTotal(row, true);
      if (!id && !time && !text(at.reference) && !text(at.kind)) {
        this.bareTotal ??= row;
        return this.passOverTotal(row, false);
      }
    }
    this.width ??= row.cells.length;
    if (row.cells.length > header.length) {
      const extra = row.cells.findIndex((cell, column) => column >= header.length && textOf(cell) !== '');
      if (extra >= 0 || row.cells.length > this.width)
        this.refuse(
          row,
          Math.max(extra, header.length),
          'is beyond the header’s last column. A value that holds the separator needs quotes',
        );
    }
    const own = plainName(text(at.kind));
    const currency = currencyOf(row.cells[at.currency ?? -1]) ?? NO_CURRENCY;
    this.sums.add(amountReadings(row.cells[at.amount ?? -1], currency), currency, own);
    if (kind === undefined) return true;
    if (own === '') this.refuse(row, at.kind, 'is empty, so the row may or may not be a payment');
    return own === plainName(kind) || this.passOver(reversal && own === plainName(reversal) ? 'reversals' : 'others');
  }

  private name(row: Row, at: number | undefined): string | undefined {
    const cell = row.cells[at ?? -1];
    const text = unguarded(textOf(cell));
    if (ID_AS_NUMBER.test(text) || (typeof cell === 'object' && /\d{16}|e/i.test(text)))
      this.refuse(
        row,
        at,
        'is an id that a spreadsheet has turned into a number, which can lose its last digits. Use the provider’s own file, or import that column as text',
      );
    if (text.length > LIMITS.statement.idLength)
      this.refuse(row, at, `is over the limit of ${LIMITS.statement.idLength} characters`);
    if (text.includes('\0') || text.includes('\uFFFD') || !text.isWellFormed())
      this.refuse(row, at, 'holds a character that cannot be read. Save the file as UTF-8');
    return text || undefined;
  }

  private currency(row: Row, at: number | undefined): string {
    const cell = row.cells[at ?? -1];
    return (
      currencyOf(cell) ??
      this.refuse(row, at, textOf(cell) ? 'is not a currency’s three-letter code, such as USD' : 'is empty')
    );
  }

  /** The one value that a cell can have, or undefined while it could still have two. */
  private choose<Way extends string, Value>(
    readings: Partial<Record<Way, Value>>,
    [one, other]: readonly [Way, Way],
    shown: Set<Way>,
    atLast: boolean,
  ): Value | undefined {
    if (readings[one] === readings[other]) return readings[one];
    if (readings[one] !== undefined && readings[other] !== undefined)
      return atLast && shown.size === 1 ? readings[shown.has(one) ? one : other] : undefined;
    shown.add(readings[one] === undefined ? other : one);
    return readings[one] ?? readings[other];
  }

  private amount(
    row: Row,
    at: number | undefined,
    currency: string,
    atLast: boolean,
  ): { amount?: string; negative: boolean } {
    const cell = row.cells[at ?? -1];
    const readings = amountReadings(cell, currency);
    const mark = typeof cell === 'object' ? 'point' : this.reading.decimal;
    if ((mark ? readings[mark] : (readings.point ?? readings.comma)) === undefined)
      this.refuse(
        row,
        at,
        textOf(cell)
          ? `is not an amount in ${currency}${this.reading.decimal ? ` with a decimal ${mark}` : ''}`
          : 'is empty',
      );
    const amount = mark
      ? readings[mark]
      : this.choose<DecimalMark, string>(readings, DECIMAL_MARKS, this.shown.decimal, atLast);
    if (amount === undefined && atLast)
      this.refuse(
        row,
        at,
        `could be ${readings.point} or ${readings.comma}. Say which decimal mark the file uses (--decimal point or comma)`,
      );
    return { amount, negative: readings.negative };
  }

  private time(row: Row, atLast: boolean): number | undefined {
    const { at } = this.layout;
    const cell = row.cells[at.time ?? -1];
    const readings =
      typeof cell === 'object' ? readSheetTime(cell.number, cell.from1904 ?? false) : readTime(unguarded(textOf(cell)));
    const { dates } = this.reading;
    if ((dates ? readings[dates] : (readings.dmy ?? readings.mdy)) === undefined)
      this.refuse(
        row,
        at.time,
        textOf(cell)
          ? `is not a date${dates ? ` in the order ${dates}, or one` : ''} such as 2027-01-31 14:05:00`
          : 'is empty',
      );
    const shown = dates
      ? readings[dates]
      : this.choose<DateOrder, number>(readings, DATE_ORDERS, this.shown.dates, atLast);
    if (!dates && (readings.shortYear || (shown === undefined && atLast)))
      this.refuse(
        row,
        at.time,
        'could be more than one day. Say whether the day or the month comes first (--dates dmy or mdy)',
      );
    if (shown === undefined) return undefined;

    const zone = readings.zone ?? textOf(row.cells[at.zone ?? -1]);
    if (!zone) return this.ownClock(shown);
    if (!this.clocks.has(zone) && this.clocks.size < 1000) this.clocks.set(zone, clockOf(zone));
    const clock = this.clocks.get(zone) ?? (this.zone && /^[A-Z]{3,5}$/.test(zone) ? this.ownClock : undefined);
    if (clock) return clock(shown);
    return this.refuse(
      row,
      readings.zone ? at.time : at.zone,
      'does not name one time zone. Say which the file uses (--zone)',
    );
  }

  /** Payments may all be written as negative. With both signs, some rows are money coming in, and only a person knows which. */
  private hasSignOfPayment(row: Row, negative: boolean): boolean {
    const { payments } = this.reading;
    if (payments) return payments === 'both' || negative === (payments === 'negative') || this.passOver('others');
    this.firstSigned ??= { row: row.number, negative };
    if (this.firstSigned.negative === negative) return true;
    return this.refuse(
      row,
      this.layout.at.amount,
      `is ${negative ? 'negative' : 'positive'}, and row ${this.firstSigned.row} is not. Say which sign this tool’s payments have (--payments positive, negative or both)`,
    );
  }

  private paymentOf(row: Row, atLast: boolean): Payment | 'later' | undefined {
    const { at } = this.layout;
    const id = this.name(row, at.id);
    const reference = this.name(row, at.reference) ?? this.name(row, at.otherReference);
    if (!id && !reference) this.refuse(row, at.id, 'is empty, so the payment cannot be told from any other');
    const booked = this.currency(row, at.currency);
    const own = this.amount(row, at.amount, booked, atLast);
    // A converted payment is compared in the currency that it was asked for in.
    const hasOther = at.paidAmount !== undefined && textOf(row.cells[at.paidCurrency ?? -1]) !== '';
    const currency = hasOther ? this.currency(row, at.paidCurrency) : booked;
    const { amount } = currency === booked ? own : this.amount(row, at.paidAmount, currency, atLast);
    const time = this.time(row, atLast);
    if (amount === undefined || time === undefined) return 'later';
    if (amount !== '0' && !this.hasSignOfPayment(row, own.negative)) return undefined;
    return { row: row.number, id, reference, amount, currency, at: time };
  }
}
