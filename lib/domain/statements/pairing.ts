/** Pairs the payments and the writes that share one provider's id, or one key. */
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import { type Booked, type Line, moneyKey, type Payment } from './results';

/** Of several tries under one key, a payment belongs to the one that comes first here. */
const LIKELIEST: WriteOutcome[] = ['done', 'unknown', 'declined', 'released', 'held', 'refused', 'superseded'];

function lineOf(payment: Payment, write: Booked): Line {
  const remark = write.corrected && 'corrected';
  if (write.outcome !== 'done' && write.outcome !== 'unknown')
    return { result: 'recorded_as_failed', payment, write, remark };
  if (moneyKey(payment) !== moneyKey(write))
    return { result: 'amount_differs', payment, write, remark: write.amount === undefined ? 'no_amount' : remark };
  return { result: write.outcome === 'done' ? 'matched' : 'settles', payment, write, remark };
}

export interface Paired {
  lines: Line[];
  /** Those that are on no line. */
  payments: Payment[];
  writes: Booked[];
}

/** Each done write accounts for one payment. Tries that are not done account for one between them, and only if none is done. */
export function pair(payments: Payment[], writes: Booked[]): Paired {
  if (payments.length === 0 || writes.length === 0) return { lines: [], payments, writes };
  if (payments.length === 1 && writes.length === 1)
    return { lines: [lineOf(payments[0] as Payment, writes[0] as Booked)], payments: [], writes: [] };

  const ranked = writes.toSorted((a, b) => LIKELIEST.indexOf(a.outcome) - LIKELIEST.indexOf(b.outcome) || a.at - b.at);
  const first = ranked[0] as Booked;
  const payers = first.outcome === 'done' ? ranked.filter(({ outcome }) => outcome === 'done') : [first];
  const inOrder = payments.toSorted((a, b) => a.at - b.at || a.row - b.row);
  const byMoney = new Map<string, Booked[]>();
  for (const write of payers.toReversed()) addTo(byMoney, moneyKey(write), write);

  const exact = inOrder.map((payment) => byMoney.get(moneyKey(payment))?.pop());
  const taken = new Set(exact);
  const spare = payers.filter((write) => !taken.has(write)).reverse();
  const ids = new Map<string | undefined, Payment[]>();
  for (const payment of inOrder) addTo(ids, payment.id, payment);
  const lines = inOrder.map((payment, nth): Line => {
    const write = exact[nth] ?? spare.pop();
    taken.add(write);
    if (write) return lineOf(payment, write);
    const isRelisted = payment.id !== undefined && (ids.get(payment.id) as Payment[]).length > 1;
    return { result: 'duplicate', payment, repeats: first, remark: isRelisted ? 'same_id' : 'same_key' };
  });
  return { lines, payments: [], writes: ranked.filter((write) => !taken.has(write)) };
}

export function addTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}
