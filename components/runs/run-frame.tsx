'use client';
/** What the tabs of a run share: its header, what it needs from a person, and its live feed. */

import { type ReactNode, useState } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { VisibleText } from '@/components/payload/visible-text';
import { AbandonButton } from '@/components/runs/actions/abandon';
import { FinishButton } from '@/components/runs/actions/finish';
import { MoreButton } from '@/components/runs/actions/more';
import { Page, PageHeader } from '@/components/ui/page';
import { Loaded } from '@/components/ui/states';
import { type Tab, Tabs } from '@/components/ui/tabs';
import { RelativeTime } from '@/components/ui/time';
import { auditPaths, runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { RunDetail } from '@/lib/api/runs/runs';
import { useMay } from '@/lib/client/access/me';
import { useLastList } from '@/lib/client/runs/last-list';
import { useApi } from '@/lib/client/use-api';
import { useHotkeys } from '@/lib/client/use-hotkeys';
import { useLive } from '@/lib/client/use-live';
import { useNavigate } from '@/lib/client/use-navigate';
import { isPending } from '@/lib/domain/runs/step-outcome';
import { Headline } from './headline';
import { RunNeeds } from './run-needs';
import { StandingNotices } from './standing-notices';
import { isStuck, StateBadge } from './state-badge';

/** Only what this person may do, and the run can take now. */
function RunActions({ run }: { run: RunDetail }): ReactNode {
  const mayFinish = useMay('finish');
  const mayResolve = useMay('resolve');
  const { id, name, state, status, headline, headHash, waitsAt } = run;
  const openWrite = headline?.outcome === 'open' && headline.changesThings ? headline.text : undefined;
  return (
    <>
      {mayFinish && !run.program && (
        <FinishButton id={id} name={name} offered={status === 'running' && state !== 'in_flight'} />
      )}
      {mayResolve && (
        <AbandonButton
          id={id}
          name={name}
          offered={state !== 'closed'}
          headHash={headHash}
          waitsAt={waitsAt}
          driverAlive={state === 'in_flight'}
          openWrite={openWrite}
        />
      )}
    </>
  );
}

/** While a run can change, this keeps its height: a long headline gives way, and its outcome does not. */
function LatestWork({ run }: { run: RunDetail }): ReactNode {
  const [steady] = useState(run.state !== 'closed');
  const inNotice = isStuck(run.state) && isPending(run.headline?.outcome);
  return (
    <div className={steady ? 'flex whitespace-pre max-sm:h-11 max-sm:flex-col' : undefined}>
      {run.headline && !inNotice && (
        <span className={steady ? 'flex min-w-0 text-ink *:first:overflow-hidden *:first:text-ellipsis' : 'text-ink'}>
          <Headline run={run} />
          <span className={steady ? 'max-sm:hidden' : undefined}>{' · '}</span>
        </span>
      )}
      <span>
        Last event <RelativeTime at={run.lastAt} />
      </span>
    </div>
  );
}

/** A run with one path has only its forks to set beside it. */
function pathsTab({ branches }: RunDetail, forks: number): Pick<Tab, 'label' | 'count'> {
  if (branches > 0) return { label: 'Paths', count: branches + 1 };
  return forks > 0 ? { label: 'Forks', count: forks } : { label: 'Paths' };
}

interface RunFrameProps {
  id: string;
  tab: 'story' | 'timeline' | 'attempts' | 'paths' | 'graph';
  className?: string;
  children: (run: RunDetail) => ReactNode;
}

export function RunFrame({ id, tab, className, children }: RunFrameProps): ReactNode {
  const query = useApi(runPaths.run(id));
  const forks = useApi(auditPaths.standing(id)).data?.forks ?? 0;
  const list = useLastList();
  const navigate = useNavigate();
  useLive(runPaths.run(id), id);
  useHotkeys(
    Object.fromEntries(
      [paths.story, paths.run, paths.attempts, paths.forks, paths.graph].map((path, at) => [
        at + 1,
        () => navigate(path(id)),
      ]),
    ),
  );
  return (
    <Page width="wide" className={className}>
      <Loaded query={query} label="this run">
        {(run) => (
          <>
            <PageHeader
              title={<VisibleText text={run.name} />}
              back={
                run.parent
                  ? { href: paths.run(run.parent.run, { seq: run.parent.seq }), label: run.parent.name }
                  : { href: list, label: 'Runs' }
              }
              badge={
                <>
                  <StateBadge state={run.state} status={run.status} />
                  <ProjectTag of={run.project} />
                </>
              }
              actions={
                <>
                  <RunActions run={run} />
                  <MoreButton id={id} />
                </>
              }
            >
              <LatestWork run={run} />
            </PageHeader>
            <StandingNotices id={id} />
            <RunNeeds run={run} />
            <div className="-mt-2">
              <Tabs
                label="Views of this run"
                tabs={[
                  ...(run.program ? [] : [{ href: paths.story(id), label: 'Story', current: tab === 'story' }]),
                  { href: paths.run(id), label: 'Timeline', count: run.rows, current: tab === 'timeline' },
                  { href: paths.attempts(id), label: 'Attempts', count: run.attempts, current: tab === 'attempts' },
                  {
                    href: paths.forks(id),
                    ...pathsTab(run, forks),
                    current: tab === 'paths',
                  },
                  { href: paths.graph(id), label: 'Graph', current: tab === 'graph' },
                ]}
              />
            </div>
            {children(run)}
          </>
        )}
      </Loaded>
    </Page>
  );
}
