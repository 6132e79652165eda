/** Why a write is in the inbox although no run waits for it. */
import type { ReactNode } from 'react';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { paths } from '@/lib/api/paths';
import { REVIEW_WORDS } from '@/lib/domain/cases/casework';
import { ReasonDialog } from './reason-dialog';

export function Reviews({ view, acts }: { view: CaseView; acts: boolean }): ReactNode {
  const { reviews, write } = view;
  if (reviews.length === 0) return null;
  const escalation = view.notes.findLast(({ kind }) => kind === 'something_else' || kind === 'cannot_tell');
  const seenAt = Math.max(...reviews.map(({ at }) => at));
  const done = acts && !view.open && (
    <ReasonDialog
      view={view}
      verb="reviewed"
      title="Mark as reviewed"
      label="What did you find?"
      submit="Remove from the inbox"
      body={(text, requestId, seen) => ({ requestId, seen, text, seenAt })}
    />
  );
  return (
    <Notice tone="accent" title={view.open ? undefined : 'This needs a review'} action={done}>
      {reviews.map(({ kind }) => (
        <p key={kind}>
          {kind === 'escalated' && escalation
            ? `${escalation.by.name} escalated it: ${escalation.text}`
            : `${REVIEW_WORDS[kind]}.`}{' '}
          {kind === 'repeated_write' && write?.repeats !== undefined && (
            <Link href={paths.resolve(write.repeatsRun ?? view.runId, write.repeats)} className="link">
              See the earlier one
            </Link>
          )}
        </p>
      ))}
    </Notice>
  );
}
