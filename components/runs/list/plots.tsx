/** Four small plots of the filter's runs. Each has its figure in words, so none depends on colour or hovering. */
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { STATE_LOOKS } from '@/components/runs/state-badge';
import { useTimeZone } from '@/components/ui/display';
import type { RunStats } from '@/lib/api/runs/run-stats';
import { countOf, formatAge, formatCompact, formatCount, formatExact } from '@/lib/client/format';
import { RUN_STATES, type RunState } from '@/lib/domain/driving/causes';

const STATE_FILLS: Record<RunState, string> = {
  parked: 'bg-accent',
  blocked: 'bg-danger',
  stalled: 'bg-fork',
  in_flight: 'bg-info',
  waiting: 'bg-good',
  idle: 'bg-muted/75',
  closed: 'bg-muted/35',
};

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

function Plot({ title, figure, children }: { title: string; figure: string; children: ReactNode }): ReactNode {
  return (
    <figure aria-label={title} className="card flex h-34 min-w-0 flex-col gap-1.5 px-3 py-2.5">
      <figcaption className="flex items-baseline justify-between gap-2 whitespace-nowrap">
        <span className="caption truncate">{title}</span>
        <span className="text-sm font-semibold tabular-nums">{figure}</span>
      </figcaption>
      {children}
    </figure>
  );
}

type Part = [label: string, count: number, fill: string];

function Columns({
  stats: { periods, periodMs },
  partsOf,
}: {
  stats: RunStats;
  partsOf: (period: RunStats['periods'][number]) => Part[];
}): ReactNode {
  const timeZone = useTimeZone();
  const columns = periods.map((period) => ({ at: period.at, parts: partsOf(period).filter(([, count]) => count > 0) }));
  const highest = Math.max(1, ...columns.map(({ parts }) => sum(parts.map(([, count]) => count))));
  const tick = (at: number): string =>
    formatExact(at, timeZone).slice(...(periodMs < 3_600_000 ? [11, 16] : periodMs < 86_400_000 ? [5, 16] : [0, 10]));
  return (
    <>
      <div aria-hidden="true" className="flex min-h-0 flex-1 gap-px border-b">
        {columns.map(({ at, parts }) => (
          <div
            key={at}
            title={[
              formatExact(at, timeZone),
              ...parts.map(([label, count]) => `${label}: ${formatCount(count)}`),
            ].join('\n')}
            className="flex flex-1 flex-col-reverse hover:bg-sunken"
          >
            {parts.map(([label, count, fill]) => (
              <div
                key={label}
                className={`min-h-0.5 last:rounded-t-xs ${fill}`}
                style={{ height: `${(100 * count) / highest}%` }}
              />
            ))}
          </div>
        ))}
      </div>
      <p className="-mt-1 flex justify-between text-xs text-muted tabular-nums">
        <span>{periods[0] && tick(periods[0].at)}</span>
        <span>{periods[0] && tick(periods.at(-1)?.at ?? 0)}</span>
      </p>
    </>
  );
}

function Bars({ rows, fill, none }: { rows: [string, number][]; fill: string; none: string }): ReactNode {
  const longest = Math.max(0, ...rows.map(([, count]) => count));
  if (longest === 0) return <p className="m-auto text-center text-sm text-muted">{none}</p>;
  return (
    <dl className="flex flex-col gap-1.5 text-xs">
      {rows.map(([label, count]) => (
        <div key={label} className="flex items-center gap-2">
          <dt className="w-22 shrink-0 truncate text-muted">
            <VisibleText text={label} />
          </dt>
          <dd className="flex flex-1 items-center gap-1.5 tabular-nums">
            {count > 0 && (
              <span className={`h-2 min-w-0.5 rounded-xs ${fill}`} style={{ width: `${(75 * count) / longest}%` }} />
            )}
            {formatCount(count)}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Plots({ stats }: { stats: RunStats }): ReactNode {
  const { total, partial, failures, periods, resolving } = stats;
  const tokens = sum(periods.map((period) => period.tokens));
  return (
    <>
      <Plot title="Runs by last event" figure={partial ? `latest ${formatCount(total)}` : formatCount(total)}>
        <Columns
          stats={stats}
          partsOf={(period) =>
            RUN_STATES.map((state) => [STATE_LOOKS[state].label, period.states[state] ?? 0, STATE_FILLS[state]])
          }
        />
        <p className="-mt-1 flex flex-wrap gap-x-2 text-xs text-muted">
          {RUN_STATES.filter((state) => periods.some(({ states }) => states[state])).map((state) => (
            <span key={state} className="flex items-center gap-1">
              <span className={`size-1.5 rounded-full ${STATE_FILLS[state]}`} />
              {STATE_LOOKS[state].label}
            </span>
          ))}
        </p>
      </Plot>
      <Plot
        title="Time to resolve"
        figure={resolving.medianMs === undefined ? '' : `median ${formatAge(resolving.medianMs)}`}
      >
        <Bars rows={resolving.spread} fill="bg-muted/60" none="Nothing was settled by hand" />
      </Plot>
      <Plot
        title="Failures by tool"
        figure={
          failures.length > 4
            ? `top 4 of ${countOf(failures.length, 'tool')}`
            : formatCount(sum(failures.map(([, count]) => count)))
        }
      >
        <Bars rows={failures.slice(0, 4)} fill="bg-danger" none="No tool call failed" />
      </Plot>
      <Plot title="Tokens" figure={formatCompact(tokens)}>
        <Columns stats={stats} partsOf={(period) => [['Tokens', period.tokens, 'bg-muted/60']]} />
      </Plot>
    </>
  );
}
