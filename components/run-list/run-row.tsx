import { CircleX, Copy, GitFork, type LucideIcon } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Headline } from '@/components/run/headline';
import { StateBadge } from '@/components/run/state-badge';
import { RelativeTime } from '@/components/ui/time';
import { TONE_TEXT, type Tone } from '@/components/ui/tone';
import { paths } from '@/lib/api/paths';
import type { RunItem } from '@/lib/api/runs';
import { countOf } from '@/lib/client/format';

export const COLUMNS = 'md:grid-cols-[minmax(0,13rem)_minmax(0,1fr)_8.5rem_5.5rem]';

function Mark({ icon: Icon, tone, children }: { icon: LucideIcon; tone: Tone; children: string }): ReactNode {
  return (
    <span className={`flex shrink-0 items-center gap-1 text-xs ${TONE_TEXT[tone]}`}>
      <Icon className="size-3" />
      {children}
    </span>
  );
}

export function RunRow({ run }: { run: RunItem }): ReactNode {
  const { headline, lastWords, divergences, failures, copies, branches } = run;
  const words = lastWords && <VisibleText text={lastWords} />;
  return (
    <li>
      <Link
        href={paths.run(run.id, { seq: run.openSeq })}
        prefetch={false}
        className={`grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 px-4 py-2.5 -outline-offset-2 hover:bg-page ${COLUMNS} md:py-2`}
      >
        <span className="truncate font-medium md:row-start-1">
          <VisibleText text={run.name} />
        </span>
        <span className="col-span-2 row-start-2 md:col-span-1 md:row-start-1 md:truncate">
          {headline ? <Headline run={run} /> : <span className="line-clamp-1">{words || 'No calls yet'}</span>}
        </span>
        <span className="row-start-1 flex md:row-span-2 md:row-start-1">
          <StateBadge state={run.state} status={run.status} />
        </span>
        <span className="text-xs text-muted max-md:hidden md:row-start-2">{countOf(run.rows, 'step')}</span>
        <span className="row-start-3 flex min-w-0 items-center gap-3 text-sm text-muted md:row-start-2">
          {divergences > 0 && (
            <Mark icon={GitFork} tone="danger">
              Diverged
            </Mark>
          )}
          {divergences === 0 && branches > 0 && (
            <Mark icon={GitFork} tone="neutral">
              {countOf(branches, 'branch', 'branches')}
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
          {headline && <span className="truncate">{words}</span>}
        </span>
        <RelativeTime
          at={run.lastAt}
          className="row-start-3 text-right text-sm text-muted tabular-nums md:row-span-2 md:row-start-1"
        />
      </Link>
    </li>
  );
}
