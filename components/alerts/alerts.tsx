'use client';
import { useMutation } from '@tanstack/react-query';
import { BellRing, Check, Plus, RotateCw, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ProjectLimit, ProjectTag } from '@/components/access/projects';
import { FormDialog, useDialogSlot } from '@/components/forms/form-dialog';
import { Rows, Section } from '@/components/forms/settings-section';
import { ShownOnce } from '@/components/forms/shown-once';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { Link } from '@/components/ui/link';
import { Segmented } from '@/components/ui/segmented';
import { Empty, Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import type { CreatedEndpoint, DeliveryView, EndpointView } from '@/lib/api/alerts/alert-answers';
import { ALERT_FORMATS, ALERT_WORDS, type AlertFormat, PAGERDUTY_URL } from '@/lib/api/alerts/alerts';
import { api, at } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { countOf } from '@/lib/client/format';
import { post } from '@/lib/client/request';
import { useApi } from '@/lib/client/use-api';

const FORMAT_WORDS: Record<AlertFormat, { name: string; hint: string }> = {
  webhook: { name: 'Webhook', hint: 'It gets every alert and checkpoint, signed as Standard Webhooks.' },
  slack: { name: 'Slack', hint: 'The incoming webhook of the channel.' },
  pagerduty: { name: 'PagerDuty', hint: 'In the EU service region, use events.eu.pagerduty.com.' },
};

function AddEndpoint({ onClose }: { onClose: () => void }): ReactNode {
  const [format, setFormat] = useState<AlertFormat>('webhook');
  const [projects, setProjects] = useState<string[] | null>(null);
  const showSecret = ({ secret = '' }: CreatedEndpoint): ReactNode => (
    <ShownOnce what="secret" secret={secret} onClose={onClose}>
      The receiver checks each alert’s signature with it.
    </ShownOnce>
  );
  return (
    <FormDialog
      title="Add an endpoint"
      path={at(api.alerts.endpoints)}
      fixed={{ format, projects: projects ?? undefined }}
      submit="Add endpoint"
      onClose={onClose}
      receipt={format === 'webhook' ? showSecret : undefined}
    >
      {(field) => (
        <>
          <Segmented
            label="Kind"
            value={format}
            options={ALERT_FORMATS.map((value) => ({ value, label: FORMAT_WORDS[value].name }))}
            onChange={setFormat}
          />
          <TextField label="Name" autoComplete="off" required {...field('name')} />
          <TextField
            key={format}
            label="URL"
            hint={FORMAT_WORDS[format].hint}
            defaultValue={format === 'pagerduty' ? PAGERDUTY_URL : undefined}
            code
            required
            {...field('url')}
          />
          {format === 'pagerduty' && (
            <TextField
              label="Integration key"
              hint="Of an Events API v2 integration."
              code
              required
              {...field('routingKey')}
            />
          )}
          <ProjectLimit value={projects} error={field('projects').error} onChange={setProjects} />
        </>
      )}
    </FormDialog>
  );
}

function EndpointRow({ endpoint, onRemove }: { endpoint: EndpointView; onRemove: () => void }): ReactNode {
  const { id, name, format, host, waiting } = endpoint;
  const test = useMutation({
    mutationFn: () => post(at(api.alerts.endpoints[':id'].test, { id })),
  });
  const { data, error } = test;
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 py-2.5 pr-3 pl-4">
      <div className="min-w-0 flex-1 basis-72 wrap-anywhere">
        <p className="flex flex-wrap items-center gap-x-2 font-medium">
          <bdi>{name}</bdi>
          <ProjectTag of={endpoint.projects} />
          {waiting > 0 && <Badge tone="accent">{waiting} waiting</Badge>}
        </p>
        <p className="text-sm text-muted">
          {FORMAT_WORDS[format].name} · {host}
        </p>
        <p role="status" className={data?.delivered ? 'text-sm text-good' : 'text-sm text-danger'}>
          {data ? `Test ${data.delivered ? 'delivered' : 'failed'}: ${data.result}` : error?.message}
        </p>
      </div>
      <Button size="sm" aria-label={`Send a test to ${name}`} busy={test.isPending} onClick={() => test.mutate()}>
        Send a test
      </Button>
      <Button size="sm" aria-label={`Remove ${name}`} onClick={onRemove}>
        Remove
      </Button>
    </li>
  );
}

const STATUS_LOOKS = {
  delivered: { tone: 'good', icon: Check, children: 'Delivered' },
  pending: { tone: 'accent', icon: RotateCw, children: 'Waiting' },
  failed: { tone: 'danger', icon: X, children: 'Failed' },
} as const;

function DeliveryRow({
  kind,
  runId,
  runName,
  seq,
  endpoint,
  at,
  status,
  tries,
  nextAt,
  result,
}: DeliveryView): ReactNode {
  return (
    <li className="flex items-center justify-between gap-3 px-4 py-2.5">
      <div className="min-w-0 wrap-anywhere">
        <p className="font-medium">
          {ALERT_WORDS[kind]}
          {runId && ': '}
          {runId && (
            <Link href={paths.resolve(runId, seq ?? 0)} className="underline underline-offset-2">
              {runName}
            </Link>
          )}
        </p>
        <p className="text-sm text-muted">
          <bdi>{endpoint}</bdi> · <RelativeTime at={at} />
          {result && ` · ${result}`}
          {tries > 1 && ` · ${countOf(tries, 'try', 'tries')}`}
          {status === 'pending' && result && (
            <>
              {' '}
              · next try <RelativeTime at={nextAt} />
            </>
          )}
        </p>
      </div>
      <Badge {...STATUS_LOOKS[status]} />
    </li>
  );
}

export function Alerts(): ReactNode {
  const query = useApi(at(api.alerts), { refetchInterval: 2000 });
  const { dialog, show, close } = useDialogSlot();
  const remove = ({ id, name, waiting }: EndpointView): void =>
    show(
      <FormDialog
        title={`Remove ${name}?`}
        path={at(api.alerts.endpoints[':id'], { id })}
        method="DELETE"
        submit="Remove endpoint"
        danger
        onClose={close}
      >
        <p>It gets no more alerts{waiting > 0 && `, not even the ${waiting} still waiting`}.</p>
      </FormDialog>,
    );

  return (
    <Section
      lead="Who is told when a run needs a person, and when it no longer does."
      action={
        <Button variant="primary" onClick={() => show(<AddEndpoint onClose={close} />)}>
          <Plus />
          New endpoint
        </Button>
      }
    >
      <Loaded query={query} label="alerts">
        {({ endpoints, deliveries }) =>
          endpoints.length === 0 ? (
            <Empty card icon={BellRing} title="Nobody is alerted yet">
              Add Slack, PagerDuty or a webhook, so that a parked write does not wait for someone to open the inbox.
            </Empty>
          ) : (
            <>
              <Rows label="Endpoints">
                {endpoints.map((endpoint) => (
                  <EndpointRow key={endpoint.id} endpoint={endpoint} onRemove={() => remove(endpoint)} />
                ))}
              </Rows>
              <h2 className="mt-2 font-semibold">Latest deliveries</h2>
              {deliveries.length === 0 ? (
                <p className="text-muted">No alert has been sent yet. Tests are not listed here.</p>
              ) : (
                <Rows label="Deliveries">
                  {deliveries.map((delivery) => (
                    <DeliveryRow key={delivery.id} {...delivery} />
                  ))}
                </Rows>
              )}
            </>
          )
        }
      </Loaded>
      {dialog}
    </Section>
  );
}
