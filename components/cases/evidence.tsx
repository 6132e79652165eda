/** What is known beside the log. An agent's own report is shown as a claim, and never fills in the form. */
import type { ReactNode } from 'react';
import { PayloadView } from '@/components/payload/payload-view';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import { CopyableFact, Fact, Facts } from '@/components/ui/facts';
import { ExactTime, RelativeTime } from '@/components/ui/time';
import type { CaseView } from '@/lib/api/cases/case-answers';
import type { ReportKind } from '@/lib/domain/cases/casework';
import { RestsOn } from './rests-on';
import { Section } from './section';

const REPORTS: Record<ReportKind, string> = {
  claimed: 'says that the write returned this',
  refused: 'reported this, and Drydock did not record it',
  error: 'met this error, which does not show whether the write happened',
  late: 'reported this after the write was closed',
};

export function Evidence({ view: { write, hold, reports, since, open, runId, seq } }: { view: CaseView }): ReactNode {
  if (!write) return null;
  return (
    <>
      {reports.length > 0 && (
        <Section title="What the agent claims">
          {reports.map(({ at, kind, sender, output, error }) => (
            <div key={at} className="flex flex-col gap-2">
              <p className="text-sm text-muted wrap-anywhere">
                <Badge tone="accent" className="mr-1.5">
                  Unverified
                </Badge>
                The agent {REPORTS[kind]}, <RelativeTime at={at} /> (token: {sender}).
              </p>
              {error === undefined ? (
                <PayloadView label="Claimed output" payload={output} />
              ) : (
                <p className="card px-3 py-2 font-mono text-xs whitespace-pre-wrap wrap-anywhere">
                  <VisibleText text={error} />
                </p>
              )}
            </div>
          ))}
        </Section>
      )}
      <Section title="What the agent asked for">
        <PayloadView label={write.tool} payload={write.input} />
        <Facts>
          <Fact label={hold || write.copyOf !== undefined ? 'Asked' : 'Sent'}>
            <ExactTime at={since} />
          </Fact>
          {write.key && <CopyableFact label="Key" text={write.key} />}
          {write.uuid && <CopyableFact label="Key as a UUID" text={write.uuid} />}
          {write.link && !open && (
            <Fact label="Provider">
              <a href={write.link} target="_blank" rel="noreferrer" className="link">
                Open the record
              </a>
            </Fact>
          )}
        </Facts>
      </Section>
      <RestsOn runId={runId} seq={seq} />
    </>
  );
}
