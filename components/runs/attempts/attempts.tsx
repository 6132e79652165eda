'use client';
/** Every invoke's markers at once: a row for each step, a column for each attempt. */
import { History } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { RunFrame } from '@/components/runs/run-frame';
import { StepIcon, StepTitle } from '@/components/runs/step-summary';
import { Marker, MarkerLegend } from '@/components/runs/timeline/marker';
import { isRemarkable, WriteMarks } from '@/components/runs/write-line';
import { Link } from '@/components/ui/link';
import { Pager } from '@/components/ui/pager';
import { Empty, Loaded } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { AttemptGrid } from '@/lib/api/runs/inspect';
import { ATTEMPTS_PER_PAGE, WINDOW_ROWS } from '@/lib/api/runs/paging';
import type { RunDetail } from '@/lib/api/runs/runs';
import { gridParams } from '@/lib/client/runs/run-params';
import { useApi } from '@/lib/client/use-api';
import { moveFocus, useHotkeys } from '@/lib/client/use-hotkeys';

const STEPS = 'main tbody a';
const PINNED = 'sticky left-0 z-1 w-40 min-w-40 border-r bg-surface px-3 text-left sm:w-96 sm:min-w-96';

function Grid({ id, grid: { attempts, rows } }: { id: string; grid: AttemptGrid }): ReactNode {
  return (
    <div className="card relative max-h-[75dvh] max-w-full self-start overflow-auto">
      <table aria-label="Attempts against steps" className="border-separate border-spacing-0 text-sm">
        <thead className="sticky top-0 z-2">
          <tr className="h-9 *:border-b">
            <th scope="col" className={`caption ${PINNED}`}>
              Step
            </th>
            {attempts.map((attempt) => (
              <th
                key={attempt}
                scope="col"
                className="min-w-22 sm:min-w-26 bg-surface px-3 text-left font-medium whitespace-nowrap"
              >
                <Link href={paths.run(id, { attempt })} className="link">
                  Attempt {attempt}
                </Link>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ step, markers }) => (
            <tr key={step.seq} className={step.heading ? '*:border-t *:border-t-line-strong' : undefined}>
              <th scope="row" className={`font-normal ${PINNED}`}>
                <Link
                  href={paths.run(id, { seq: step.seq })}
                  className="flex min-h-11 items-center gap-2.5 -outline-offset-2 sm:min-h-9"
                >
                  <span className="text-right sm:min-w-5 text-xs text-muted tabular-nums">{step.seq}</span>
                  <span className="max-sm:hidden">
                    <StepIcon step={step} />
                  </span>
                  <span className="min-w-0">
                    <span className="line-clamp-2 wrap-anywhere max-sm:text-xs sm:line-clamp-1">
                      <StepTitle step={step} />
                    </span>
                    {step.write && isRemarkable(step.write) && (
                      <span className="block text-xs text-muted">
                        <WriteMarks write={step.write} />
                      </span>
                    )}
                  </span>
                </Link>
              </th>
              {markers.map((marker, at) => (
                <td key={attempts[at]} className={marker ? 'px-3' : 'bg-page'}>
                  {marker && (
                    <span className="flex flex-col">
                      <Marker marker={marker} />
                    </span>
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Pages({ run }: { run: RunDetail }): ReactNode {
  const [{ from, attempt }, setParams] = useQueryStates(gridParams, { history: 'push' });
  useHotkeys({ j: () => moveFocus(STEPS, 1), k: () => moveFocus(STEPS, -1) });
  return (
    <>
      <Pager
        label="Pages of attempts"
        from={Math.max(0, attempt - 1)}
        size={ATTEMPTS_PER_PAGE}
        total={run.attempts}
        onPage={(next) => setParams({ attempt: next + 1 })}
      />
      <Loaded query={useApi(runPaths.grid(run.id, from, attempt), { keepPrevious: true })} label="the attempts">
        {(grid) => <Grid id={run.id} grid={grid} />}
      </Loaded>
      <Pager
        label="Pages of steps"
        from={from}
        size={WINDOW_ROWS}
        total={run.rows - 1}
        onPage={(next) => setParams({ from: next })}
      />
      <MarkerLegend />
    </>
  );
}

export function Attempts({ id }: { id: string }): ReactNode {
  return (
    <RunFrame id={id} tab="attempts">
      {(run) =>
        run.attempts > 0 && run.rows > 1 ? (
          <Pages run={run} />
        ) : (
          <Empty card icon={History} title="No attempt has taken a step">
            Each invoke that reaches this server appears here as a column, with what it replayed and what it ran.
          </Empty>
        )
      }
    </RunFrame>
  );
}
