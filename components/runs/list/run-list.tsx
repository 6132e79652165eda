'use client';
import { ChevronRight, ChevronsLeft, List, Pause, Play, SearchX, SlidersHorizontal } from 'lucide-react';
import dynamic from 'next/dynamic';
import { useQueryStates } from 'nuqs';
import { type ReactNode, useRef, useState } from 'react';
import { STATE_LOOKS } from '@/components/runs/state-badge';
import { Button, ButtonLink } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { useTimeZone } from '@/components/ui/display';
import { Page, PageHeader } from '@/components/ui/page';
import { SearchBox } from '@/components/ui/search-box';
import { Empty, Loaded, QueryError } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { FilterText } from '@/lib/api/runs/runs';
import { countOf } from '@/lib/client/format';
import { useRememberList } from '@/lib/client/runs/last-list';
import { filterIn, listParams } from '@/lib/client/runs/run-params';
import { useRunList, useRunStats } from '@/lib/client/runs/runs';
import { moveFocus, useHotkeys } from '@/lib/client/use-hotkeys';
import { useLive } from '@/lib/client/use-live';
import type { RunState } from '@/lib/domain/driving/causes';
import { Filters } from './filters';
import { RunRows } from './run-row';
import { StartBatch } from './start-batch';
import { StateFilter } from './state-filter';

const Plots = dynamic(async () => (await import('./plots')).Plots, { ssr: false });

const ROWS = 'main ul[aria-label=Runs] a';

function NoRuns({ state, narrowed, paged }: { state: string | null; narrowed: boolean; paged: boolean }): ReactNode {
  if (paged) return <Empty icon={List} title="No older runs" />;
  if (narrowed) {
    return (
      <Empty icon={SearchX} title="No run matches">
        Search finds words and ids by their start. Try fewer words or fewer filters.
      </Empty>
    );
  }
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
  const [{ cursor, ...given }, setParams] = useQueryStates(listParams, { history: 'push' });
  useRememberList({ ...given, cursor });
  const zone = useTimeZone();
  const filter = filterIn(given, zone);
  const { state, q, ...others } = filter;
  const [paused, setPaused] = useState(false);
  const [expanded, setExpanded] = useState(false);
  const query = useRunList(filter, cursor, !paused);
  const moreFilters = Object.values(others).filter((value) => value !== null).length;
  const narrowed = q !== null || moreFilters > 0;
  const statsQuery = useRunStats(filter, zone, query.dataUpdatedAt);
  // The counts beside the states must not depend on which one is chosen.
  const anyState = useRunStats(narrowed ? { ...filter, state: null } : filter, zone, query.dataUpdatedAt).data;
  useLive(paused ? null : runPaths.list());
  const box = useRef<HTMLInputElement>(null);
  useHotkeys({ '/': () => box.current?.select(), j: () => moveFocus(ROWS, 1), k: () => moveFocus(ROWS, -1) });

  const [list, stats] = [query.data, statsQuery.data];
  const change = (changed: FilterText): unknown => setParams({ ...changed, cursor: null });
  const turnTo = (next: string | null): unknown => setParams({ cursor: next }, { scroll: true });
  const counts = narrowed
    ? anyState && { of: anyState.states, atLeast: () => anyState.partial }
    : list && { of: list.counts, atLeast: (count: number) => count === list.countLimit };

  const actions = (
    <>
      <ButtonLink href={paths.batches()} variant="ghost" size="sm">
        Batches
      </ButtonLink>
      {/* On a busy server the rows move too often to be clicked. */}
      <Button variant="ghost" size="sm" onClick={() => setPaused(!paused)}>
        {paused ? <Play /> : <Pause />}
        {paused ? 'Resume updates' : 'Pause updates'}
      </Button>
    </>
  );

  return (
    <Page className="gap-3!">
      <PageHeader title="Runs" actions={actions} />
      <search className="flex gap-2">
        <SearchBox
          ref={box}
          label="Search runs"
          placeholder="Order, thread, id or any text"
          hotkey="/"
          className="h-11 flex-1 sm:h-10"
          value={given.q ?? ''}
          onSearch={(text) =>
            setParams({ q: text || null, cursor: null }, { history: given.q === null ? 'push' : 'replace' })
          }
          onKeyDown={({ key }) => key === 'ArrowDown' && moveFocus(ROWS, 1)}
        />
        <Button
          className="px-3! sm:hidden"
          aria-label="Filters and plots"
          aria-expanded={expanded}
          onClick={() => setExpanded(!expanded)}
        >
          <SlidersHorizontal />
          {moreFilters > 0 && moreFilters}
        </Button>
      </search>
      <StateFilter chosen={state} counts={counts} onChoose={(chosen) => change({ state: chosen })} />
      <div className={classes('flex flex-col gap-3', !expanded && 'max-sm:hidden')}>
        <div className="grid grid-cols-2 gap-1.5 sm:flex sm:flex-wrap">
          <Filters filter={filter} stats={stats} onChange={change} />
        </div>
        {!query.error && <QueryError query={statsQuery} label="the plots" />}
        {list && list.runs.length > 0 && (
          <div className="grid min-h-34 grid-cols-1 gap-3 sm:max-lg:min-h-71 sm:grid-cols-2 lg:grid-cols-4">
            {stats && <Plots stats={stats} />}
          </div>
        )}
      </div>
      {(narrowed || state !== null) && (
        <div className="flex flex-wrap items-center gap-x-2 text-sm">
          <span role="status" className="font-medium">
            {stats &&
              !statsQuery.isPlaceholderData &&
              `${stats.partial ? 'Over ' : ''}${countOf(stats.total, 'match', 'matches')}`}
          </span>
          <Button variant="ghost" size="sm" className="mr-auto" onClick={() => setParams(null)}>
            Clear
          </Button>
          {list && list.runs.length > 0 && state !== 'closed' && <StartBatch filter={filter} />}
        </div>
      )}
      <Loaded query={query} label="the runs">
        {({ runs, nextCursor }) => (
          <div className="card overflow-hidden" aria-busy={query.isPlaceholderData}>
            {runs.length > 0 ? (
              <RunRows runs={runs} />
            ) : (
              !query.error &&
              !query.isPlaceholderData &&
              !nextCursor && <NoRuns state={state} narrowed={narrowed} paged={cursor !== null} />
            )}
          </div>
        )}
      </Loaded>
      {(cursor || list?.nextCursor) && (
        <nav aria-label="Pages" className="flex justify-between">
          <Button disabled={!cursor} onClick={() => turnTo(null)}>
            <ChevronsLeft />
            {q ? 'Best matches' : 'Newest'}
          </Button>
          <Button
            disabled={!list?.nextCursor || query.isPlaceholderData}
            onClick={() => turnTo(list?.nextCursor ?? null)}
          >
            {q ? 'More' : 'Older'}
            <ChevronRight />
          </Button>
        </nav>
      )}
    </Page>
  );
}
