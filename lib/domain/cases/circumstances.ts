/** A decision stands only if its maker knew of all that bears on it. The server refuses by this rule, and a page warns by it. */
import type { Verdict } from './casework';

/**
 * A `request` waits for approval. A `claim` is the agent's or the provider's word that the write went through. A `correction` is of the
 * write that a held one resembles.
 */
export const CIRCUMSTANCE_KINDS = ['request', 'claim', 'correction', 'other'] as const;

export interface Circumstance {
  /** It changes whenever what it stands for does, and is the same for every reader. */
  id: string;
  kind: (typeof CIRCUMSTANCE_KINDS)[number];
  text: string;
  /** The person whose doing it is. */
  by?: string;
}

/** What someone who acts on a case knows of it, and says. */
export interface Standpoint {
  person: string;
  /** The `seen` of the case as they read it. A program may have read nothing. */
  seen?: string;
  verdict?: Verdict;
  /** Their result has another provider id than one that the agent reported. */
  givesOtherId?: boolean;
  /** They name the pending request, or are on a route where sending the same output is how one approves. */
  mayApprove?: boolean;
}

/** Never empty, so that it can be given on a command line. */
export const seenOf = (circumstances: readonly Circumstance[]): string =>
  ['v1', ...circumstances.map(({ id }) => id)].join('.');

export const deniesWrite = (verdict: string | undefined): boolean =>
  verdict === 'did_not_happen' || verdict === 'try_again';

/** Someone who has read nothing is stopped only by what speaks against them. */
function speaksAgainst({ kind }: Circumstance, { verdict, mayApprove, givesOtherId = false }: Standpoint): boolean {
  if (kind === 'request') return verdict !== undefined && !mayApprove;
  if (kind === 'correction') return verdict === 'same' || verdict === 'send';
  return kind === 'claim' && (deniesWrite(verdict) || verdict === 'send' || givesOtherId);
}

/** What they must be shown before their word can be taken. People know what they did themselves. */
export function unseenFrom(standpoint: Standpoint, circumstances: readonly Circumstance[]): Circumstance[] {
  const seen = standpoint.seen === undefined ? undefined : new Set(standpoint.seen.split('.'));
  return circumstances.filter(
    (one) => one.by !== standpoint.person && (seen ? !seen.has(one.id) : speaksAgainst(one, standpoint)),
  );
}
