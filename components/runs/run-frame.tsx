'use client';
/** What the tabs of a run share: its header, what it needs from a person, and its live feed. */

import type { ReactNode } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { VisibleText } from '@/components/payload/visible-text';
import { AbandonButton } from '@/components/runs/actions/abandon';
import { FinishButton } from '@/components/runs/actions/finish';
import { MoreButton } from '@/components/runs/actions/more';
import { ButtonLink } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { Page, PageHeader } from '@/components/ui/page';
import { Loaded } from '@/components/ui/states';
import { Tabs } from '@/components/ui/tabs';
import { RelativeTime } from '@/components/ui/time';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { RunDetail } from '@/lib/api/runs/runs';
import { useMay } from '@/lib/client/access/me';
import { useApi } from '@/lib/client/use-api';
import { useHotkeys } from '@/lib/client/use-hotkeys';
import { useLive } from '@/lib/client/use-live';
import { useNavigate } from '@/lib/client/use-navigate';
import { CAUSES } from '@/lib/domain/driving/causes';
import { isPending } from '@/lib/domain/runs/step-outcome';
import { withPathWords } from '@/lib/json/path';
import { Headline } from './headline';
import { PendingBranches } from './pending-branches';
import { StandingNotices } from './standing-notices';
import { isStuck, STATE_LOOKS, StateBadge } from './state-badge';

/** Only what this person may do, and the run can take now. */
function RunActions({ run }: { run: RunDetail }): ReactNode {
  const mayFinish = useMay('finish');
  const mayResolve = useMay('resolve');
  const { id, state, status, headline, headHash } = run;
  if (state === 'closed') return null;
  const openWrite = headline?.outcome === 'open' && headline.changesThings ? headline.text : undefined;
  return (
    <>
      {mayFinish && !run.program && status === 'running' && state !== 'in_flight' && <FinishButton id={id} />}
      {mayResolve && (
        <AbandonButton id={id} headHash={headHash} driverAlive={state === 'in_flight'} openWrite={openWrite} />
      )}
    </>
  );
}

function WhyStuck({ run }: { run: RunDetail }): ReactNode {
  const mayResolve = useMay('resolve');
  const { tone, icon } = STATE_LOOKS[run.state];
  const open = isPending(run.headline?.outcome) ? run.headline : undefined;
  const seq = open?.changesThings || run.state !== 'stalled' ? run.waitsAt : undefined;
  const action = seq !== undefined && mayResolve && (
    <ButtonLink
      href={paths.resolve(run.id, seq)}
      variant={tone === 'accent' ? 'accent' : 'secondary'}
      className="max-sm:w-full"
    >
      {CAUSES[run.cause].action ?? 'Resolve'}
    </ButtonLink>
  );
  return (
    <Notice
      tone={tone}
      icon={icon}
      title={open ? <Headline run={run} /> : run.state === 'parked' && <VisibleText text={run.lastWords ?? ''} />}
      action={action}
    >
      {CAUSES[run.cause].words}
      {run.mismatch && (
        <Link href={paths.run(run.id, { seq: run.mismatch.seq })} className="link block">
          <VisibleText text={withPathWords(run.mismatch.message)} />
        </Link>
      )}
    </Notice>
  );
}

interface RunFrameProps {
  id: string;
  tab: 'story' | 'timeline' | 'attempts' | 'paths' | 'graph';
  className?: string;
  children: (run: RunDetail) => ReactNode;
}

export function RunFrame({ id, tab, className, children }: RunFrameProps): ReactNode {
  const query = useApi(runPaths.run(id));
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
                  : { href: paths.runs(), label: 'Runs' }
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
              {run.headline && !(isStuck(run.state) && isPending(run.headline.outcome)) && (
                <span className="text-ink">
                  <Headline run={run} />
                  {' · '}
                </span>
              )}
              Last event <RelativeTime at={run.lastAt} />
            </PageHeader>
            <StandingNotices id={id} />
            {isStuck(run.state) && <WhyStuck run={run} />}
            {run.program && !run.parent && run.state !== 'closed' && <PendingBranches root={id} />}
            <div className="-mt-2">
              <Tabs
                label="Views of this run"
                tabs={[
                  ...(run.program ? [] : [{ href: paths.story(id), label: 'Story', current: tab === 'story' }]),
                  { href: paths.run(id), label: 'Timeline', count: run.rows, current: tab === 'timeline' },
                  { href: paths.attempts(id), label: 'Attempts', count: run.attempts, current: tab === 'attempts' },
                  {
                    href: paths.forks(id),
                    label: 'Paths',
                    count: run.branches && run.branches + 1,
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
