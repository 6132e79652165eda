/**
 * Joins payments to writes through scratch files: first by the provider's id, and what is left by key. The database is only
 * read, in order, so the table of writes needs no index for this and memory does not grow with either side.
 */
import { join } from 'node:path';
import { Exceptions } from '@/lib/domain/statements/exceptions';
import { pair } from '@/lib/domain/statements/pairing';
import { type Booked, isWithin, type Line, type Payment, type Span } from '@/lib/domain/statements/results';
import { Tally, type Totals } from '@/lib/domain/statements/tally';
import { keyAsUuid } from '@/lib/domain/uuid';
import { eachPaced } from './pace';
import { Groups, Spool } from './spill';

type Side = Payment | Booked;
type Matched = Line & { payment: Payment; write: Booked };
/** A write, with the row that matches it. */
export type Match = [row: number, write: Booked];

export interface Compared {
  totals: Totals;
  matches: Spool<Match>;
  exceptions: Line[];
}

const isPayment = (side: Side): side is Payment => 'row' in side;
const idOf = (side: Side): string | undefined => (isPayment(side) ? side.id : side.providerId);
/** A statement with no reference may have the key as its id. */
const keyOf = (side: Side): string | undefined => (isPayment(side) ? (side.reference ?? side.id) : side.key);

export class Comparison {
  private readonly byId: Groups<Side>;
  private readonly byKey: Groups<Side>;
  private readonly byIdentity: Groups<Matched>;
  private readonly matches: Spool<Match>;

  /** Two writes of one identity that are `repeatWindowMs` apart, or more, are both meant. */
  constructor(
    dir: string,
    private readonly repeatWindowMs = Number.POSITIVE_INFINITY,
  ) {
    this.byId = new Groups(join(dir, 'id'), (side) => idOf(side) as string);
    // A tool may have given the provider its key in either form, and both forms give the same UUID.
    this.byKey = new Groups(join(dir, 'key'), (side) => keyAsUuid(keyOf(side) as string));
    this.byIdentity = new Groups(join(dir, 'identity'), ({ write }) => write.identity as string);
    this.matches = new Spool(join(dir, 'matches'));
  }

  add(payment: Payment): void {
    (payment.id === undefined ? this.byKey : this.byId).add(payment);
  }

  async flush(): Promise<void> {
    for (const spill of [this.byId, this.byKey, this.byIdentity, this.matches]) await spill.flush();
  }

  /** Once every payment has been added. `report` is given how many payments have found their line. */
  async against(pages: AsyncIterable<Booked[]>, period: Span, report: (placed: number) => void): Promise<Compared> {
    const { byId, byKey, byIdentity, matches } = this;
    const tally = new Tally(period);
    const exceptions = new Exceptions(period, (write) => tally.addUnlisted(write));
    let placed = 0;

    function place(line: Line): void {
      placed++;
      if (line.result === 'matched') {
        const { payment, write } = line as Matched;
        tally.add(line);
        matches.add([payment.row, write]);
      } else exceptions.add(line);
    }
    function leaveOver(write: Booked): void {
      if (write.outcome === 'unknown') exceptions.addUnconfirmed(write);
      if (write.outcome === 'done' && isWithin(period, write.at)) exceptions.addMissing(write);
      else tally.addUnlisted(write);
    }
    const tryKey = (side: Side): void => (keyOf(side) === undefined ? leaveOver(side as Booked) : byKey.add(side));
    const drain = async <Item>(from: AsyncIterable<Iterable<Item>>, visit: (item: Item) => void): Promise<void> => {
      for await (const items of from) {
        await eachPaced(items, visit);
        await this.flush();
        report(placed);
      }
    };
    const pairAll = (
      groups: Groups<Side>,
      payment: (left: Payment) => void,
      write: (left: Booked) => void,
    ): Promise<void> =>
      drain(groups.pages(), (sides) => {
        const paired = pair(
          sides.filter(isPayment),
          sides.filter((side): side is Booked => !isPayment(side)),
        );
        for (const line of paired.lines) {
          if (line.result === 'matched' && line.write?.identity) byIdentity.add(line as Matched);
          else place(line);
        }
        paired.payments.forEach(payment);
        paired.writes.forEach(write);
      });

    await drain(pages, (write) => {
      if (write.outcome === 'copied' || write.outcome === 'same') tally.addUnlisted(write);
      else if (write.providerId === undefined) tryKey(write);
      else byId.add(write);
    });
    await pairAll(byId, tryKey, tryKey);
    await pairAll(byKey, (payment) => place({ result: 'unknown_to_drydock', payment }), leaveOver);
    await drain(byIdentity.pages(), (lines) => {
      let previous = Number.NEGATIVE_INFINITY;
      for (const line of lines.sort((a, b) => a.write.at - b.write.at)) {
        place(
          line.write.at - previous < this.repeatWindowMs
            ? { ...line, result: 'duplicate', remark: 'same_identity' }
            : line,
        );
        previous = line.write.at;
      }
    });

    if (exceptions.dependOnPairs) {
      await drain(matches.pages(), ([, write]) => exceptions.notePaid(write));
      await eachPaced(exceptions.inOrder(), ({ payment, write }) => payment && write && exceptions.notePaid(write));
    }
    const lines = exceptions.inOrder();
    await eachPaced(lines, (line) => {
      exceptions.suggestFor(line);
      tally.add(line);
    });
    return { totals: tally.totals(), matches, exceptions: lines };
  }
}
