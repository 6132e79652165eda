/** A decision as one sentence, the same on the review step, the approval and the receipt. */

import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import type { Verdict } from '@/lib/domain/cases/casework';

const AROUND: Record<Verdict, [before: string, after: string]> = {
  went_through: ['', ' went through.'],
  by_hand: ['', ' was made by hand, under the same key.'],
  did_not_happen: ['', ' did not happen.'],
  try_again: ['', ' did not happen, and the agent may try it once more under the same key.'],
  same: ['', ' is the same as the earlier write, and is not sent.'],
  send: ['', ' may be sent, once.'],
  refuse: ['', ' must not be made.'],
  answered: ['This is the answer to “', '”'],
  extended: ['The run may go on, with a larger budget. (', ')'],
};

export function Statement({ summary, verdict }: { summary: string; verdict: Verdict }): ReactNode {
  const [before, after] = AROUND[verdict];
  return (
    <p className="text-lg wrap-anywhere">
      {before}
      <strong className="font-semibold">
        <VisibleText text={summary} />
      </strong>
      {after}
    </p>
  );
}
