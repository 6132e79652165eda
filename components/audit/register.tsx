'use client';
import { useMutation } from '@tanstack/react-query';
import { ClipboardCheck, Snowflake } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Chip } from '@/components/ui/chip';
import { useTimeZone } from '@/components/ui/display';
import { Download } from '@/components/ui/download';
import { Notice } from '@/components/ui/notice';
import { Pager } from '@/components/ui/pager';
import { Empty, Loaded } from '@/components/ui/states';
import { auditPaths } from '@/lib/api/addresses';
import { EXCEPTION_WORDS, type Exception, REGISTER_PAGE } from '@/lib/api/audit/audit';
import type { Period } from '@/lib/api/audit/audit-answers';
import { api, at } from '@/lib/api/client';
import { registerParams } from '@/lib/client/audit/audit-params';
import { countOf, formatCount, formatExact } from '@/lib/client/format';
import { post } from '@/lib/client/request';
import { useApi } from '@/lib/client/use-api';
import { PeriodPicker } from './period-picker';
import { RegisterRow } from './register-row';
import { Sample } from './sample';

function boundsOf({ zone, start, end }: Period): string {
  if (start === undefined && end === undefined) return '';
  const from = start === undefined ? 'From the start' : `From ${formatExact(start, zone)}`;
  return `${from}${end === undefined ? '' : `, until just before ${formatExact(end, zone)}`}${zone === 'UTC' ? '' : ` (${zone})`}`;
}

function Figure({ value, label }: { value: string; label: string }): ReactNode {
  return (
    <p className="text-sm text-muted">
      <span className="block text-xl font-semibold tracking-tight text-ink tabular-nums wrap-anywhere">{value}</span>{' '}
      {label}
    </p>
  );
}

export function Register(): ReactNode {
  const [params, setParams] = useQueryStates(registerParams, { history: 'push' });
  const ownZone = useTimeZone();
  // An exception lists all of its kind, as its chip counts them. The seed stays in the address, for the way back.
  const asked = params.exception ? { ...params, seed: null } : params;
  const { offset, ...filter } = asked;
  const query = useApi(auditPaths.register(asked), { keepPrevious: true });
  const freeze = useMutation({
    mutationFn: () =>
      post(at(api.audit.populations), {
        from: params.from ?? undefined,
        to: params.to ?? undefined,
        zone: params.zone ?? ownZone,
      }),
    onSuccess: ({ id }) => setParams({ population: id, offset: null }),
  });
  const unfrozen = { population: null, seed: null, size: null, above: null, offset: null };

  return (
    <>
      {params.population === null && (
        <PeriodPicker
          days={params}
          onChange={(days, history) => setParams({ ...days, ...unfrozen }, { history: history ?? 'push' })}
        />
      )}
      {freeze.error && <Notice tone="danger">{freeze.error.message}</Notice>}
      <Loaded query={query} label="the register">
        {({ period, population, count, totals, amountsErased, amountsMasked, exceptions, selected, items }) => (
          <div
            aria-busy={query.isPlaceholderData}
            className="flex flex-col gap-4 peer-has-invalid:opacity-40 aria-busy:opacity-60"
          >
            <section aria-label="Population" className="card flex flex-col gap-3 p-4">
              <div className="flex flex-wrap items-start gap-x-10 gap-y-3">
                <Figure
                  value={formatCount(count)}
                  label={`${count === 1 ? 'write' : 'writes'} settled by a person or a lookup`}
                />
                {totals.map((total) => (
                  <Figure
                    key={total.currency}
                    value={total.text}
                    label={`${total.currency} confirmed, in ${countOf(total.count, 'write')}`}
                  />
                ))}
                {!population && count > 0 && (
                  <Button className="max-sm:w-full sm:ml-auto" busy={freeze.isPending} onClick={() => freeze.mutate()}>
                    <Snowflake />
                    Freeze and sample
                  </Button>
                )}
              </div>
              <p className="text-sm text-muted empty:hidden">{boundsOf(period)}</p>
              {amountsErased > 0 && (
                <p className="text-sm text-muted">
                  The totals leave out {countOf(amountsErased, 'confirmed write')} whose content was erased.
                </p>
              )}
              {amountsMasked > 0 && (
                <p className="text-sm text-muted">
                  The totals leave out {countOf(amountsMasked, 'confirmed write')} whose amount is masked.
                </p>
              )}
              {population && (
                <Sample
                  key={params.seed}
                  population={population}
                  drawn={params}
                  onDraw={(draw) => setParams({ ...draw, exception: null, offset: null })}
                  onLeave={() => setParams(unfrozen)}
                />
              )}
            </section>

            <div className="flex flex-wrap items-center justify-between gap-2">
              <fieldset aria-label="Exceptions" className="flex min-w-0 gap-1.5 overflow-x-auto">
                <Chip pressed={!params.exception} onClick={() => setParams({ exception: null, offset: null })}>
                  {params.seed === null ? 'All' : 'The sample'}
                </Chip>
                {(Object.keys(EXCEPTION_WORDS) as Exception[]).map((exception) => (
                  <Chip
                    key={exception}
                    pressed={params.exception === exception}
                    onClick={() => setParams({ exception, offset: null })}
                  >
                    {EXCEPTION_WORDS[exception]}
                    <span className="text-muted tabular-nums">{formatCount(exceptions[exception])}</span>
                  </Chip>
                ))}
              </fieldset>
              <div className="flex gap-2">
                <Download href={auditPaths.registerCsv(filter)}>CSV</Download>
                <Download href={auditPaths.bundle({ ...filter, scope: 'register' })}>Bundle</Download>
              </div>
            </div>

            {items.length === 0 ? (
              <Empty card icon={ClipboardCheck} title={count === 0 ? 'No write was settled by hand' : 'None of these'}>
                A write appears here once a person has said how it ended, or has abandoned its run.
              </Empty>
            ) : (
              <ul aria-label="Writes" className="card divide-y">
                {items.map((item) => (
                  <RegisterRow key={`${item.runId}/${item.seq}`} item={item} />
                ))}
              </ul>
            )}
            <Pager
              label="Pages of the register"
              from={offset ?? 0}
              size={REGISTER_PAGE}
              total={selected}
              onPage={(from) => setParams({ offset: from }, { scroll: true })}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
