/** A held write has its intent in the log and has had no go-ahead, so it has certainly not been sent. */
import type { HoldReason } from '@/lib/domain/log/event-note';

export const HOLD_WORDS = {
  other_terms: 'An earlier write has the same identity, with a different amount or terms.',
  unknown: 'An earlier try may have gone through, and it is not safe to send again.',
  maybe_reworded: 'The agent has not seen an earlier write of this tool, and this may be that one in other words.',
  repeat: 'The same write has been tried before.',
  fork: 'A fork would repeat a write that is large enough to need a second person.',
  paused: 'Its tool was paused when the agent asked for it.',
  ask_first: 'It is above the amount that its tool may move without asking, or its amount cannot be read.',
  limit: 'It would have taken its tool’s total past the limit.',
} as const satisfies Record<HoldReason, string>;

/** What a person can say of a held write. */
export const HOLD_VERDICTS = ['same', 'send', 'refuse'] as const;
export type HoldVerdict = (typeof HOLD_VERDICTS)[number];

export const isHoldVerdict = (verdict: string): verdict is HoldVerdict =>
  (HOLD_VERDICTS as readonly string[]).includes(verdict);
