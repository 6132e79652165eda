/** The lines that are not matches. They are few enough to hold, and are looked at again once all the pairs are known. */
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import { keyAsUuid } from '@/lib/domain/uuid';
import { subjectNamed } from '@/lib/domain/writes/identity';
import { addTo } from './pairing';
import { type Booked, type Line, moneyKey, type Payment, RESULTS, type Span } from './results';
import { DAY_MS } from './times';

/** A statement may give only the day, and in another zone. */
const SUGGESTED_WITHIN_MS = 1.5 * DAY_MS;
/** On each side of a payment's time. */
const MOST_CANDIDATES = 50;

export class Exceptions {
  private readonly lines = new Set<Line>();
  private readonly byKey = new Map<string, Line[]>();
  private readonly bySubject = new Map<string, Line[]>();
  /** The writes that no payment has claimed and that may have been paid, by their money. */
  private readonly unclaimed = new Map<string, Booked[]>();
  private readonly missing = new Map<Booked, Line>();
  private readonly suggested = new Set<Booked>();
  private readonly sorted = new Set<Booked[]>();
  private unconfirmed = 0;

  /** `release` is given each write that turns out to have no line. */
  constructor(
    private readonly period: Span,
    private readonly release: (write: Booked) => void,
  ) {}

  add(line: Line): void {
    if (this.lines.add(line).size > LIMITS.statement.exceptions) {
      const most = LIMITS.statement.exceptions.toLocaleString('en-US');
      throw new Refusal(
        'payload_too_large',
        `It has more than ${most} exceptions, which is the limit. Check the tool, the period and the id’s column, or load it in parts.`,
      );
    }
    const { result, payment, write } = line;
    const key = write?.key ?? payment?.reference;
    if (key && (result === 'missing_at_provider' || (result !== 'duplicate' && write?.outcome !== 'done')))
      addTo(this.byKey, keyAsUuid(key), line);
    if (result === 'unknown_to_drydock' && payment?.reference)
      addTo(this.bySubject, `${subjectNamed(payment.reference)} ${moneyKey(payment)}`, line);
  }

  addMissing(write: Booked): void {
    const isNearEdge = Math.min(write.at - this.period.start, this.period.end - write.at) < DAY_MS;
    const remark = write.corrected
      ? 'corrected'
      : !write.key && !write.providerId
        ? 'no_id'
        : isNearEdge
          ? 'near_edge'
          : undefined;
    const line: Line = { result: 'missing_at_provider', write, remark };
    this.add(line);
    this.missing.set(write, line);
    addTo(this.unclaimed, moneyKey(write), write);
  }

  /** A write whose outcome is unknown, and that no payment names. */
  addUnconfirmed(write: Booked): void {
    if (this.unconfirmed++ < LIMITS.statement.exceptions) addTo(this.unclaimed, moneyKey(write), write);
  }

  /** Whether `notePaid` could change anything. */
  get dependOnPairs(): boolean {
    return this.byKey.size + this.bySubject.size > 0;
  }

  /** Given every write that has its payment, it finds the second payments for them. */
  notePaid(paid: Booked): void {
    const repeat = (line: Line, remark: Line['remark']): void => {
      if (line.write) this.release(line.write);
      Object.assign(line, { result: 'duplicate', write: undefined, repeats: paid, remark });
    };
    for (const line of (paid.key && this.byKey.get(keyAsUuid(paid.key))) || []) {
      const { write, payment, result } = line;
      if (write === paid || result === 'duplicate') continue;
      if (payment) repeat(line, 'same_key');
      // Asked twice under one key, the provider paid once and gave the same answer again.
      else if (
        write &&
        write.providerId === paid.providerId &&
        moneyKey(write) === moneyKey(paid) &&
        this.lines.delete(line)
      ) {
        this.suggested.add(write);
        this.release(write);
      }
    }
    for (const line of (paid.subject && this.bySubject.get(`${paid.subject} ${moneyKey(paid)}`)) || [])
      if (line.result === 'unknown_to_drydock' && !this.hasOwnWrite(line.payment as Payment, paid))
        repeat(line, 'same_subject');
  }

  /** A second refund that was meant has a write of its own, even if nothing ties the two together. */
  private hasOwnWrite(payment: Payment, { subject }: Booked): boolean {
    return this.unclaimed.get(moneyKey(payment))?.some((write) => write.subject === subject) ?? false;
  }

  /** For a payment that nothing accounts for: the nearest unclaimed write of its amount. Each write is offered once. */
  suggestFor(line: Line): void {
    const { payment } = line;
    const writes = payment && line.result === 'unknown_to_drydock' && this.unclaimed.get(moneyKey(payment));
    if (!writes) return;
    if (!this.sorted.has(writes)) this.sorted.add(writes.sort((a, b) => a.at - b.at));
    let [low, high] = [0, writes.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((writes[middle] as Booked).at < payment.at) low = middle + 1;
      else high = middle;
    }
    const subject = payment.reference && subjectNamed(payment.reference);
    const gap = (write: Booked): number =>
      subject && write.subject === subject ? -1 : Math.abs(write.at - payment.at);
    const [write] = writes
      .slice(Math.max(0, low - MOST_CANDIDATES), low + MOST_CANDIDATES)
      .filter((one) => !this.suggested.has(one) && gap(one) <= SUGGESTED_WITHIN_MS)
      .sort((a, b) => gap(a) - gap(b));
    if (!write) return;
    this.suggested.add(write);
    line.suggested = { write };
    const missing = this.missing.get(write);
    if (missing) missing.suggested = { row: payment.row };
  }

  /** By result, and then in the statement's order or by time. */
  inOrder(): Line[] {
    const byResult = new Map<string, Line[]>();
    for (const line of this.lines) addTo(byResult, line.result, line);
    const place = ({ payment, write }: Line): number => payment?.row ?? write?.at ?? 0;
    return RESULTS.flatMap((result) => byResult.get(result)?.sort((a, b) => place(a) - place(b)) ?? []);
  }
}
