/** A stand-in for a payment provider. Each refund is a line of `ledger.jsonl`. With CRASH=1 the process dies right after paying. */
import { appendFileSync } from 'node:fs';

export async function sendRefund({ order, cents }, key) {
  const refund = { refund_id: `re_${key.slice(0, 8)}`, order, cents };
  appendFileSync('ledger.jsonl', `${JSON.stringify(refund)}\n`);
  if (process.env.CRASH) process.kill(process.pid, 'SIGKILL');
  return refund;
}
