'use client';
import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Link } from '@/components/ui/link';
import { Page, PageHeader } from '@/components/ui/page';
import { Empty, Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import { batchPaths } from '@/lib/api/addresses';
import type { Batch } from '@/lib/api/batches/batches';
import { paths } from '@/lib/api/paths';
import { useLastList } from '@/lib/client/runs/last-list';
import { useApi } from '@/lib/client/use-api';
import { outcomeLine, outcomesOf } from './outcomes';

function BatchRow({ batch }: { batch: Batch }): ReactNode {
  return (
    <Link href={paths.batch(batch.id)} className="block px-4 py-2.5 -outline-offset-2 wrap-anywhere hover:bg-page">
      <span className="line-clamp-2 font-medium">
        <VisibleText text={batch.reason ?? ''} />
      </span>
      <span className="block text-sm">
        {outcomesOf(batch)
          .map((outcome) => outcomeLine(batch, outcome))
          .join(', ')}
      </span>
      <span className="block text-sm text-muted">
        <VisibleText text={batch.by} />, <RelativeTime at={batch.at} />
      </span>
    </Link>
  );
}

export function BatchList(): ReactNode {
  const query = useApi(batchPaths.list(), {
    refetchInterval: ({ state }) => Boolean(state.data?.some(({ status }) => status === 'running')) && 1000,
  });
  return (
    <Page width="narrow">
      <PageHeader title="Batches" back={{ href: useLastList(), label: 'Runs' }} />
      <Loaded query={query} label="the batches">
        {(batches) => (
          <div className="card overflow-hidden">
            {batches.length === 0 && (
              <Empty icon={ListChecks} title="No batches yet">
                To finish many threads at once, filter the run list and choose “Finish all matches”.
              </Empty>
            )}
            <ul className="divide-y">
              {batches.map((batch) => (
                <li key={batch.id}>
                  <BatchRow batch={batch} />
                </li>
              ))}
            </ul>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
