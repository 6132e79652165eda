/** A fan-out's branches on one time axis. */

import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Headline } from '@/components/runs/headline';
import { isStuck, StateBadge } from '@/components/runs/state-badge';
import { ButtonLink } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { Link } from '@/components/ui/link';
import { Loaded } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { RunItem } from '@/lib/api/runs/runs';
import { formatDuration } from '@/lib/client/format';
import { BRANCH_POLL_MS } from '@/lib/client/runs/runs';
import { useApi } from '@/lib/client/use-api';

function Lane({ run, from, span }: { run: RunItem; from: number; span: number }): ReactNode {
  const percent = (ms: number): string => `${(98 * ms) / span}%`;
  return (
    <Link href={paths.run(run.id)} className="block px-3 py-2 text-sm -outline-offset-2 hover:bg-page">
      <span className="flex items-center gap-2">
        <span className="min-w-0 flex-1 truncate font-medium">
          <VisibleText text={run.name} />
        </span>
        {run.status === 'completed' ? (
          <span className="text-xs text-muted tabular-nums">{formatDuration(run.lastAt - run.startedAt)}</span>
        ) : (
          <StateBadge state={run.state} status={run.status} />
        )}
      </span>
      <span className="block truncate text-muted">
        <Headline run={run} />
      </span>
      <span className="mt-1.5 block h-1.5 rounded-xs bg-sunken">
        <span
          className={classes(
            'block h-full min-w-[2%] rounded-xs',
            run.status === 'failed' ? 'bg-danger' : isStuck(run.state) ? 'bg-accent' : 'bg-muted',
          )}
          style={{ marginLeft: percent(run.startedAt - from), width: percent(run.lastAt - run.startedAt) }}
        />
      </span>
    </Link>
  );
}

export function Lanes({ id, seq }: { id: string; seq: number }): ReactNode {
  const query = useApi(runPaths.lanes(id, seq), {
    refetchInterval: ({ state }) => !!state.data?.lanes.some(({ run }) => run.state !== 'closed') && BRANCH_POLL_MS,
  });
  return (
    <Loaded query={query} label="the branches">
      {({ lanes, next }) => {
        const from = Math.min(...lanes.map(({ run }) => run.startedAt));
        const span = Math.max(1, ...lanes.map(({ run }) => run.lastAt - from));
        return (
          <>
            {lanes.length > 0 && (
              <ol aria-label="Branches" className="card divide-y overflow-hidden">
                {lanes.map(({ run }) => (
                  <li key={run.id}>
                    <Lane run={run} from={from} span={span} />
                  </li>
                ))}
              </ol>
            )}
            {next !== undefined && (
              <ButtonLink size="sm" className="self-start" href={paths.run(id, { seq: next })}>
                Later branches
              </ButtonLink>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
