'use client';
/** Every write of a period, whoever settled it. */
import { ReceiptText } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { VisibleText } from '@/components/payload/visible-text';
import { WriteMarks } from '@/components/runs/write-line';
import { Download } from '@/components/ui/download';
import { Link } from '@/components/ui/link';
import { NewestOlder } from '@/components/ui/newest-older';
import { Empty, Loaded } from '@/components/ui/states';
import { ExactTime } from '@/components/ui/time';
import { auditPaths, toolPaths } from '@/lib/api/addresses';
import type { ListedWrite } from '@/lib/api/audit/audit-answers';
import { paths } from '@/lib/api/paths';
import { writeParams } from '@/lib/client/audit/audit-params';
import { useApi } from '@/lib/client/use-api';
import { PeriodPicker } from './period-picker';

function WriteRow({
  write: { runId, seq, sentAt, project, tool, outcome, providerId, description },
}: {
  write: ListedWrite;
}): ReactNode {
  return (
    <li className="grid gap-x-4 px-4 py-2.5 md:grid-cols-[minmax(0,1fr)_12rem_12rem]">
      <div className="min-w-0 wrap-anywhere">
        <Link href={paths.resolve(runId, seq)} className="link">
          <VisibleText text={description?.summary ?? tool} />
        </Link>{' '}
        <ProjectTag of={project} />
        <p className="text-sm text-muted">
          <VisibleText text={[tool, description?.runName, providerId].filter(Boolean).join(' · ')} />
        </p>
      </div>
      <p className="text-sm wrap-anywhere md:leading-5.5">
        {description ? <WriteMarks write={description} /> : outcome}
        {description?.settledBy && (
          <span className="text-muted">
            , by <VisibleText text={description.settledBy} />
          </span>
        )}
      </p>
      <ExactTime at={sentAt} className="text-sm text-muted tabular-nums md:text-right md:leading-5.5" />
    </li>
  );
}

export function EveryWrite(): ReactNode {
  const [params, setParams] = useQueryStates(writeParams);
  const { before, ...filter } = params;
  const query = useApi(auditPaths.writes(params), { keepPrevious: true, staleTime: 0 });
  const { data: tools = [] } = useApi(toolPaths.all());
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-2">
        <PeriodPicker days={params} onChange={(days, history) => setParams({ ...days, before: null }, { history })} />
        <div className="flex min-w-0 items-center gap-2">
          <select
            aria-label="Tool"
            value={params.tool ?? ''}
            className="h-11 min-w-0 rounded-md border bg-surface px-2 text-sm sm:h-8"
            onChange={({ target }) => setParams({ tool: target.value || null, before: null })}
          >
            <option value="">Every tool</option>
            {[...new Set([...tools.map(({ name }) => name), params.tool ?? []].flat())].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <Download href={auditPaths.writesCsv(filter)}>CSV</Download>
        </div>
      </div>
      <Loaded query={query} label="the writes">
        {({ writes, next }) => (
          <>
            {writes.length === 0 ? (
              <Empty card icon={ReceiptText} title="No write in this period">
                Every write is listed here, whether an agent or a person recorded how it ended.
              </Empty>
            ) : (
              <ul aria-label="Writes" className="card divide-y">
                {writes.map((write) => (
                  <WriteRow key={`${write.runId}/${write.seq}`} write={write} />
                ))}
              </ul>
            )}
            <NewestOlder
              before={before}
              next={next}
              onNewest={() => setParams({ before: null })}
              onOlder={(before) => setParams({ before }, { history: 'push', scroll: true })}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
