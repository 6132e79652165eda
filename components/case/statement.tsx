/** A decision as one sentence, the same on the review step, the approval and the receipt. */
import type { ReactNode } from 'react';
import type { Verdict } from '@/lib/domain/casework';

const CLAIMS: Record<Verdict, string> = {
  went_through: 'went through',
  by_hand: 'was made by hand, under the same key',
  did_not_happen: 'did not happen',
  answered: 'is answered',
  extended: 'is given more',
};

export function Statement({ summary, verdict }: { summary: string; verdict: Verdict }): ReactNode {
  return (
    <p className="text-lg wrap-anywhere">
      <strong className="font-semibold">{summary}</strong> {CLAIMS[verdict]}.
    </p>
  );
}
