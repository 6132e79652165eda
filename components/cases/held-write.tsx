/** A held write beside the write that it resembles, field by field, and who has let it be sent. */
import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { PayloadView } from '@/components/payload/payload-view';
import { VisibleText } from '@/components/payload/visible-text';
import { WriteNotes } from '@/components/runs/write-line';
import { Badge } from '@/components/ui/badge';
import { classes } from '@/components/ui/classes';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import type { CaseView, Decision, HoldFacts } from '@/lib/api/cases/case-answers';
import { paths } from '@/lib/api/paths';

type Resembled = NonNullable<HoldFacts['resembles']>;

const EARLIER_STANDING: Partial<Record<Resembled['outcome'], string>> = {
  done: 'Went through',
  unknown: 'May have gone through',
  released: 'About to be sent',
  superseded: 'Tried again since',
  declined: 'Recorded as not made',
  refused: 'Not sent',
  same: 'Not sent',
};

function Comparison({ view, earlier }: { view: CaseView; earlier: Resembled }): ReactNode {
  const cell = 'px-3 py-2 align-top wrap-anywhere';
  return (
    <section aria-label="Side by side" className="card overflow-hidden">
      <table className="w-full table-fixed text-left text-sm">
        <thead>
          <tr className="divide-x">
            <th scope="col" className={classes(cell, 'font-normal')}>
              <p className="caption">This write</p>
              <p className="my-1 font-semibold">
                <VisibleText text={view.summary} />
              </p>
              <Badge>Not sent</Badge>
              <p className="mt-1 text-muted">
                {view.runName}, <RelativeTime at={view.since} />
              </p>
            </th>
            <th scope="col" className={classes(cell, 'font-normal')}>
              <p className="caption">It resembles</p>
              <p className="my-1 font-semibold">
                <Link href={paths.resolve(earlier.runId, earlier.seq)} className="link">
                  <VisibleText text={earlier.summary} />
                </Link>
              </p>
              <Badge tone={earlier.outcome === 'done' ? 'good' : 'accent'}>{EARLIER_STANDING[earlier.outcome]}</Badge>{' '}
              {earlier.corrected && <Badge tone="accent">Corrected</Badge>}
              <p className="mt-1 text-muted">
                {earlier.runName}, <RelativeTime at={earlier.at} />
              </p>
              <WriteNotes write={earlier} />
            </th>
          </tr>
        </thead>
        <tbody>
          {earlier.fields.map(({ name, held, other, differs, identifies }) => (
            <tr key={name} className={classes('divide-x border-t', identifies && 'bg-accent-soft')}>
              {[held, other].map((value, side) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: the two sides never move
                <td key={side} className={cell}>
                  <p className="text-xs text-muted">
                    <VisibleText text={name} />
                    {side === 0 && (differs || identifies) && (
                      <span className={classes('font-medium', identifies && 'text-accent')}>
                        {differs ? ' · differs' : ' · same'}
                      </span>
                    )}
                  </p>
                  {value === undefined ? <span className="text-muted">Not given</span> : <VisibleText text={value} />}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {earlier.erased && (
        <p className="border-t px-3 py-2 text-sm text-muted">
          The earlier write has been erased, so its fields cannot be shown. What is left of it matches this one.
        </p>
      )}
      {earlier.output && (
        <details className="border-t px-3 py-2 text-sm">
          <summary className="cursor-pointer text-muted">The earlier write’s result</summary>
          <div className="mt-2">
            <PayloadView label="Result" payload={earlier.output} />
          </div>
        </details>
      )}
    </section>
  );
}

function Release({
  release: { by, approver, at, evidence },
  waiting,
}: {
  release: Decision;
  waiting: boolean;
}): ReactNode {
  return (
    <div role="status">
      <Notice
        tone={waiting ? 'info' : 'neutral'}
        icon={Send}
        title={waiting ? 'Recorded, waiting for the agent to send it' : 'It was held, and then let through'}
      >
        <p>
          {by.name} let it be sent{approver && `, and ${approver.name} approved`}, <RelativeTime at={at} />.
        </p>
        {evidence && <Written>{evidence}</Written>}
      </Notice>
    </div>
  );
}

export function HeldWrite({ view, hold }: { view: CaseView; hold: HoldFacts }): ReactNode {
  const unsent = hold.waiting || hold.released || view.write?.outcome === 'same' || view.write?.outcome === 'refused';
  return (
    <>
      {hold.release && <Release release={hold.release} waiting={hold.released} />}
      {hold.resembles && unsent && <Comparison view={view} earlier={hold.resembles} />}
    </>
  );
}
