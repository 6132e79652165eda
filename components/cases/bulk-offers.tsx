import type { ReactNode } from 'react';
import { ButtonLink } from '@/components/ui/button';
import type { Inbox } from '@/lib/api/cases/case-answers';
import { type InboxFilterText, paths } from '@/lib/api/paths';
import { useMay } from '@/lib/client/access/me';
import { formatCount } from '@/lib/client/format';
import type { BulkKind } from '@/lib/domain/cases/bulk';

/** `these` follows a count, and so does `verb`. */
export const BULK_WORDS: Record<BulkKind, { title: string; these: string; means: string; verb: string }> = {
  found: {
    title: 'Confirm what the provider has',
    these: 'found at the provider',
    means: 'Each is recorded as having gone through, with its own record as the result. Nothing is sent.',
    verb: 'Confirm',
  },
  not_found: {
    title: 'Send what the provider lacks',
    these: 'not at the provider',
    means: 'Each is recorded as not having happened, and its agent makes it once more under the same key.',
    verb: 'Send',
  },
  paused: {
    title: 'Send what a pause held',
    these: 'held by a pause',
    means: 'Each is sent once, when its agent next runs, even if that takes its tool past a limit.',
    verb: 'Send',
  },
  approval: {
    title: 'Approve together',
    these: 'waiting for a second person',
    means: 'Each is recorded exactly as your colleague asked.',
    verb: 'Approve',
  },
};

/** A lone case is as quickly decided on its own page. */
export function BulkOffers({
  offers,
  filter: { finding, ...filter },
  least = 2,
}: {
  offers: Inbox['offers'];
  filter: InboxFilterText;
  least?: number;
}): ReactNode {
  const shown = offers.filter(({ count }) => count >= least);
  if (!useMay('resolve') || shown.length === 0) return null;
  return (
    <ul aria-label="Many at once" className="grid gap-2 sm:grid-cols-2">
      {shown.map(({ kind, count, money }) => (
        <li key={kind} className="card flex items-center justify-between gap-3 px-4 py-3">
          <p className="min-w-0">
            <span className="font-semibold">
              {formatCount(count)} {BULK_WORDS[kind].these}
            </span>
            <span className="block text-sm text-muted tabular-nums">{money.join(' · ')}</span>
          </p>
          <ButtonLink
            href={paths.review(kind, filter)}
            aria-label={`Review ${formatCount(count)} ${BULK_WORDS[kind].these}`}
          >
            Review
          </ButtonLink>
        </li>
      ))}
    </ul>
  );
}
