/** In plain words, whatever is out of the ordinary about a step. */
import { Copy, Repeat2, RotateCw, UserCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { isWrite, type StepProps } from '@/components/runs/step-summary';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import { paths } from '@/lib/api/paths';
import type { StepDetail } from '@/lib/api/runs/timeline';

export function StepNotes({ step, run, actor }: StepProps & Pick<StepDetail, 'actor'>): ReactNode {
  const linkTo = (seq: number, runId = run.id): ReactNode => (
    <Link href={paths.run(runId, { seq })} scroll={false} className="link font-medium">
      step {seq}
      {runId !== run.id && ' of another run'}
    </Link>
  );
  return (
    <>
      {step.copyOf !== undefined && step.by !== 'operator' && (
        <Notice icon={Copy} title="Copied, not run again">
          The agent was given the result of {linkTo(step.copyOf, step.copyRun)}.
        </Notice>
      )}
      {step.repeats !== undefined && (
        <Notice tone="accent" icon={Repeat2} title="Repeated write">
          It is the same write as {linkTo(step.repeats, step.repeatsRun)}, under a new key. Check that it was meant to
          happen twice.
        </Notice>
      )}
      {step.retryOf !== undefined && (
        <Notice icon={RotateCw} title="Tried again">
          It uses the key of {linkTo(step.retryOf)}, so that the provider can tell it is the same write.
        </Notice>
      )}
      {step.write?.retriedAt !== undefined && (
        <Notice icon={RotateCw} title="A later try stands for it">
          It was made again at {linkTo(step.write.retriedAt)}, under the same key.
        </Notice>
      )}
      {step.by === 'provider' && (
        <Notice title="Settled by the provider’s lookup">
          This result is the provider’s own record. The agent never reported one, and no person confirmed it.
        </Notice>
      )}
      {step.by === 'operator' && (
        <Notice
          icon={UserCheck}
          title={`${step.call ? 'Resolved' : 'Recorded'} by ${actor ? `${actor.name} (${actor.role})` : 'an operator'}`}
        >
          {step.call && 'This result is a person’s word, not the agent’s report. '}
          {actor && (
            <>
              Recorded <RelativeTime at={actor.at} />.
            </>
          )}
        </Notice>
      )}
      {step.outcome === 'held' && (
        <Notice title="Held before sending">It has had no go-ahead, so it has not been sent.</Notice>
      )}
      {step.outcome === 'unknown' && (
        <Notice title="It may have happened">
          The agent met an error, which does not show that the provider did nothing.
        </Notice>
      )}
      {step.by === 'server' && step.outcome !== 'unsent' && (
        <Notice title="Closed by Drydock">
          The call never returned, and was closed so that the conversation could go on.
        </Notice>
      )}
      {step.outcome === 'open' && run.state !== 'in_flight' && isWrite(step) && (
        <Notice title="No result was recorded">The write may or may not have reached its provider.</Notice>
      )}
    </>
  );
}
