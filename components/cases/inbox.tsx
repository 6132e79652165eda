'use client';
/** What needs a person, most urgent first. "All clear" is said only on a fresh, successful answer. */

import { CircleCheck, SearchX } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { type ReactNode, useState } from 'react';
import { ProjectFilter } from '@/components/access/projects';
import { OpenExceptions } from '@/components/statements/open-exceptions';
import { Button } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { Page, PageHeader } from '@/components/ui/page';
import { Empty, Loaded } from '@/components/ui/states';
import { casePaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { formatCount } from '@/lib/client/format';
import { inboxParams } from '@/lib/client/runs/run-params';
import { useApi } from '@/lib/client/use-api';
import { useLive } from '@/lib/client/use-live';
import { INBOX_TITLES, type InboxGroup } from '@/lib/domain/driving/causes';
import { BulkOffers } from './bulk-offers';
import { InboxFilters } from './inbox-filters';
import { InboxRow } from './inbox-row';

/** So few cases need no filters. */
const FEW = 5;
const MOST_ITEMS = 1000;
/** The feed is silent when nothing changes, and also when the database is down. Asking tells the two apart. */
const CHECK_MS = 3000;

export function Inbox(): ReactNode {
  const [expanded, setExpanded] = useState<{ group: InboxGroup; limit: number }>();
  const [filter, setParams] = useQueryStates(inboxParams);
  const query = useApi(casePaths.inbox({ ...expanded, ...filter }), {
    keepPrevious: true,
    refetchInterval: CHECK_MS,
  });
  useLive(casePaths.inbox());
  const { project, ...narrowing } = filter;
  const isNarrowed = Object.values(narrowing).some(Boolean);

  return (
    <Page>
      <PageHeader
        title="Inbox"
        actions={<ProjectFilter value={project} onPick={(picked) => setParams({ project: picked })} />}
      />
      <Loaded query={query} label="the inbox">
        {({ groups, offers, ...choices }) => (
          <div className="flex flex-col gap-6">
            {(isNarrowed || groups.reduce((sum, { count }) => sum + count, 0) > FEW) && (
              <InboxFilters filter={filter} {...choices} onChange={setParams} />
            )}
            <BulkOffers offers={offers} filter={filter} />
            {groups.length === 0 && isNarrowed && <Empty card icon={SearchX} title="Nothing in the inbox matches" />}
            <OpenExceptions project={project}>
              {groups.length === 0 && !isNarrowed && !query.error && !query.isPlaceholderData && (
                <Empty card icon={CircleCheck} title={`Nothing needs a person${project ? ` in ${project}` : ''}`}>
                  Unconfirmed and held writes, stalled runs and approvals appear here as they happen.{' '}
                  <Link href={paths.runs()} className="link">
                    See all runs
                  </Link>
                </Empty>
              )}
            </OpenExceptions>
            {groups.length > 1 && (
              <nav aria-label="Groups" className="flex flex-wrap gap-x-4 gap-y-1 text-sm">
                {groups.map(({ group, count }) => (
                  <a key={group} href={`#${group}`} className="link py-1">
                    {`${INBOX_TITLES[group]} (${formatCount(count)})`}
                  </a>
                ))}
              </nav>
            )}
            {groups.map(({ group, items, more, count, money }) => (
              <section
                key={group}
                id={group}
                aria-label={INBOX_TITLES[group]}
                className="flex scroll-mt-16 flex-col gap-2"
              >
                <h2 className="flex flex-wrap items-baseline gap-x-2 font-semibold">
                  {INBOX_TITLES[group]}
                  <span className="text-sm font-normal text-muted tabular-nums">
                    {[formatCount(count), ...money].join(' · ')}
                  </span>
                </h2>
                <ul className="card divide-y overflow-hidden">
                  {items.map((item) => (
                    <InboxRow key={`${item.runId}/${item.seq}`} group={group} item={item} />
                  ))}
                </ul>
                {more && items.length < MOST_ITEMS && (
                  <Button
                    size="sm"
                    className="self-start"
                    onClick={() => setExpanded({ group, limit: Math.min(items.length * 3, MOST_ITEMS) })}
                  >
                    Show more
                  </Button>
                )}
              </section>
            ))}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
