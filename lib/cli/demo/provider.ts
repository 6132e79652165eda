/** A card processor or a bank, on a local port. It can be asked about a payment, and it writes a statement. It ignores keys. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { storeTime } from '@/lib/server/platform/clock';

export interface Payment {
  id: string;
  reference: string;
  amount_cents: number;
  time: string;
}

export interface Provider {
  /** Lists the payments that have the `reference` in its query. */
  url: string;
  /** The file of its statement, which it keeps up to date. */
  statement: string;
  payments: Payment[];
  /** The payment's record repeats all of `order`. */
  pay(reference: string, order: { amount_cents: number }): Payment;
}

export async function startProvider(statement: string, idPrefix: string): Promise<Provider> {
  const payments: Payment[] = [];
  let made = 0;
  const http = createServer((request, response) => {
    const asked = new URLSearchParams(request.url?.split('?')[1]).get('reference');
    response.end(JSON.stringify(payments.filter(({ reference }) => reference === asked)));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`,
    statement,
    payments,
    pay(reference, order) {
      const payment = {
        ...order,
        id: `${idPrefix}_${7001 + made++}`,
        reference,
        time: new Date(storeTime()).toISOString(),
      };
      payments.push(payment);
      writeFileSync(statement, statementOf(payments));
      return payment;
    },
  };
}

function statementOf(payments: Payment[]): string {
  const rows = payments.map(({ id, amount_cents, time, reference }) => {
    const digits = String(amount_cents);
    return `${id},${digits.slice(0, -2)}.${digits.slice(-2)},USD,${time},${reference}\n`;
  });
  return `id,amount,currency,time,reference\n${rows.join('')}`;
}
