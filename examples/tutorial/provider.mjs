/**
 * A stand-in for a payment provider, for `docs/tutorial.md`. It ignores keys, so it pays every time that it is asked, and
 * each payment is a line of `ledger.jsonl`. With SLOW=1 it pays at once but takes ten seconds to answer.
 */
import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const LEDGER = new URL('ledger.jsonl', import.meta.url);

/** @param {{ order_id: string, amount_cents: number }} order @param {{ key: string, signal: AbortSignal }} options */
export async function sendRefund({ order_id, amount_cents }, { key, signal }) {
  const paidBefore = readFileSync(LEDGER, { encoding: 'utf8', flag: 'a+' }).split('\n').length - 1;
  const refund_id = `re_${1001 + paidBefore}`;
  appendFileSync(LEDGER, `${JSON.stringify({ refund_id, order_id, amount_cents, key })}\n`);
  if (process.env.SLOW) await sleep(10_000, undefined, { signal }).catch(() => signal.throwIfAborted());
  return { refund_id };
}
