/** What stops a write that is no repeat: a pause, an amount that needs asking first, or a limit on a tool's total. */
import type { HoldReason } from '@/lib/domain/log/event-note';
import { lengthInMs } from '@/lib/domain/time-length';
import { denominationOf, exactUnits, isAbove, moneyOf } from '@/lib/domain/tools/money';
import type { MoneyTable } from '@/lib/domain/tools/tool';
import type { Json } from '@/lib/json/value';
import { type EarlierWrite, mayHaveHappened } from './ruling';
import type { Write } from './write';

export interface Allowance {
  /** The most that the tool may move in this write's currency, as `exactUnits`. Undefined if that cannot be read. */
  most: bigint | undefined;
  since: number;
}

export function allowanceFor(money: MoneyTable | undefined, input: Json, now: number): Allowance | undefined {
  const most = moneyOf(money?.limit?.amount, denominationOf(money, input));
  return money?.limit && { most: most && exactUnits(most.amount), since: now - lengthInMs(money.limit.per) };
}

/** A try under an earlier one's key moves no new money if that one may have happened, and a person has allowed one that they released. */
export const isAllowedAlready = (retryOf: EarlierWrite | undefined): boolean =>
  retryOf !== undefined && (mayHaveHappened(retryOf) || retryOf.releasedAt !== undefined);

export interface Controls {
  money: MoneyTable | undefined;
  pausedAt: number | undefined;
  /** Whether the write would take the tool's total past its limit. */
  isOverLimit: boolean;
}

/**
 * Asking first comes before a pause, because resuming offers to send all that the pause held. `retryOf` is the earlier
 * try whose key the write would have.
 */
export function controlHold(
  input: Json,
  { money, pausedAt, isOverLimit }: Controls,
  retryOf: EarlierWrite | undefined,
): HoldReason | undefined {
  if (!isAllowedAlready(retryOf) && isAbove(money, money?.ask_above, input)) return 'ask_first';
  if (pausedAt !== undefined && pausedAt >= (retryOf?.outcome === 'released' ? (retryOf.releasedAt ?? 0) : 0))
    return retryOf?.outcome === 'unknown' ? 'unknown' : 'paused';
  return isOverLimit ? 'limit' : undefined;
}

/** An amount that cannot be read is past any limit. `spent` is in major units, and leaves this write out. */
export function passesLimit({ amount }: Pick<Write, 'amount'>, { most }: Allowance, spent: string): boolean {
  return amount === undefined || most === undefined || exactUnits(spent) + exactUnits(amount.replace(/^-/, '')) > most;
}
