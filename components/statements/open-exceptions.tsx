'use client';
/** The inbox's section for statements. It goes last in its column, wherever it is mounted. */
import type { ReactNode } from 'react';
import { useDialogSlot } from '@/components/forms/form-dialog';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { QueryError } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import { statementPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { moneyWords } from '@/lib/api/statements/statement-words';
import { useMay } from '@/lib/client/access/me';
import { countOf, formatCount } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';
import { RESULT_WORDS } from '@/lib/domain/statements/results';
import { ExplainDialog } from './explain-dialog';

const CHECK_MS = 5000;
const TITLE = 'Statement exceptions';

/** `children` say that all is clear, and so are shown only once it is known that no exception is open. */
export function OpenExceptions({ project, children }: { project?: string | null; children?: ReactNode }): ReactNode {
  const query = useApi(statementPaths.open(project), { refetchInterval: CHECK_MS, staleTime: 0 });
  const [acts, slot] = [useMay('resolve'), useDialogSlot()];
  const { count = 0, more, groups = [] } = query.data ?? {};
  if (count === 0 && !query.error) return query.data && children;
  return (
    <section aria-label={TITLE} className="order-last flex flex-col gap-2">
      <h2 className="flex items-baseline gap-2 font-semibold">
        {TITLE}
        <span className="text-sm font-normal text-muted tabular-nums">
          {count > 0 && `${formatCount(count)}${more ? '+' : ''}`}
        </span>
      </h2>
      <QueryError query={query} label="the statements’ exceptions" />
      <ul className="card divide-y overflow-hidden empty:hidden">
        {groups.map(({ statement, tool, file, at, result, count, totals }) => {
          const money = totals.map(moneyWords).join(' and ');
          const about = `${RESULT_WORDS[result]}: ${more ? 'at least ' : ''}${countOf(count, 'exception')}${money && `, for ${money}`}, on ${file}.`;
          return (
            <li key={statement + result} className="flex items-center gap-x-4 px-4 py-2.5">
              <div className="grid min-w-0 flex-1 items-center gap-x-4 sm:grid-cols-[minmax(0,1fr)_auto]">
                <div className="min-w-0">
                  <Link href={paths.statement(statement, { result })} className="font-medium hover:underline">
                    {RESULT_WORDS[result]}{' '}
                    <span className="text-sm font-normal text-muted tabular-nums">{formatCount(count)}</span>
                  </Link>
                  <p className="text-sm text-muted wrap-anywhere">
                    <VisibleText text={file} /> · <VisibleText text={tool} /> · <RelativeTime at={at} />
                  </p>
                </div>
                <span className="font-medium tabular-nums">{money}</span>
              </div>
              {acts && (
                <Button
                  size="sm"
                  onClick={() =>
                    slot.show(
                      <ExplainDialog statement={statement} which={{ result }} about={about} onClose={slot.close} />,
                    )
                  }
                >
                  Explain
                </Button>
              )}
            </li>
          );
        })}
      </ul>
      {slot.dialog}
    </section>
  );
}
