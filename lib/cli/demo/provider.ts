/** The demo's card processor, on a local port. It can be asked about a refund, and it writes a statement. It ignores keys. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface CardRefund {
  id: string;
  reference: string;
  order_id: string;
  amount_cents: number;
  time: string;
}

export interface Provider {
  /** The declaration of `refund_card`, whose lookup asks this provider. */
  declaration: string;
  refunds: CardRefund[];
  pay(reference: string, order: Pick<CardRefund, 'order_id' | 'amount_cents'>): CardRefund;
}

const declarationFor = (port: number): string => `
name = "refund_card"
effect = "write"
trust_completion = true
identity = ["order_id"]
require_equal = ["order_id", "amount_cents"]
input_schema = { type = "object", required = ["order_id", "amount_cents"] }

[output_schema]
type = "object"
required = ["order_id", "amount_cents", "refund_id"]
properties.order_id = { type = "string", title = "Order" }
properties.amount_cents = { type = "integer", title = "Amount" }
properties.refund_id = { type = "string", title = "Refund id" }

[console]
summary = "{amount_cents} card refund for {order_id}"
money = { fields = ["amount_cents"], unit = "minor", currency = "USD", ask_above = 50_000 }
provider_id = "refund_id"
subject = "order_id"

[lookup]
url = "http://127.0.0.1:${port}/refunds?reference={idempotency_key}"
output = { refund_id = "id", order_id = "order_id", amount_cents = "amount_cents" }
absent_after_seconds = 0
`;

/** It keeps its statement up to date in the file `statement`. */
export async function startProvider(statement: string): Promise<Provider> {
  const refunds: CardRefund[] = [];
  let made = 0;
  const http = createServer((request, response) => {
    const asked = new URLSearchParams(request.url?.split('?')[1]).get('reference');
    response.end(JSON.stringify(refunds.filter(({ reference }) => reference === asked)));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  return {
    declaration: declarationFor((http.address() as AddressInfo).port),
    refunds,
    pay(reference, { order_id, amount_cents }) {
      const refund = { id: `rf_${7001 + made++}`, reference, order_id, amount_cents, time: new Date().toISOString() };
      refunds.push(refund);
      writeFileSync(statement, statementOf(refunds));
      return refund;
    },
  };
}

function statementOf(refunds: CardRefund[]): string {
  const rows = refunds.map(({ id, amount_cents, time, reference }) => {
    const digits = String(amount_cents);
    return `${id},${digits.slice(0, -2)}.${digits.slice(-2)},USD,${time},${reference}\n`;
  });
  return `id,amount,currency,time,reference\n${rows.join('')}`;
}
