import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import { ButtonLink } from '@/components/ui/button';
import { Fact, Facts } from '@/components/ui/facts';
import { ExactTime } from '@/components/ui/time';
import { EXCEPTION_WORDS } from '@/lib/api/audit/audit';
import type { RegisterItem } from '@/lib/api/audit/audit-answers';
import { paths } from '@/lib/api/paths';
import { humanize } from '@/lib/domain/text';

const ROUTE_WORDS: Record<string, string> = {
  console: 'The console',
  command_line: 'The command line',
  v1: 'The /v1 protocol',
  lookup: 'The provider’s record, with no person',
  import: 'Another server, then imported',
};

const nameOf = (person: RegisterItem['by']): string | undefined =>
  person && `${person.name}${person.role ? ` (${person.role})` : ''}`;

export function RegisterRow({ item }: { item: RegisterItem }): ReactNode {
  const words = {
    'Settled by': nameOf(item.by) ?? 'Not recorded',
    'Approved by': nameOf(item.approver),
    Reason: item.reason,
    Evidence: item.evidence ?? 'None on record',
    Through: ROUTE_WORDS[item.route],
    'Schema version': `${item.tool}, ${item.toolVersion ?? 'not recorded'}`,
  };
  return (
    <li>
      <details className="group">
        <summary className="flex cursor-pointer list-none items-start gap-2 px-3 py-2.5 -outline-offset-2 hover:bg-page">
          <ChevronRight className="mt-0.75 size-4 shrink-0 text-muted group-open:rotate-90" />
          <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-3 md:grid md:grid-cols-[minmax(0,1fr)_7.5rem_9rem_12rem] md:items-baseline">
            <span className="flex w-full flex-wrap items-center gap-x-2 font-medium wrap-anywhere">
              <VisibleText text={item.summary} />
              {item.picked === 'above' && <Badge>Above the amount</Badge>}
              {item.exceptions.map((exception) => (
                <Badge key={exception} tone="accent">
                  {EXCEPTION_WORDS[exception]}
                </Badge>
              ))}
            </span>
            <span className="text-sm">{humanize(item.outcome)}</span>
            <span className="flex min-w-0 gap-x-1 text-sm text-muted empty:max-md:hidden md:flex-col">
              {item.by && <bdi className="truncate">{item.by.name}</bdi>}
              {item.approver && (
                <span className="truncate">
                  and <bdi>{item.approver.name}</bdi>
                </span>
              )}
            </span>
            <ExactTime at={item.at} className="text-sm text-muted tabular-nums md:text-right" />
          </span>
        </summary>
        <div className="flex flex-col gap-3 px-4 pt-2 pb-4 md:pl-9">
          <Facts>
            {Object.entries(words).map(
              ([label, text]) =>
                text && (
                  <Fact key={label} label={label}>
                    <bdi className="whitespace-pre-wrap">{text}</bdi>
                  </Fact>
                ),
            )}
            {Object.entries({ Intent: item.input, Completion: item.output }).map(
              ([label, text]) =>
                text && (
                  <Fact key={label} label={label}>
                    <code className="text-xs">
                      <VisibleText text={text} />
                    </code>
                  </Fact>
                ),
            )}
          </Facts>
          <div className="flex gap-2">
            <ButtonLink size="sm" href={paths.resolve(item.runId, item.seq)}>
              Receipt and notes
            </ButtonLink>
            <ButtonLink size="sm" href={paths.run(item.runId, { seq: item.seq })}>
              Open the run
            </ButtonLink>
          </div>
        </div>
      </details>
    </li>
  );
}
