'use client';
import { GitFork } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { RunFrame } from '@/components/runs/run-frame';
import { classes } from '@/components/ui/classes';
import { Empty, Loaded } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import type { PathList } from '@/lib/api/runs/comparisons';
import type { RunDetail } from '@/lib/api/runs/runs';
import { chosenComparison } from '@/lib/client/runs/chosen-comparison';
import { comparisonParams } from '@/lib/client/runs/run-params';
import { useComparison } from '@/lib/client/runs/runs';
import { useApi } from '@/lib/client/use-api';
import { Comparison } from './comparison';
import { ForkPicker } from './fork-picker';
import { PathPicker } from './path-picker';
import { SidePicker } from './side-picker';

function Choices({ run, list }: { run: RunDetail; list: PathList }): ReactNode {
  const [params, setParams] = useQueryStates(comparisonParams, { history: 'push' });
  const chosen = chosenComparison(run.id, params, list);
  const query = useComparison(chosen?.path);
  const firstPath = run.thread ? 'Turn 1' : 'First path';
  // Only the answer says which path a later one left, and where a retry diverged.
  const later = query.data?.branch;
  const sides = later
    ? { left: `branch-${later.of ?? 1}`, right: `branch-${later.start}` }
    : { left: chosen?.left ?? run.id, right: chosen?.right };
  const hasForks = run.branches === 0 && list.relatives.length > 0;
  const unpicked = { left: null, right: null, from: 0 };
  return (
    <div
      className={classes(
        'grid grid-cols-1 gap-4',
        (run.branches > 0 || hasForks) && 'lg:grid-cols-[15rem_minmax(0,1fr)] lg:gap-6',
      )}
    >
      {hasForks && (
        <ForkPicker
          id={run.id}
          relatives={list.relatives}
          chosen={sides}
          onChoose={({ origin, fork }) => setParams({ left: origin, right: fork, branch: null, from: 0 })}
        />
      )}
      {run.branches > 0 && (
        <PathPicker
          list={list}
          firstPath={firstPath}
          paged={params.after !== null}
          chosen={list.branches.some(({ start }) => start === later?.start) ? later?.start : chosen?.start}
          onChoose={(start) => setParams({ ...unpicked, branch: start })}
          onPage={(after) => setParams({ ...unpicked, after, branch: null })}
        />
      )}
      <div className="flex flex-col gap-4">
        <div className="grid grid-cols-1 gap-1.5 sm:grid-cols-2 sm:gap-11">
          {(['left', 'right'] as const).map((side) => (
            <SidePicker
              key={side}
              letter={side === 'left' ? 'A' : 'B'}
              run={run}
              paths={list.branches}
              firstPath={firstPath}
              value={sides[side]}
              title={query.data?.[side].title}
              onPick={(value) =>
                setParams({ left: sides.left, right: sides.right ?? run.id, [side]: value, branch: null, from: 0 })
              }
            />
          ))}
        </div>
        {chosen ? (
          <Loaded query={query} label="this comparison">
            {(comparison) => (
              <Comparison
                key={chosen.path}
                comparison={comparison}
                from={params.from}
                onPage={(from) => setParams({ from }, { scroll: true })}
              />
            )}
          </Loaded>
        ) : (
          <Empty card icon={GitFork} title={run.branches > 0 ? 'No later paths' : 'This run has one path'}>
            When an invoke asks for something other than what the log holds, as a conversation’s next turn does, both
            paths appear here. You can also compare two attempts, or this run with another.
          </Empty>
        )}
      </div>
    </div>
  );
}

function ListedPaths({ run }: { run: RunDetail }): ReactNode {
  const [{ after }] = useQueryStates(comparisonParams);
  return (
    <Loaded query={useApi(runPaths.pathList(run.id, after))} label="the paths">
      {(list) => <Choices run={run} list={list} />}
    </Loaded>
  );
}

export function Paths({ id }: { id: string }): ReactNode {
  return (
    <RunFrame id={id} tab="paths">
      {(run) => <ListedPaths run={run} />}
    </RunFrame>
  );
}
