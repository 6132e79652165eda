/**
 * Whether a new write is made, given a copy of an earlier result, or held for a person. It is copied only where it is
 * plainly a retry, and made only where nothing suggests that it is one. `docs/reference/writes.md` has the same table.
 */

import type { HoldReason } from '@/lib/domain/log/event-note';
import type { ToolDeclaration } from '@/lib/domain/tools/tool';
import type { WriteOutcome } from './outcome';
import type { Write } from './write';

export interface NewWrite {
  effect: 'write' | 'idempotent';
  /** Its identity comes from declared fields, and so means the same in every run. */
  declared: boolean;
  onRepeat: 'hold' | 'allow';
  /** Writes from before this time are too old for it to be a repeat of. */
  repeatsSince: number;
  /** It is in a fork that repeats this tool's writes, and is over the approval threshold. */
  needsSecondPerson?: boolean;
}

const DAY_MS = 86_400_000;

export function rulesFor(
  { effect, identifiedBy, at }: Write,
  tool: Pick<ToolDeclaration, 'on_repeat' | 'repeat_window_days'>,
): NewWrite {
  const repeatsSince = at - tool.repeat_window_days * DAY_MS;
  return { effect, declared: identifiedBy !== 'input', onRepeat: tool.on_repeat, repeatsSince };
}

/** An earlier write of the same tool, as it stands to the new one. A fact that is left out is false. */
export interface EarlierWrite {
  outcome: WriteOutcome;
  at: number;
  sameIdentity?: boolean;
  /** Its amounts and `require_equal` fields are equal. */
  sameTerms?: boolean;
  /** A declared subject or identity field shows that it is another write. */
  toldApart?: boolean;
  /** The new write comes from the same turn or loop pass again, or this one is unclaimed. */
  retried?: boolean;
  /** Both have one declared key, within that key's scope. */
  sameKey?: boolean;
  /** The attempt has received its result. */
  seen?: boolean;
  /** It is in an earlier turn of this run, or in another run of its lineage. */
  ofEarlierTurn?: boolean;
  /** A later try has used its key. */
  triedAgain?: boolean;
  /** It failed, and that failure is what a retry is given: the agent had worked around it, or a person said so. */
  failureStands?: boolean;
  /** Its outcome is unknown, and its declarations and its key's age allow sending it again. */
  mayResend?: boolean;
  disputed?: boolean;
  /** Its result has been erased, so there is nothing to copy. */
  erased?: boolean;
  /** Whoever made this fork agreed to repeat it. */
  acknowledged?: boolean;
  releasedAt?: number;
}

export type WriteRuling<Earlier> =
  | { action: 'copy'; of: Earlier }
  /** With `retryOf` it has that try's key. `repeats` is an equal write that it makes again. */
  | { action: 'make'; retryOf?: Earlier; repeats?: Earlier }
  /** With `retryOf`, it would otherwise have been made with that try's key. */
  | { action: 'hold'; reason: HoldReason; like?: Earlier; retryOf?: Earlier };

const hasResult = ({ outcome, disputed, erased }: EarlierWrite): boolean =>
  (outcome === 'done' || outcome === 'same') && !disputed && !erased;

export const mayHaveHappened = ({ outcome, disputed }: Pick<EarlierWrite, 'outcome' | 'disputed'>): boolean =>
  outcome === 'done' || outcome === 'unknown' || outcome === 'released' || (outcome === 'declined' && !!disputed);

const isUnfinished = ({ outcome, triedAgain }: EarlierWrite): boolean =>
  (outcome === 'declined' || outcome === 'unknown' || outcome === 'released') && !triedAgain;

/** `earlier` is oldest first. */
export function ruleOnWrite<Earlier extends EarlierWrite>(
  write: NewWrite,
  earlier: readonly Earlier[],
): WriteRuling<Earlier> {
  const equal = earlier.filter((one) => one.sameIdentity && one.sameTerms);
  const lastTry = equal.findLast((one) => (one.retried || one.sameKey) && isUnfinished(one));

  // Nothing is received twice in one attempt, so two equal writes in a turn stay two, unless a key makes them one.
  const original =
    equal.find((one) => one.retried && !one.seen && hasResult(one)) ??
    (lastTry?.outcome === 'released'
      ? undefined
      : (equal.findLast((one) => one.sameKey && hasResult(one)) ??
        equal.findLast((one) => one.retried && one.outcome === 'refused' && !one.erased)));
  if (original) return { action: 'copy', of: original };
  if (lastTry?.failureStands) return { action: 'copy', of: lastTry };

  if (write.effect === 'idempotent') return { action: 'make', retryOf: lastTry };
  if (lastTry?.outcome === 'released' && lastTry.disputed)
    return { action: 'hold', reason: 'unknown', like: lastTry, retryOf: lastTry };
  if (lastTry && lastTry.outcome !== 'released' && mayHaveHappened(lastTry)) {
    return lastTry.mayResend && !lastTry.disputed
      ? { action: 'make', retryOf: lastTry }
      : { action: 'hold', reason: 'unknown', like: lastTry };
  }

  const releasedAt = lastTry?.releasedAt ?? Number.NEGATIVE_INFINITY;
  const rivals = earlier.filter(
    (one) => one !== lastTry && mayHaveHappened(one) && !one.acknowledged && one.at > releasedAt,
  );
  const otherTerms = rivals.findLast((one) => one.sameIdentity && !one.sameTerms);
  if (otherTerms) return { action: 'hold', reason: 'other_terms', like: otherTerms };
  if (write.needsSecondPerson && lastTry?.releasedAt === undefined) {
    return { action: 'hold', reason: 'fork', like: equal.findLast(mayHaveHappened) };
  }

  const isRepeat = (one: Earlier): boolean =>
    Boolean(one.sameKey || (one.retried && !one.seen)) ||
    (one.at >= write.repeatsSince && (write.declared || Boolean(one.ofEarlierTurn && !one.seen)));
  const repeats = rivals.findLast((one) => one.sameIdentity && isRepeat(one));
  if (write.onRepeat === 'allow' && !repeats?.sameKey) return { action: 'make', retryOf: lastTry, repeats };

  // A write that an earlier attempt has already tried is known to be one of its own.
  const reworded = lastTry
    ? undefined
    : rivals.findLast((one) => !one.sameIdentity && one.retried && !one.seen && !one.toldApart);
  if (repeats) return { action: 'hold', reason: 'repeat', like: repeats };
  if (reworded) return { action: 'hold', reason: 'maybe_reworded', like: reworded };
  return { action: 'make', retryOf: lastTry };
}
