'use client';
/** What each step of a run rests on. The selection lives in the address, as the timeline's does. */
import { Waypoints } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { type ReactNode, useState } from 'react';
import { RunFrame } from '@/components/runs/run-frame';
import { Notice } from '@/components/ui/notice';
import { Empty, Loaded } from '@/components/ui/states';
import { graphPaths } from '@/lib/api/addresses';
import type { GraphView } from '@/lib/api/runs/graph-answers';
import type { RunDetail } from '@/lib/api/runs/runs';
import { formatCount } from '@/lib/client/format';
import { graphParams } from '@/lib/client/runs/run-params';
import { useApi } from '@/lib/client/use-api';
import { useHotkeys } from '@/lib/client/use-hotkeys';
import { GRADES } from '@/lib/domain/runs/graph/grades';
import { Canvas, LineSample, type Select } from './canvas';
import { Caveats, Ranking } from './ranking';
import { Selection } from './selection';
import { GRADE_LOOKS } from './words';

/** An open run's graph is asked for again at this pace, since a branch grows without its parent changing. */
const REFRESH_MS = 4000;

function Legend({ view: { n, nodes } }: { view: GraphView }): ReactNode {
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-x-4 gap-y-1 border-b px-4 py-2.5 text-xs text-muted">
      {GRADES.map((grade) => (
        <span key={grade} title={GRADE_LOOKS[grade].meaning} className="flex items-center gap-1.5">
          <LineSample grade={grade} />
          {GRADE_LOOKS[grade].label}
        </span>
      ))}
      <span className="flex items-center gap-1.5">
        <LineSample />
        Ran after
      </span>
      <span className="lg:ml-auto">
        {nodes.length < n
          ? `${nodes.length} of ${formatCount(n)} steps. Select one to see those around it.`
          : 'Arrows lead from a result to the step that used it.'}
      </span>
    </div>
  );
}

function RunGraph({ run: { id, state } }: { run: RunDetail }): ReactNode {
  const [params, setParams] = useQueryStates(graphParams);
  // With nothing selected, the drawing stays around the step that it was last around, however the run grows.
  const [around, setAround] = useState<{ near: number; run: string }>();
  const query = useApi(graphPaths.view(id, params.seq === null && around ? around : params), {
    keepPrevious: true,
    refetchInterval: ({ state: { data } }) => (state !== 'closed' || data?.completeness === 'prefix') && REFRESH_MS,
  });
  const centre = query.isPlaceholderData ? undefined : query.data?.nodes.find(({ idx }) => idx === query.data.focus);
  if (centre && (centre.seq !== around?.near || centre.run !== around.run))
    setAround({ near: centre.seq, run: centre.run });
  const select: Select = (step, source) =>
    void setParams({ seq: step?.seq ?? null, run: step && step.run !== id ? step.run : null, source: source ?? null });
  useHotkeys({ Escape: () => select(null) });

  return (
    <Loaded query={query} label="the graph">
      {(view) => {
        if (view.n === 0) {
          return (
            <Empty icon={Waypoints} title="No steps to draw">
              This run has recorded no call or task. {view.withheld}
            </Empty>
          );
        }
        const step = view.nodes.find(({ standing }) => standing === 'selected');
        const edge = [...view.edges, ...(view.direct?.edges ?? [])].find(
          ({ consumer, source }) => consumer === step?.idx && source === params.source,
        );
        return (
          <div className="grid min-h-0 flex-1 grid-cols-1 gap-4 lg:grid-cols-[minmax(0,1fr)_clamp(22rem,31vw,36rem)] lg:grid-rows-1">
            <section aria-label="Graph" className="card flex min-h-0 flex-col overflow-hidden">
              <Legend view={view} />
              <Canvas view={view} edge={edge} onSelect={select} />
            </section>
            <aside className={`flex min-h-0 flex-col gap-4 lg:overflow-y-auto ${step ? 'max-lg:pb-[45dvh]' : ''}`}>
              {step && <Selection id={id} view={view} step={step} edge={edge} onSelect={select} />}
              {!step && params.seq !== null && !query.isPlaceholderData && (
                <Notice>
                  Event {params.seq} is not a step of the graph, which holds calls and tasks, each at its latest try.
                </Notice>
              )}
              <Ranking view={view} onSelect={select} />
              <Caveats view={view} />
            </aside>
          </div>
        );
      }}
    </Loaded>
  );
}

export function GraphPage({ id }: { id: string }): ReactNode {
  return (
    <RunFrame id={id} tab="graph" className="lg:h-[calc(100dvh-3rem)] lg:min-h-168">
      {(run) => <RunGraph run={run} />}
    </RunFrame>
  );
}
