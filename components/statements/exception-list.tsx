'use client';
/** A statement's exceptions, each with both sides and what someone made of it. */
import { parseAsStringLiteral, useQueryState } from 'nuqs';
import { type ReactNode, useState } from 'react';
import { useDialogSlot } from '@/components/forms/form-dialog';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import { Button, ButtonLink } from '@/components/ui/button';
import { Chip } from '@/components/ui/chip';
import { Link } from '@/components/ui/link';
import { Loaded } from '@/components/ui/states';
import { ExactTime, RelativeTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import { statementPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { moneyWords, outcomeWords, remarkWords } from '@/lib/api/statements/statement-words';
import type { ExceptionView, StatementView } from '@/lib/api/statements/statements';
import { useMay } from '@/lib/client/access/me';
import { formatCount } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';
import { RESULT_MEANINGS, RESULT_WORDS, RESULTS, type Result } from '@/lib/domain/statements/results';
import { ExplainDialog } from './explain-dialog';

interface SideProps {
  label: string;
  id?: string;
  reference?: string;
  at: number;
  children: ReactNode;
}

function Side({ label, id, reference, at, children }: SideProps): ReactNode {
  return (
    <p className="min-w-0 text-sm wrap-anywhere">
      <span className="text-muted">{label}</span> {children}
      {id && (
        <>
          {' · '}
          <code className="text-xs">
            <VisibleText text={id} />
          </code>
        </>
      )}
      {reference && (
        <code title={reference} className="block truncate text-xs text-muted">
          <VisibleText text={reference} />
        </code>
      )}
      <ExactTime at={at} className="block text-xs text-muted tabular-nums" />
    </p>
  );
}

function ExceptionRow({ exception, onExplain }: { exception: ExceptionView; onExplain?: () => void }): ReactNode {
  const { result, payment, write, suggested, explanation, open } = exception;
  const remarks = remarkWords(exception).join(' ');
  return (
    <li className="grid items-start gap-x-6 gap-y-1.5 px-4 py-3 max-md:grid-cols-1 md:grid-cols-[minmax(0,1fr)_minmax(0,1fr)_11rem]">
      <h3 className="font-medium md:col-span-2">{RESULT_WORDS[result]}</h3>
      {payment ? (
        <Side label={`Row ${payment.row}:`} id={payment.id} reference={payment.reference} at={payment.at}>
          <span className="font-medium">{moneyWords(payment)}</span>
        </Side>
      ) : (
        <p className="text-sm text-muted">Not on the statement</p>
      )}
      {write ? (
        <Side label="Write:" id={write.providerId} at={write.at}>
          <Link href={paths.resolve(write.runId, write.seq)} className="link">
            {moneyWords(write)}, {outcomeWords(write.outcome)}
          </Link>
        </Side>
      ) : (
        <p className="text-sm text-muted">No write</p>
      )}
      {remarks && (
        <p className="text-sm text-muted md:col-span-2">
          {remarks}{' '}
          {suggested?.runId && (
            <Link href={paths.resolve(suggested.runId, suggested.seq ?? 0)} className="link">
              See that write
            </Link>
          )}
        </p>
      )}
      {explanation && (
        <div className="border-l-2 pl-3 text-sm md:col-span-2">
          <Written>{explanation.text}</Written>
          <p className="text-muted">
            <bdi>{explanation.by}</bdi>, <RelativeTime at={explanation.at} />
          </p>
        </div>
      )}
      <div className="flex gap-2 md:col-start-3 md:row-span-2 md:row-start-1 md:justify-end">
        {open && result === 'settles' && write && (
          <ButtonLink size="sm" href={paths.resolve(write.runId, write.seq)}>
            Open case
          </ButtonLink>
        )}
        {open && onExplain ? (
          <Button size="sm" onClick={onExplain}>
            Explain
          </Button>
        ) : (
          <Badge tone={open ? 'accent' : 'good'}>{open ? 'Open' : explanation ? 'Explained' : 'Settled since'}</Badge>
        )}
      </div>
    </li>
  );
}

export function ExceptionList({ view }: { view: StatementView }): ReactNode {
  const [result, setResult] = useQueryState('result', parseAsStringLiteral(RESULTS));
  const [pages, setPages] = useState<number[]>([]);
  const query = useApi(statementPaths.exceptions(view.id, { result, after: pages.at(-1) }), { keepPrevious: true });
  const [acts, slot] = [useMay('resolve'), useDialogSlot()];
  const explain = (which: { position: number } | { result: Result }, about: string): void =>
    slot.show(<ExplainDialog statement={view.id} which={which} about={about} onClose={slot.close} />);
  const chip = (one: Result, count: number): ReactNode => (
    <Chip
      key={one}
      pressed={one === result}
      onClick={() => {
        setResult(one === result ? null : one);
        setPages([]);
      }}
    >
      {RESULT_WORDS[one]} <span className="text-muted tabular-nums">{formatCount(count)}</span>
    </Chip>
  );
  return (
    <section aria-label="Exceptions" className="flex flex-col gap-3 pt-2">
      <h2 className="font-semibold">Exceptions</h2>
      <div className="flex gap-1.5 max-sm:-mx-4 max-sm:overflow-x-auto max-sm:px-4 sm:flex-wrap">
        {RESULTS.map((one) => one !== 'matched' && view.counts[one] > 0 && chip(one, view.counts[one]))}
      </div>
      <Loaded query={query} label="the exceptions">
        {({ exceptions, next }) => (
          <>
            {result && (
              <div className="flex flex-wrap items-center justify-between gap-2 text-sm text-muted">
                {RESULT_MEANINGS[result]}
                {acts && view.counts[result] > 1 && (exceptions.some(({ open }) => open) || next) && (
                  <Button
                    size="sm"
                    onClick={() =>
                      explain({ result }, `${RESULT_WORDS[result]}: every one on this statement that is still open.`)
                    }
                  >
                    Explain all
                  </Button>
                )}
              </div>
            )}
            <ul className="card divide-y empty:hidden">
              {exceptions.map((one) => {
                const about = `${RESULT_WORDS[one.result]}: ${moneyWords(one.payment ?? one.write ?? {})}${one.payment ? `, in row ${one.payment.row}` : ''}.`;
                return (
                  <ExceptionRow
                    key={one.position}
                    exception={one}
                    onExplain={acts ? () => explain({ position: one.position }, about) : undefined}
                  />
                );
              })}
            </ul>
            {(next || pages.length > 0) && (
              <nav aria-label="Pages of exceptions" className="flex justify-end gap-2">
                <Button size="sm" disabled={pages.length === 0} onClick={() => setPages(pages.slice(0, -1))}>
                  Previous
                </Button>
                <Button
                  size="sm"
                  disabled={!next || query.isPlaceholderData}
                  onClick={() => setPages([...pages, next ?? 0])}
                >
                  Next
                </Button>
              </nav>
            )}
          </>
        )}
      </Loaded>
      {slot.dialog}
    </section>
  );
}
