/** The first screen of a case: why the run stopped, whether anything is running it, who has it, and where to check. */
import { CirclePause, ExternalLink, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { WriteLinks } from '@/components/runs/write-line';
import { buttonClasses } from '@/components/ui/button';
import { CopyButton } from '@/components/ui/copy-button';
import { Notice } from '@/components/ui/notice';
import { ExactTime } from '@/components/ui/time';
import type { CaseView, WriteFacts } from '@/lib/api/cases/case-answers';
import { CAUSES } from '@/lib/domain/driving/causes';
import { HOLD_WORDS } from '@/lib/domain/writes/hold';
import { Owner } from './owner';

function ProviderCheck({ write }: { write: WriteFacts }): ReactNode {
  const actions = (
    <div className="flex gap-2 max-sm:w-full max-sm:*:flex-1">
      {write.link && (
        <a href={write.link} target="_blank" rel="noreferrer" className={buttonClasses({ size: 'sm' })}>
          <ExternalLink />
          Open the record
        </a>
      )}
      {write.key && (
        <CopyButton text={write.key} label="Copy key">
          Copy key
        </CopyButton>
      )}
    </div>
  );
  return (
    <Notice tone="accent" title="Do not send it again" action={actions}>
      It may have gone through. Check with {write.provider ?? 'the provider'} first.
    </Notice>
  );
}

export function Situation({ view, acts }: { view: CaseView; acts: boolean }): ReactNode {
  const stopped = view.stalled || view.cause === 'set_aside';
  if (!view.open && !stopped && view.reviews.length === 0) return null;
  const running = view.cause === 'driven';
  const { waiting, released } = view.hold ?? {};
  const title = running ? 'Still running.' : waiting || released ? 'It has not been sent.' : 'Nothing is running it.';
  const why = view.hold?.waiting ? HOLD_WORDS[view.hold.reason] : CAUSES[view.cause].words;
  const isAnswered = ['found', 'not_found'].includes(view.lookup?.answer?.finding ?? '');
  const Icon = running ? LoaderCircle : CirclePause;
  return (
    <>
      <div className="card divide-y">
        {(view.open || stopped) && (
          <p className="flex gap-2.5 px-3.5 py-2.5 text-sm">
            <Icon className={`mt-0.5 size-4 shrink-0 ${running ? 'text-info' : 'text-muted'}`} />
            <span>
              <strong className="font-semibold">{title}</strong>{' '}
              {running ? 'The agent is alive, and will record the result itself if it can.' : why}
              {view.open && view.answerBy !== undefined && (
                <>
                  {' '}
                  The time for an answer ends at <ExactTime at={view.answerBy} />.
                </>
              )}
            </span>
          </p>
        )}
        {view.open && view.description?.retryOf !== undefined && (
          <div className="px-3.5 py-2.5 text-sm">
            <WriteLinks write={view.description} />
          </div>
        )}
        <Owner view={view} acts={acts} />
      </div>
      {view.open && view.write?.outcome === 'unknown' && !running && !isAnswered && (
        <ProviderCheck write={view.write} />
      )}
    </>
  );
}
