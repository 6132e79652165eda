import { CircleX, Copy, GitFork, type LucideIcon, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { VisibleText } from '@/components/payload/visible-text';
import { FoundText } from '@/components/runs/found-text';
import { Headline } from '@/components/runs/headline';
import { isStuck, StateBadge } from '@/components/runs/state-badge';
import { Link } from '@/components/ui/link';
import { RelativeTime } from '@/components/ui/time';
import { TONE_TEXT, type Tone } from '@/components/ui/tone';
import { paths } from '@/lib/api/paths';
import type { RunItem } from '@/lib/api/runs/runs';
import { countOf } from '@/lib/client/format';
import { runHref } from '@/lib/client/runs/run-href';
import { CAUSES } from '@/lib/domain/driving/causes';

const COLUMNS = 'md:grid-cols-[minmax(0,13rem)_minmax(0,1fr)_8.5rem_5.5rem]';

function Mark({ icon: Icon, tone, children }: { icon: LucideIcon; tone: Tone; children: string }): ReactNode {
  return (
    <span className={`flex shrink-0 items-center gap-1 text-xs ${TONE_TEXT[tone]}`}>
      <Icon className="size-3" />
      {children}
    </span>
  );
}

function withoutCalls({ cause, inBranches }: RunItem): string {
  if (cause === 'branches') return 'Waiting for its branches';
  return inBranches ? 'Its calls are in its branches' : 'No calls yet';
}

function RunRow({ run }: { run: RunItem }): ReactNode {
  const { headline, lastWords, divergences, failures, copies, branches, workflow } = run;
  const words = lastWords && <VisibleText text={lastWords} />;
  return (
    <li>
      <Link
        href={runHref(run)}
        className={`grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 px-4 py-2.5 -outline-offset-2 hover:bg-page ${COLUMNS} md:py-2`}
      >
        <span className="col-start-1 row-start-1 truncate font-medium">
          <VisibleText text={run.name} />
        </span>
        <span className="col-[1/3] row-start-2 wrap-anywhere max-md:mt-0.5 md:col-[2] md:row-start-1 md:truncate">
          {headline ? (
            <Headline run={run} clipped />
          ) : (
            <span className="line-clamp-1">{words || withoutCalls(run)}</span>
          )}
        </span>
        <span className="col-start-2 row-start-1 flex justify-end md:col-start-3 md:row-[1/3] md:justify-start">
          <StateBadge state={run.state} status={run.status} />
        </span>
        <span className="col-start-1 row-start-2 flex min-w-0 gap-3 text-sm text-muted max-md:hidden">
          <span className="shrink-0">{countOf(run.rows, 'step')}</span>
          <ProjectTag of={run.project} />
        </span>
        <span className="col-start-1 row-start-3 flex min-w-0 items-center gap-3 overflow-hidden text-sm text-muted md:col-start-2 md:row-start-2">
          <span className="flex shrink-0 empty:hidden md:hidden">
            <ProjectTag of={run.project} />
          </span>
          {divergences > 0 && (
            <Mark icon={GitFork} tone="danger">
              Diverged
            </Mark>
          )}
          {divergences === 0 && branches > 0 && (
            <Mark icon={GitFork} tone="neutral">
              {countOf(branches + 1, 'path')}
            </Mark>
          )}
          {failures > 0 && (
            <Mark icon={CircleX} tone="danger">
              {countOf(failures, 'failure')}
            </Mark>
          )}
          {copies > 0 && (
            <Mark icon={Copy} tone="neutral">
              {countOf(copies, 'copied write')}
            </Mark>
          )}
          <span className="truncate">
            {run.found ? (
              <FoundText excerpt={run.found.excerpt} seq={run.found.seq} />
            ) : (
              (headline && words) || (isStuck(run.state) && CAUSES[run.cause].words)
            )}
          </span>
        </span>
        <RelativeTime
          at={run.lastAt}
          className="col-start-2 row-start-3 text-right text-sm text-muted tabular-nums md:col-start-4 md:row-[1/3]"
        />
      </Link>
      {workflow && (
        <Link
          href={paths.run(workflow.id)}
          className="flex items-center gap-1.5 px-4 pb-2 text-sm text-muted -outline-offset-2 hover:underline max-md:min-h-11"
        >
          <Workflow className="size-3.5 shrink-0" />
          <span className="truncate">
            In the workflow <VisibleText text={workflow.name} />
          </span>
        </Link>
      )}
    </li>
  );
}

export function RunRows({ runs }: { runs: RunItem[] }): ReactNode {
  return (
    <>
      <div aria-hidden="true" className={`caption grid gap-x-4 border-b px-4 py-2 max-md:hidden ${COLUMNS}`}>
        <span>Run</span>
        <span>What happened</span>
        <span>State</span>
        <span className="text-right">Last event</span>
      </div>
      <ul aria-label="Runs" className="divide-y">
        {runs.map((run) => (
          <RunRow key={run.id} run={run} />
        ))}
      </ul>
    </>
  );
}
