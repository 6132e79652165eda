/** Reads every payment below a header, or refuses the statement. */
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import type { Payment } from '@/lib/domain/statements/results';
import { type Row, RowReader } from '@/lib/domain/statements/row-reader';
import type { Header } from './find-header';
import { eachPaced } from './pace';
import { Spool } from './spill';

export interface PaymentsRead {
  count: number;
  /** The times of the earliest and the latest. */
  first: number;
  last: number;
  passedOver: RowReader['passedOver'];
}

interface Sink {
  add(payment: Payment): void;
  /** Called after each page, with the share of the file that has been read. */
  flush(share: number): Promise<void>;
}

export async function readPayments(
  header: Header,
  zone: string | undefined,
  scratch: string,
  sink: Sink,
): Promise<PaymentsRead> {
  const reader = new RowReader(header.layout, header.reading, zone);
  const read = { count: 0, first: Number.POSITIVE_INFINITY, last: 0, passedOver: reader.passedOver };
  const putOff = new Spool<Row>(scratch);
  function take(payment: Payment | undefined): void {
    if (!payment) return;
    read.count++;
    read.first = Math.min(read.first, payment.at);
    read.last = Math.max(read.last, payment.at);
    sink.add(payment);
  }

  for await (const { rows, share } of header.table.pages()) {
    if ((rows.at(-1)?.number ?? 0) - header.row > LIMITS.statement.rows)
      throw new Refusal(
        'payload_too_large',
        `It is over the limit of ${LIMITS.statement.rows.toLocaleString('en-US')} rows.`,
      );
    await eachPaced(rows, (row) => {
      const payment = row.number > header.row ? reader.read(row) : undefined;
      if (payment === 'later') putOff.add(row);
      else take(payment);
    });
    await putOff.flush();
    await sink.flush(share);
  }
  reader.checkTotals();
  for await (const rows of putOff.pages()) {
    await eachPaced(rows, (row) => take(reader.readAtLast(row)));
    await sink.flush(1);
  }
  return read;
}
