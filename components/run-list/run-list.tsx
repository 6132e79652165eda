'use client';
import { ChevronRight, ChevronsLeft, List, Pause, Play } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { type ReactNode, useState } from 'react';
import { STATE_LOOKS } from '@/components/run/state-badge';
import { Button } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { Page, PageHeader } from '@/components/ui/page';
import { Empty, Loaded } from '@/components/ui/states';
import { runPaths } from '@/lib/api/run-paths';
import { listParams } from '@/lib/client/run-params';
import { useRunList } from '@/lib/client/runs';
import { useLive } from '@/lib/client/use-live';
import type { RunState } from '@/lib/domain/run-state';
import { COLUMNS, RunRow } from './run-row';
import { StateFilter } from './state-filter';

function NoRuns({ state, paged }: { state: string | null; paged: boolean }): ReactNode {
  if (paged) return <Empty icon={List} title="No older runs" />;
  const look = state === null ? undefined : STATE_LOOKS[state as RunState];
  if (look) return <Empty icon={look.icon} title={`No run is ${look.label.toLowerCase()}`} />;
  return (
    <Empty icon={List} title="No runs yet">
      A run appears here as soon as an agent records a step. Give the agent this server’s address and an agent token,
      which an admin makes in Settings.
    </Empty>
  );
}

export function RunList(): ReactNode {
  const [{ state, cursor }, setParams] = useQueryStates(listParams, { history: 'push', scroll: true });
  const [paused, setPaused] = useState(false);
  const query = useRunList(state, cursor);
  useLive(paused ? null : runPaths.list());
  const nextCursor = query.data?.nextCursor;

  // On a busy server the rows move too often to be clicked.
  const pause = (
    <Button variant="ghost" size="sm" onClick={() => setPaused(!paused)}>
      {paused ? <Play /> : <Pause />}
      {paused ? 'Resume updates' : 'Pause updates'}
    </Button>
  );

  return (
    <Page>
      <PageHeader title="Runs" actions={pause} />
      <StateFilter chosen={state} list={query.data} onChoose={(chosen) => setParams({ state: chosen, cursor: null })} />
      <Loaded query={query} label="the runs">
        {({ runs }) => (
          <div className="card overflow-hidden" aria-busy={query.isPlaceholderData}>
            {runs.length === 0 ? (
              !query.error && !query.isPlaceholderData && <NoRuns state={state} paged={cursor !== null} />
            ) : (
              <>
                <div
                  aria-hidden="true"
                  className={classes('caption grid gap-x-4 border-b px-4 py-2 max-md:hidden', COLUMNS)}
                >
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
            )}
          </div>
        )}
      </Loaded>
      {(cursor || nextCursor) && (
        <nav aria-label="Pages" className="flex justify-between">
          <Button disabled={!cursor} onClick={() => setParams({ cursor: null })}>
            <ChevronsLeft />
            Newest
          </Button>
          <Button disabled={!nextCursor || query.isPlaceholderData} onClick={() => setParams({ cursor: nextCursor })}>
            Older
            <ChevronRight />
          </Button>
        </nav>
      )}
    </Page>
  );
}
