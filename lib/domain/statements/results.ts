/** What comparing a provider's statement with the writes can find. Amounts are magnitudes, as decimal text with no spare zero. */
import type { WriteOutcome } from '@/lib/domain/writes/outcome';

export const RESULT_WORDS = {
  matched: 'Matched',
  settles: 'Paid, but unconfirmed here',
  unknown_to_drydock: 'Unknown to Drydock',
  missing_at_provider: 'Missing at the provider',
  amount_differs: 'Amount differs',
  duplicate: 'Paid twice',
  recorded_as_failed: 'Paid, but recorded as not made',
} as const;
export type Result = keyof typeof RESULT_WORDS;
export const RESULTS = Object.keys(RESULT_WORDS) as Result[];

export const RESULT_MEANINGS: Record<Result, string> = {
  matched: 'The id or key, the amount and the currency agree.',
  settles: 'The provider paid a write whose outcome was unknown. Its case shows the row as evidence.',
  unknown_to_drydock: 'The provider paid, and no write accounts for it.',
  missing_at_provider: 'A write of the period is recorded as done, and is not on the statement.',
  amount_differs: 'The id or key agrees, and the amount or the currency does not.',
  duplicate: 'A second payment for one write.',
  recorded_as_failed: 'The provider paid a write that is recorded as not made.',
};

export const REMARK_WORDS = {
  near_edge: 'It was sent within a day of the period’s edge, so it may be on the statement before or after.',
  no_id: 'Drydock holds no id or key to find it by, as after an erasure.',
  no_amount: 'The write’s amount was not recorded.',
  corrected: 'Someone has corrected the record of this write.',
  same_id: 'The statement lists this id more than once.',
  same_key: 'Another row has already paid this key.',
  same_subject: 'Another row has already paid this amount for this reference.',
  same_identity: 'An earlier write with the same identity was paid too.',
} as const;
export type Remark = keyof typeof REMARK_WORDS;

/** A payment on a statement. It has an id, a reference or both. */
export interface Payment {
  /** From 1, as a spreadsheet numbers it. */
  row: number;
  id?: string;
  reference?: string;
  amount: string;
  currency: string;
  at: number;
}

/** As much of a write as a statement is compared with. */
export interface Booked {
  runId: string;
  seq: number;
  outcome: WriteOutcome;
  at: number;
  providerId?: string;
  key?: string;
  amount?: string;
  currency?: string;
  subject?: string;
  /** Only for a write that the rules against repeats never saw, such as an imported one. */
  identity?: string;
  corrected?: true;
}

/** One result. A payment, or a write as `write`, is on no more than one line. */
export interface Line {
  result: Result;
  payment?: Payment;
  write?: Booked;
  /** For a second payment: the write that the first one paid. */
  repeats?: Booked;
  /** What has the same amount at about the same time, which proves nothing. */
  suggested?: { write?: Booked; row?: number };
  remark?: Remark;
}

/** The start is in it, and the end is not. */
export interface Span {
  start: number;
  end: number;
}

export const isWithin = ({ start, end }: Span, at: number): boolean => at >= start && at < end;

export const moneyKey = ({ amount, currency }: Payment | Booked): string => `${amount} ${currency}`;
