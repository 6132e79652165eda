'use client';
/** One batch: its preview, then its progress, then its report, all at one address. */
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { RunRows } from '@/components/runs/list/run-row';
import { Button } from '@/components/ui/button';
import { Chip } from '@/components/ui/chip';
import { Page, PageHeader } from '@/components/ui/page';
import { Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import { batchPaths } from '@/lib/api/addresses';
import type { Batch } from '@/lib/api/batches/batches';
import { paths } from '@/lib/api/paths';
import { countOf } from '@/lib/client/format';
import { keyOf } from '@/lib/client/query';
import { filterWords } from '@/lib/client/runs/filter-words';
import { batchPageParams } from '@/lib/client/runs/run-params';
import { useApi } from '@/lib/client/use-api';
import type { BatchOutcome } from '@/lib/domain/batches/batch';
import { BatchActions } from './batch-actions';
import { OUTCOME_WORDS, outcomeLine, outcomesOf } from './outcomes';

const PROGRESS_MS = 400;

function Group({
  batch,
  outcome,
  from,
  onPage,
}: {
  batch: Batch;
  outcome: BatchOutcome;
  from: number;
  onPage: (from: number) => void;
}): ReactNode {
  const path = batchPaths.runs(batch.id, outcome, from);
  const query = useApi(path, { queryKey: [...keyOf(path), batch.counts[outcome]], keepPrevious: true });
  return (
    <Loaded query={query} label="these runs">
      {({ runs, next }) => (
        <>
          <div className="card overflow-hidden" aria-busy={query.isPlaceholderData}>
            <RunRows runs={runs} />
          </div>
          {(from > 0 || next !== undefined) && (
            <nav aria-label="Pages" className="flex justify-between">
              <Button disabled={from === 0} onClick={() => onPage(0)}>
                First
              </Button>
              <Button disabled={next === undefined} onClick={() => onPage(next ?? 0)}>
                More
              </Button>
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}

function Stages({ batch }: { batch: Batch }): ReactNode {
  const [params, setParams] = useQueryStates(batchPageParams);
  const outcomes = outcomesOf(batch);
  const chosen = outcomes.find((outcome) => outcome === params.outcome) ?? outcomes[0];
  const total = Object.values(batch.counts).reduce((sum, count) => sum + count, 0);
  return (
    <>
      <PageHeader
        title={batch.status === 'preview' ? 'Finish these threads?' : 'Finishing threads'}
        back={{ href: paths.runs() + batch.filter, label: 'Runs' }}
      >
        {countOf(total, 'run')} matched <VisibleText text={`(${filterWords(batch.filter)})`} />.{' '}
        {batch.status === 'preview' ? 'Previewed' : 'Confirmed'} by <VisibleText text={batch.by} />{' '}
        <RelativeTime at={batch.at} />
        {batch.reason && <VisibleText text={`: ${batch.reason}`} />}
      </PageHeader>
      <BatchActions batch={batch} />
      <fieldset aria-label="Outcomes" className="flex min-w-0 flex-wrap gap-1.5">
        {outcomes.map((outcome) => (
          <Chip key={outcome} pressed={outcome === chosen} onClick={() => setParams({ outcome, from: 0 })}>
            {outcomeLine(batch, outcome)}
          </Chip>
        ))}
      </fieldset>
      {chosen && (
        <>
          <p className="-my-1 text-sm text-muted">{OUTCOME_WORDS[chosen][2]}</p>
          <Group
            batch={batch}
            outcome={chosen}
            from={chosen === params.outcome ? params.from : 0}
            onPage={(from) => setParams({ outcome: chosen, from }, { scroll: true })}
          />
        </>
      )}
    </>
  );
}

export function BatchPage({ id }: { id: string }): ReactNode {
  const query = useApi(batchPaths.batch(id), {
    refetchInterval: ({ state }) => state.data?.status === 'running' && PROGRESS_MS,
  });
  return (
    <Page>
      <Loaded query={query} label="this batch">
        {(batch) => <Stages batch={batch} />}
      </Loaded>
    </Page>
  );
}
