import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import type { RelatedWrite } from '@/lib/api/cases/case-answers';
import { paths } from '@/lib/api/paths';

export function RelatedWrites({ title, writes }: { title: string; writes: RelatedWrite[] }): ReactNode {
  if (writes.length === 0) return null;
  return (
    <Notice tone="accent" title={title}>
      <ul>
        {writes.map(({ runId, runName, seq, summary, at }) => (
          <li key={`${runId}/${seq}`} className="mt-1">
            <Link href={paths.resolve(runId, seq)} className="link">
              <VisibleText text={summary} />
            </Link>{' '}
            on {runName}, <RelativeTime at={at} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}

export function ProviderIdWarning({ writes }: { writes: RelatedWrite[] }): ReactNode {
  return <RelatedWrites title="The provider’s id is already on another write" writes={writes} />;
}
