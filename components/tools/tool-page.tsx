'use client';

/** One tool that makes writes: the switch that stops it, what else holds its writes, and what they have come to. */

import { useMutation, useQueryClient } from '@tanstack/react-query';
import { Pause, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { VisibleText } from '@/components/payload/visible-text';
import { Button, ButtonLink } from '@/components/ui/button';
import { Fact, Facts } from '@/components/ui/facts';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { Page, PageHeader } from '@/components/ui/page';
import { Segmented } from '@/components/ui/segmented';
import { Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import { toolPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { ToolActivity, WriteTool } from '@/lib/api/tools/tools';
import { useMay, useMe } from '@/lib/client/access/me';
import { countOf, formatAge, formatCount } from '@/lib/client/format';
import { post } from '@/lib/client/request';
import { useApi } from '@/lib/client/use-api';
import { useHydrated } from '@/lib/client/use-hydrated';

const PERIODS = [
  { value: '1h', label: 'Hour' },
  { value: '24h', label: 'Day' },
  { value: '7d', label: 'Week' },
  { value: '30d', label: '30 days' },
];
const REFRESH_MS = 3000;

function Figure({ label, value, children }: { label: string; value: string; children?: ReactNode }): ReactNode {
  return (
    <div className="card px-3.5 py-3">
      <dt className="caption">{label}</dt>
      <dd className="text-xl font-semibold tabular-nums wrap-anywhere">{value}</dd>
      <dd className="text-sm text-muted">{children}</dd>
    </div>
  );
}

function Figures({ activity }: { activity: ToolActivity }): ReactNode {
  const { done, declined, unknown, held, corrected, medianResolveMs, latestOnly } = activity;
  const ended = done.count + declined.count;
  const rate =
    ended === 0
      ? 'None'
      : (declined.count / ended).toLocaleString('en-US', { style: 'percent', maximumFractionDigits: 1 });
  return (
    <>
      <dl className="grid grid-cols-2 gap-3 lg:grid-cols-5">
        <Figure label="Went through" value={formatCount(done.count)}>
          {done.money.join(' · ')}
        </Figure>
        <Figure label="Failed" value={rate}>
          {ended > 0 && `${formatCount(declined.count)} of ${formatCount(ended)} tries were not made`}
        </Figure>
        <Figure label="Outcome unknown" value={formatCount(unknown.count)}>
          {unknown.money.join(' · ')}
        </Figure>
        <Figure label="Held" value={formatCount(held.count)}>
          {held.money.join(' · ')}
        </Figure>
        <Figure label="Time to resolve" value={medianResolveMs === undefined ? 'None' : formatAge(medianResolveMs)}>
          {medianResolveMs !== undefined && 'Median'}
        </Figure>
      </dl>
      {corrected > 0 && (
        <p className="text-sm text-muted">
          {countOf(corrected, 'write has', 'writes have')} been corrected since. The figures go by what was first
          recorded.
        </p>
      )}
      {latestOnly && <p className="text-sm text-muted">These cover the latest {formatCount(latestOnly)} writes.</p>}
    </>
  );
}

export function PauseWords({ pause: { by, at, onlyIn } }: { pause: NonNullable<WriteTool['pause']> }): ReactNode {
  return (
    <>
      {by} paused it{onlyIn && ` in ${onlyIn.join(' and ')}`} <RelativeTime at={at} />.
    </>
  );
}

function PauseSwitch({ tool: { name, pause }, held }: { tool: WriteTool; held: number }): ReactNode {
  const queries = useQueryClient();
  const [hydrated, acts] = [useHydrated(), useMay('resolve')];
  const { projects } = useMe();
  const { mutate, error, isPending } = useMutation({
    mutationFn: (paused: boolean) => post(paused ? toolPaths.pause() : toolPaths.unpause(), { tool: name }),
    onSettled: () => queries.invalidateQueries(),
  });
  const button = (paused: boolean, label: string): ReactNode =>
    acts && (
      <Button
        variant={paused ? 'accent' : 'primary'}
        busy={isPending}
        disabled={!hydrated}
        onClick={() => mutate(paused)}
      >
        {paused ? <Pause /> : <Play />}
        {label}
      </Button>
    );
  return (
    <div className="flex flex-col gap-3" aria-live="polite">
      {pause && (
        <Notice
          tone="accent"
          icon={Pause}
          title={`Paused: every new write${pause.onlyIn ? ` in ${pause.onlyIn.join(' and ')}` : ''} is held`}
          action={button(false, 'Resume')}
        >
          <PauseWords pause={pause} /> A write that was already on its way is not stopped.
        </Notice>
      )}
      {(!pause || pause.onlyIn) && (
        <Notice
          icon={Play}
          title={pause ? 'Other projects’ writes are going out' : 'Its writes are going out'}
          action={button(true, 'Pause')}
        >
          A pause holds every new write{projects && ` in ${projects.join(' and ')}`}, on every server, until you resume.
        </Notice>
      )}
      <ActionError error={error} />
      {!pause && held > 0 && (
        <Notice
          tone="info"
          title={`${countOf(held, 'write is', 'writes are')} still held from a pause`}
          action={<ButtonLink href={paths.review('paused', { tool: name })}>Review and send</ButtonLink>}
        >
          Nothing that was held is sent until a person says so.
        </Notice>
      )}
    </div>
  );
}

export function ToolPage({ name }: { name: string }): ReactNode {
  const [period, setPeriod] = useState('24h');
  const query = useApi(toolPaths.one(name, period), { keepPrevious: true, refetchInterval: REFRESH_MS });
  return (
    <Page>
      <PageHeader
        title={<VisibleText text={name} />}
        back={{ href: paths.tools(), label: 'Tools' }}
        actions={
          useMay('audit') && (
            <ButtonLink size="sm" href={paths.reconcile({ tool: name })}>
              Reconcile
            </ButtonLink>
          )
        }
      />
      <Loaded query={query} label="this tool">
        {({ activity, waiting, ...tool }) => (
          <div className="flex flex-col gap-4">
            <PauseSwitch tool={tool} held={waiting} />
            <div className="flex flex-wrap items-center justify-between gap-3 pt-2">
              <h2 className="font-semibold">Writes</h2>
              <div className="max-sm:w-full">
                <Segmented label="Period" value={period} options={PERIODS} onChange={setPeriod} />
              </div>
            </div>
            <Figures activity={activity} />
            <Link href={paths.runs({ tool: name })} className="link self-start text-sm">
              Runs that called it
            </Link>
            <h2 className="pt-2 font-semibold">Controls</h2>
            <div className="card p-4">
              <Facts>
                <Fact label="Asks first">{tool.askAbove ? `Above ${tool.askAbove}` : 'Never'}</Fact>
                <Fact label="Limit">{tool.limit ? `${tool.limit.amount} in any ${tool.limit.per}` : 'None'}</Fact>
                <Fact label="Second person">
                  {tool.secondPersonAbove ? `Above ${tool.secondPersonAbove}` : 'Never'}
                </Fact>
              </Facts>
              <p className="mt-3 text-sm text-muted">These are set in its declaration.</p>
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
