'use client';
/** One review and one confirmation for many writes. The list is read once and never refreshed: what is sent is what was shown. */

import { ListChecks } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { type ReactNode, useState } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import { Button, ButtonLink } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { Page, PageHeader } from '@/components/ui/page';
import { ProgressBar } from '@/components/ui/progress-bar';
import { Empty, Loaded } from '@/components/ui/states';
import { casePaths } from '@/lib/api/addresses';
import type { BulkItem, BulkPreview, BulkReport } from '@/lib/api/cases/bulk';
import { type InboxFilterText, paths } from '@/lib/api/paths';
import { countOf, formatCount } from '@/lib/client/format';
import { reviewParams } from '@/lib/client/runs/run-params';
import { useApi } from '@/lib/client/use-api';
import { useLongWork } from '@/lib/client/use-long-work';
import { BULK_KINDS, type BulkKind } from '@/lib/domain/cases/bulk';
import { totalsOf } from '@/lib/domain/tools/money';
import { BULK_WORDS, BulkOffers } from './bulk-offers';

const keyOf = ({ runId, seq }: Pick<BulkItem, 'runId' | 'seq'>): string => `${runId}/${seq}`;

function Line({ item, children }: { item: BulkItem; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0 flex-1 wrap-anywhere">
      <Link
        href={paths.resolve(item.runId, item.seq)}
        target="_blank"
        prefetch={false}
        className="font-medium hover:underline"
      >
        <VisibleText text={item.summary} />
      </Link>{' '}
      <span className="text-sm text-muted">
        <VisibleText text={item.runName} />
      </span>{' '}
      {item.decision && item.needsSecondPerson && <Badge tone="accent">Needs a second person</Badge>}
      <p className="text-sm text-muted">{children}</p>
    </div>
  );
}

function Alone({ title, items }: { title: string; items: BulkItem[] }): ReactNode {
  if (items.length === 0) return null;
  return (
    <section aria-label={title} className="flex flex-col gap-2">
      <h2 className="font-semibold">{title}</h2>
      <ul className="card divide-y">
        {items.map((item) => (
          <li key={keyOf(item)} className="flex px-4 py-2.5">
            <Line item={item}>
              <VisibleText text={item.leftOut ?? ''} />
            </Line>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Report({
  report: { recorded, proposed, refused },
  items,
  filter,
}: {
  report: BulkReport;
  items: BulkItem[];
  filter: InboxFilterText;
}): ReactNode {
  const { offers = [] } = useApi(casePaths.inbox(filter), { staleTime: 0, gcTime: 0 }).data ?? {};
  const problems = new Map(refused.map((one) => [keyOf(one), one.problem]));
  return (
    <>
      <div role="status">
        <Notice tone={refused.length > 0 ? 'accent' : 'good'} title={`Recorded ${countOf(recorded, 'decision')}`}>
          {proposed > 0 && `${countOf(proposed, 'more waits', 'more wait')} for a second person. `}
          {refused.length > 0 && `${countOf(refused.length, 'was', 'were')} not recorded, and why is below.`}
        </Notice>
      </div>
      <Alone
        title="Not recorded"
        items={items.flatMap((item) =>
          problems.has(keyOf(item)) ? { ...item, leftOut: problems.get(keyOf(item)) } : [],
        )}
      />
      <BulkOffers offers={offers} filter={filter} least={1} />
      <ButtonLink href={paths.inbox(filter)} className="sm:self-start">
        Back to the inbox
      </ButtonLink>
    </>
  );
}

function Review({
  kind,
  preview: { items, more },
  filter,
}: {
  kind: BulkKind;
  preview: BulkPreview;
  filter: InboxFilterText;
}): ReactNode {
  const [dropped, setDropped] = useState<ReadonlySet<string>>(new Set());
  const [reason, setReason] = useState('');
  const send = useLongWork<BulkReport>();
  const offered = items.filter(({ decision }) => decision);
  const chosen = offered.filter((item) => !dropped.has(keyOf(item)));
  const alone = <Alone title="To look at one by one" items={items.filter(({ leftOut }) => leftOut)} />;
  if (send.data) return <Report report={send.data} items={items} filter={filter} />;
  if (offered.length === 0)
    return items.length > 0 ? alone : <Empty card icon={ListChecks} title={`Nothing is ${BULK_WORDS[kind].these}`} />;

  function toggle(key: string): void {
    setDropped(new Set(dropped.has(key) ? [...dropped].filter((other) => other !== key) : [...dropped, key]));
  }
  function confirm(): void {
    const body = { decisions: chosen.map(({ decision }) => decision), reason: reason.trim() || undefined };
    send.mutate({ path: casePaths.decisions(), body: JSON.stringify(body) }, { onSuccess: () => scrollTo(0, 0) });
  }
  const box = 'mt-0.75 size-4 shrink-0 accent-ink';
  return (
    <>
      {alone}
      <fieldset disabled={send.isPending} className="card min-w-0">
        <label className="flex gap-3 border-b px-4 py-2.5 font-medium">
          <input
            type="checkbox"
            className={box}
            checked={dropped.size === 0}
            onChange={() => setDropped(new Set(dropped.size === 0 ? offered.map(keyOf) : []))}
          />
          {more ? 'The oldest' : 'All'} {formatCount(offered.length)}
        </label>
        <ul aria-label="Writes" className="divide-y">
          {offered.map((item) => (
            <li key={keyOf(item)} className="flex gap-3 px-4 py-2">
              <input
                type="checkbox"
                className={box}
                aria-label={item.summary}
                checked={!dropped.has(keyOf(item))}
                onChange={() => toggle(keyOf(item))}
              />
              <Line item={item}>
                <span className={kind === 'found' ? 'font-mono text-xs' : undefined}>
                  <VisibleText text={item.records} />
                </span>
              </Line>
            </li>
          ))}
        </ul>
      </fieldset>
      <div className="card sticky bottom-0 flex flex-col gap-3 p-3 shadow-lg sm:p-4">
        {send.isPending && <ProgressBar label="Decisions made" {...send.progress} />}
        {send.error && (
          <Notice tone="danger" title={send.error.message}>
            Some may have been recorded. Sending them again is safe, and records none twice.
          </Notice>
        )}
        <div className="flex flex-wrap items-end justify-between gap-3">
          {kind === 'paused' && (
            <TextField
              label="Why?"
              className="w-full"
              value={reason}
              onChange={({ target }) => setReason(target.value)}
            />
          )}
          <p className="min-w-0 flex-1 basis-48">
            <span className="font-semibold tabular-nums">
              {[countOf(chosen.length, 'write'), ...totalsOf(chosen.flatMap(({ money }) => money ?? []))].join(' · ')}
            </span>
            <span className="block text-sm text-muted">This cannot be undone.</span>
          </p>
          <Button
            variant="accent"
            className="max-sm:w-full"
            busy={send.isPending}
            disabled={chosen.length === 0 || (kind === 'paused' && !reason.trim())}
            onClick={confirm}
          >
            {BULK_WORDS[kind].verb} {countOf(chosen.length, 'write')}
          </Button>
        </div>
      </div>
    </>
  );
}

export function BulkReview(): ReactNode {
  const [{ kind: given, ...filter }] = useQueryStates(reviewParams);
  const kind = BULK_KINDS.find((known) => known === given) ?? 'found';
  const path = casePaths.decisions({ kind, ...filter });
  const query = useApi(path, { queryKey: ['review', path], gcTime: 0, staleTime: 'static' });
  return (
    <Page>
      <PageHeader title={BULK_WORDS[kind].title} back={{ href: paths.inbox(filter), label: 'Inbox' }}>
        {BULK_WORDS[kind].means}
      </PageHeader>
      <Loaded query={query} label="the writes">
        {(preview) => (
          <div className="flex flex-col gap-4">
            <Review key={path} kind={kind} preview={preview} filter={filter} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
