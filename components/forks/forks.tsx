'use client';
import { GitFork } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { RunFrame } from '@/components/run/run-frame';
import { Empty, Loaded } from '@/components/ui/states';
import type { RunDetail } from '@/lib/api/runs';
import { openingBranch } from '@/lib/client/opening-branch';
import { forksParams } from '@/lib/client/run-params';
import { useBranches } from '@/lib/client/runs';
import { BranchPicker } from './branch-picker';
import { Comparison } from './comparison';

function Branches({ run }: { run: RunDetail }): ReactNode {
  const [{ branch, after, from }, setParams] = useQueryStates(forksParams, { history: 'push' });
  return (
    <Loaded query={useBranches(run.id, after)} label="the forks">
      {(list) => {
        const start = branch ?? openingBranch(list);
        return (
          <div className="grid grid-cols-1 gap-4 lg:grid-cols-[15rem_minmax(0,1fr)] lg:gap-6">
            <BranchPicker
              list={list}
              paged={after !== null}
              chosen={start}
              onChoose={(chosen) => setParams({ branch: chosen, from: 0 })}
              onPage={(next) => setParams({ after: next, branch: null, from: 0 })}
            />
            <div className="flex flex-col gap-4">
              {start !== undefined && (
                <Comparison
                  run={run}
                  start={start}
                  from={from}
                  onPage={(next) => setParams({ from: next }, { scroll: true })}
                />
              )}
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

function NoForks(): ReactNode {
  return (
    <div className="card">
      <Empty icon={GitFork} title="This run has one path">
        When an invoke asks for something other than what the log holds, as a conversation’s next turn does, both paths
        appear here side by side.
      </Empty>
    </div>
  );
}

export function Forks({ id }: { id: string }): ReactNode {
  return (
    <RunFrame id={id} tab="forks">
      {(run) => (run.branches === 0 ? <NoForks /> : <Branches run={run} />)}
    </RunFrame>
  );
}
