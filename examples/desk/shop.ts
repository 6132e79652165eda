/** The systems behind the desk: an order book, and a payment provider whose records are files of JSON lines. */
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** From here up, only a person may confirm that a refund went through. */
export const LARGE_CENTS = 100_000;

export const TOTALS: Record<string, number> = {
  'ORD-1042': 4850,
  'ORD-2630': 6400,
  'ORD-3050': 2500,
  'ORD-3808': 24_000,
  'ORD-4400': 240_000,
  'ORD-5150': 3300,
  'ORD-7781': 4200,
  'ORD-8120': 15_900,
  'ORD-9002': 1500,
};

export const dollars = (cents: number): string =>
  (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

export function appendLine(ledger: string, row: object): void {
  mkdirSync(dirname(ledger), { recursive: true });
  appendFileSync(ledger, `${JSON.stringify(row)}\n`);
}

export interface Refund {
  order_id: string;
  amount_cents: number;
  refund_id: string;
  status: 'succeeded';
}

/** Like a real provider, it pays once for a key and answers a repeat with the first refund. */
export function pay(
  ledger: string,
  key: string,
  order: Pick<Refund, 'order_id' | 'amount_cents'>,
): { refund: Refund; repeat: boolean } {
  const refund: Refund = { ...order, refund_id: `re_${key.slice(-12)}`, status: 'succeeded' };
  const lines = existsSync(ledger)
    ? readFileSync(ledger, 'utf8')
        .split('\n')
        .filter((line) => line.trim())
    : [];
  const repeat = lines.some((line) => JSON.parse(line).idempotency_key === key);
  if (!repeat) appendLine(ledger, { ...refund, idempotency_key: key });
  return { refund, repeat };
}
