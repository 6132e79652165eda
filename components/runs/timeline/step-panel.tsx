import { ArrowRight, ChevronRight, Waypoints } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { LongText } from '@/components/payload/long-text';
import { PayloadView } from '@/components/payload/payload-view';
import { VisibleText } from '@/components/payload/visible-text';
import { ForkButton } from '@/components/runs/actions/fork-button';
import { Corrections } from '@/components/runs/corrections';
import { isWrite, StepFlags, type StepProps } from '@/components/runs/step-summary';
import { Button, ButtonLink } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { CopyableFact, Fact, Facts } from '@/components/ui/facts';
import { Notice } from '@/components/ui/notice';
import { ExactTime } from '@/components/ui/time';
import { paths } from '@/lib/api/paths';
import type { RunDetail } from '@/lib/api/runs/runs';
import type { StepDetail } from '@/lib/api/runs/timeline';
import { useMay } from '@/lib/client/access/me';
import { formatCount, formatDuration } from '@/lib/client/format';
import { isPending } from '@/lib/domain/runs/step-outcome';
import { Lanes } from './lanes';
import { StepNotes } from './step-notes';

export function TokensFact({ tokens }: { tokens: RunDetail['tokens'] | undefined }): ReactNode {
  if (!tokens || tokens.input + tokens.output === 0) return null;
  return (
    <Fact label="Tokens">
      {formatCount(tokens.input)} in, {formatCount(tokens.output)} out
    </Fact>
  );
}

function RawEvents({ events }: Pick<StepDetail, 'events'>): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        variant="ghost"
        size="sm"
        className="-ml-2.5 self-start"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <ChevronRight className={open ? 'rotate-90' : undefined} />
        Raw {events.length === 1 ? 'event' : 'events'}
      </Button>
      {open &&
        events.map(({ seq, kind, hash, envelope }) => (
          <div key={seq} className="flex flex-col gap-2">
            <PayloadView label={`${seq} · ${kind}`} payload={envelope} asText />
            <Facts>
              <CopyableFact label="Chain hash" text={hash} />
            </Facts>
          </div>
        ))}
    </>
  );
}

function WriteLink({ step, run }: StepProps): ReactNode {
  const mayResolve = useMay('resolve');
  const waiting = isPending(step.outcome) && run.state === 'parked' && mayResolve;
  return (
    <ButtonLink
      href={paths.resolve(run.id, step.seq)}
      variant={waiting ? 'accent' : 'secondary'}
      size="sm"
      className="self-start"
    >
      {waiting ? 'Resolve this write' : 'Open this write'}
      <ArrowRight />
    </ButtonLink>
  );
}

export function StepPanel({ run, detail }: { run: RunDetail; detail: StepDetail }): ReactNode {
  const { step, passages, payloads, tool, idempotencyKey, requestHash } = detail;
  const mayResolve = useMay('resolve');
  const forkable = run.program && !run.parent && step.seq > 0 && run.state !== 'in_flight' && mayResolve;
  return (
    <>
      {(step.call !== 'model' || step.outcome === 'open') && (
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <p className="min-w-0 text-lg font-semibold wrap-anywhere">
            <VisibleText text={step.title} />
          </p>
          <StepFlags step={step} run={run} />
        </div>
      )}
      <Corrections notes={detail.corrections} />
      <StepNotes step={step} run={run} actor={detail.actor} />
      {isWrite(step) && <WriteLink step={step} run={run} />}
      {step.lane && (
        <ButtonLink href={paths.run(step.lane.id)} size="sm" className="self-start">
          Open this branch
          <ArrowRight />
        </ButtonLink>
      )}
      {step.outcome === 'failed' && (
        <Notice tone="danger" title={step.call ? 'The call failed' : 'It failed'}>
          <LongText text={detail.failure ?? ''} />
        </Notice>
      )}
      {passages.map(({ label, text, code }) => (
        <div key={`${step.seq} ${label}`}>
          <h3 className="caption">{label}</h3>
          <p
            className={classes(
              'whitespace-pre-wrap wrap-anywhere',
              code && 'mt-1 rounded-md bg-sunken p-3 font-mono text-xs',
            )}
          >
            <LongText text={text} />
          </p>
        </div>
      ))}
      {run.program && step.kind.startsWith('Map') && <Lanes id={run.id} seq={step.seq} />}
      {payloads.map(({ label, payload }) => (
        <PayloadView key={`${step.seq} ${label}`} label={label} payload={payload} />
      ))}
      {detail.promptMissing && (
        <p className="text-sm text-muted">The prompt was not recorded: the agent had prompt recording off.</p>
      )}
      <Facts>
        {tool && (
          <Fact label="Tool">
            <code className="text-xs">
              <VisibleText text={tool} />
            </code>
          </Fact>
        )}
        <Fact label="Started">
          <ExactTime at={step.at} />
        </Fact>
        {step.durationMs !== undefined && <Fact label="Took">{formatDuration(step.durationMs)}</Fact>}
        <TokensFact tokens={step.tokens} />
        {step.attempt !== undefined && <Fact label="Recorded in">Attempt {step.attempt}</Fact>}
        {idempotencyKey && <CopyableFact label="Idempotency key" text={idempotencyKey} />}
        {requestHash && <CopyableFact label="Request hash" text={requestHash} />}
      </Facts>
      {(step.call || step.kind === 'NodeEntered') && (
        <ButtonLink href={paths.graph(run.id, { seq: step.seq })} size="sm" className="self-start">
          <Waypoints />
          Show in the graph
        </ButtonLink>
      )}
      {forkable && <ForkButton key={step.seq} id={run.id} seq={step.seq} />}
      <RawEvents events={detail.events} />
    </>
  );
}
