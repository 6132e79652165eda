/** The steps that a find or a filter matches, a page at a time, in place of the whole list. */
import { SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/button';
import { Empty, Loaded, Loading } from '@/components/ui/states';
import type { RunDetail } from '@/lib/api/runs/runs';
import { countOf } from '@/lib/client/format';
import { useFoundSteps } from '@/lib/client/runs/runs';
import { axisStyles } from '@/lib/client/runs/time-axis';
import { moveFocus, useHotkeys } from '@/lib/client/use-hotkeys';
import { ColumnHeadings, StepRow } from './step-row';
import type { Finding } from './step-tools';

interface FoundStepsProps extends Finding {
  run: RunDetail;
  attempt: number | null;
  seq: number | null;
  onSelect: (seq: number) => void;
}

const ROWS = 'main [data-seq]';

/** Give it a new `key` for each finding, so that it starts from the first page. */
export function FoundSteps({ run, q, only, attempt, seq, onSelect }: FoundStepsProps): ReactNode {
  const [pages, setPages] = useState<number[]>([]);
  const query = useFoundSteps(run.id, { q, only, attempt, after: pages.at(-1) });
  const { steps = [], next } = query.data ?? {};
  // One request reads only so much of a long run, and may find nothing in it.
  const searching = query.isPlaceholderData || (steps.length === 0 && next !== undefined);
  if (searching && !query.isPlaceholderData) setPages([...pages.slice(0, -1), next as number]);
  useHotkeys({ j: () => moveFocus(ROWS, 1), k: () => moveFocus(ROWS, -1) });
  const styles = axisStyles(steps);

  return (
    <div className="card @container flex min-h-0 flex-col overflow-hidden max-lg:max-h-[80dvh]">
      <Loaded query={query} label="the matching steps">
        {() => (
          <>
            {searching ? (
              <Loading label="the matching steps" />
            ) : steps.length === 0 ? (
              <Empty icon={SearchX} title={pages.length > 1 ? 'No more steps match' : 'No step matches'}>
                {q && 'Finding matches words and ids by their start.'}
              </Empty>
            ) : (
              <section aria-label="Matching steps" className="min-h-0 overflow-y-auto">
                <ColumnHeadings />
                <ol className="pt-9">
                  {steps.map((step) => (
                    <li key={step.seq} style={styles.get(step.seq)}>
                      <StepRow
                        step={step}
                        run={run}
                        attempt={attempt}
                        selected={seq !== null && step.seq <= seq && seq <= step.lastSeq}
                        tabStop
                        onSelect={onSelect}
                      />
                    </li>
                  ))}
                </ol>
              </section>
            )}
            <div className="flex min-h-9 shrink-0 items-center gap-1 pr-1 pl-3 text-sm text-muted">
              <span role="status" className="mr-auto">
                {!searching &&
                  steps.length > 0 &&
                  `${countOf(steps.length, 'step')}${next === undefined ? '' : ', and more'}`}
              </span>
              {pages.length > 0 && (
                <Button size="sm" variant="ghost" onClick={() => setPages(pages.slice(0, -1))}>
                  Earlier matches
                </Button>
              )}
              {next !== undefined && (
                <Button size="sm" variant="ghost" disabled={searching} onClick={() => setPages([...pages, next])}>
                  Later matches
                </Button>
              )}
            </div>
          </>
        )}
      </Loaded>
    </div>
  );
}
