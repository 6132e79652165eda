/** Everything under one workflow that waits for a person, together, so that none is settled without seeing the rest. */
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { ButtonLink } from '@/components/ui/button';
import { QueryError } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { useMay } from '@/lib/client/access/me';
import { BRANCH_POLL_MS } from '@/lib/client/runs/runs';
import { useApi } from '@/lib/client/use-api';
import { isPending } from '@/lib/domain/runs/step-outcome';
import { Headline } from './headline';

/** `except` is the branch that the page is already about. */
export function PendingBranches({ root, except }: { root: string; except?: string }): ReactNode {
  const mayResolve = useMay('resolve');
  const query = useApi(runPaths.pending(root), { refetchInterval: BRANCH_POLL_MS });
  if (!query.data) return <QueryError query={query} label="the waiting branches" />;
  const runs = query.data.runs.filter(({ id }) => id !== except);
  if (runs.length === 0) return null;
  const count = `${runs.length}${query.data.more ? '+' : ''}${except ? ' other' : ''}`;
  const title = `${count} ${runs.length === 1 ? 'branch needs' : 'branches need'} a person`;
  return (
    <section aria-label={title} className="shrink-0 rounded-lg bg-accent-soft text-sm">
      <h2 className="px-3.5 pt-2.5 font-semibold">{title}</h2>
      <ul className="max-h-52 overflow-y-auto px-3.5 pb-1.5">
        {runs.map((run) => (
          <li key={run.id} className="flex items-center gap-4 py-1">
            <span className="min-w-0 flex-1 wrap-anywhere">
              {isPending(run.headline?.outcome) ? <Headline run={run} /> : <VisibleText text={run.lastWords ?? ''} />}
              <span className="ml-2 text-muted max-sm:ml-0 max-sm:block">
                <VisibleText text={run.name} />
              </span>
            </span>
            <ButtonLink
              size="sm"
              href={run.waitsAt === undefined ? paths.run(run.id) : paths.resolve(run.id, run.waitsAt)}
            >
              {run.waitsAt !== undefined && mayResolve ? 'Resolve' : 'Open'}
            </ButtonLink>
          </li>
        ))}
      </ul>
    </section>
  );
}
