'use client';
import { ScrollText } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Download } from '@/components/ui/download';
import { Link } from '@/components/ui/link';
import { NewestOlder } from '@/components/ui/newest-older';
import { SearchBox } from '@/components/ui/search-box';
import { Empty, Loaded } from '@/components/ui/states';
import { ExactTime } from '@/components/ui/time';
import { auditPaths } from '@/lib/api/addresses';
import type { ActionView } from '@/lib/api/audit/audit-answers';
import { actionWords } from '@/lib/api/audit/audit-words';
import { paths } from '@/lib/api/paths';
import { actionParams } from '@/lib/client/audit/audit-params';
import { useApi } from '@/lib/client/use-api';
import { humanize } from '@/lib/domain/text';
import { PeriodPicker } from './period-picker';

/** Hashes and ids are in the export. Here they would crowd out what a person said. */
const isTelling = ([name, value]: [string, string]): boolean =>
  !/hash|sha256|^(head|start|end|before)$|(^|_)id$|^findings$|^checkpoints$/.test(name) && value !== '';

function ActionRow({ position, at, action, actor, runId, runName, seq, detail }: ActionView): ReactNode {
  const href =
    action === 'audit.freeze' ? `${paths.audit()}?population=${position}` : runId && paths.run(runId, { seq });
  return (
    <li className="grid gap-x-4 px-4 py-2.5 md:grid-cols-[minmax(0,1fr)_12rem_12rem]">
      <div className="min-w-0 wrap-anywhere">
        <p>
          <span className="font-medium">{actionWords(action)}</span>{' '}
          {href && (
            <Link href={href} className="link">
              <VisibleText text={runName ?? runId ?? `number ${position}`} />
            </Link>
          )}
        </p>
        <p className="line-clamp-3 text-sm text-muted">
          <VisibleText
            text={detail
              .filter(isTelling)
              .map(([name, value]) => `${humanize(name)}: ${value}`)
              .join(' · ')}
          />
        </p>
      </div>
      <p className="truncate text-sm md:leading-5.5">
        <bdi>{actor.name}</bdi> <span className="text-muted">{actor.role}</span>
      </p>
      <ExactTime at={at} className="text-sm text-muted tabular-nums md:text-right md:leading-5.5" />
    </li>
  );
}

export function ActionLog(): ReactNode {
  const [params, setParams] = useQueryStates(actionParams);
  const { before, ...filter } = params;
  const query = useApi(auditPaths.actions(params), { keepPrevious: true, staleTime: 0 });
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-2">
        <PeriodPicker days={params} onChange={(days) => setParams({ ...days, before: null })} />
        <Download href={auditPaths.actionsCsv(filter)}>CSV</Download>
      </div>
      <SearchBox
        label="Search actions"
        placeholder="A name, an action, a thread or a reason"
        value={params.q ?? ''}
        className="h-11 sm:h-9"
        onSearch={(q) => setParams({ q: q || null, before: null })}
      />
      <Loaded query={query} label="the actions">
        {({ actions, next }) => (
          <>
            {actions.length === 0 ? (
              <Empty card icon={ScrollText} title="No such action">
                Every decision, sign-in, reveal and export is kept here for good.
              </Empty>
            ) : (
              <ul aria-label="Actions" className="card divide-y">
                {actions.map((view) => (
                  <ActionRow key={view.position} {...view} />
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
