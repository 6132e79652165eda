'use client';
/** One position of a run for the person who must decide about it: the form while it is open, and then its receipt. */

import type { ReactNode } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { LongText } from '@/components/payload/long-text';
import { VisibleText } from '@/components/payload/visible-text';
import { AbandonButton } from '@/components/runs/actions/abandon';
import { Corrections } from '@/components/runs/corrections';
import { PendingBranches } from '@/components/runs/pending-branches';
import { StandingNotices } from '@/components/runs/standing-notices';
import { Notice } from '@/components/ui/notice';
import { Page, PageHeader } from '@/components/ui/page';
import { Loaded } from '@/components/ui/states';
import { Age, RelativeTime } from '@/components/ui/time';
import { casePaths } from '@/lib/api/addresses';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { paths } from '@/lib/api/paths';
import { useMay, useMe } from '@/lib/client/access/me';
import { useApi } from '@/lib/client/use-api';
import { useDraft } from '@/lib/client/use-draft';
import { useLive } from '@/lib/client/use-live';
import { Approval } from './approval';
import { DecisionForm } from './decision-form';
import { Evidence } from './evidence';
import type { FormDraft } from './form-draft';
import { HeldWrite } from './held-write';
import { HoldForm } from './hold-form';
import { Notes } from './notes';
import { Receipt } from './receipt';
import { RelatedWrites } from './related-writes';
import { Reviews } from './reviews';
import { Situation } from './situation';

function Standing({ view }: { view: CaseView }): ReactNode {
  if (!view.open) {
    return (
      <>
        Step {view.seq}, <RelativeTime at={view.since} />
      </>
    );
  }
  if (view.hold?.released) return 'Not sent yet';
  const sent = view.driverAlive ? 'Running' : 'Unconfirmed';
  const words = view.kind !== 'write' ? 'Waiting' : view.hold?.waiting ? 'Held' : sent;
  return (
    <span className={view.cause === 'driven' ? undefined : 'font-medium text-accent'}>
      {words} for <Age at={view.since} />
    </span>
  );
}

function Case({ view }: { view: CaseView }): ReactNode {
  const me = useMe();
  const acts = useMay('resolve');
  const [draft, setDraft] = useDraft<FormDraft>(`draft:${me.person}:${view.runId}:${view.seq}`);
  const { hold } = view;
  const unsent = hold?.waiting || hold?.released || view.write?.outcome === 'refused';
  const decided = view.receipt ? view.receipt.decision : hold?.release;
  const drafted = draft.finding
    ? view.receipt
    : draft.holdVerdict && (view.receipt || (hold?.release && draft.holdVerdict !== 'refuse'));
  const isLong = view.question !== undefined && (view.question.length > 120 || view.question.includes('\n'));
  const overtaken = drafted && decided?.by.person !== me.person;

  return (
    <>
      <PageHeader
        title={<VisibleText text={isLong ? 'A question from the run' : view.summary} />}
        badge={<ProjectTag of={view.project} />}
        back={{ href: paths.run(view.runId, { seq: view.seq }), label: view.runName }}
      >
        <Standing view={view} />
      </PageHeader>
      <div className="grid items-start gap-x-10 gap-y-7 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <div className="flex min-w-0 flex-col gap-4">
          <StandingNotices id={view.runId} brief />
          <Corrections notes={view.notes} />
          {overtaken && (
            <Notice tone="accent" title="This was settled while you were working on it">
              Your draft was not recorded.
            </Notice>
          )}
          {view.abandoned && (
            <Notice
              title={
                !view.write
                  ? 'The run has ended'
                  : unsent
                    ? 'Abandoned before this write was sent'
                    : 'Abandoned, with this write’s outcome unknown'
              }
            >
              Nothing more can be recorded in its log.
            </Notice>
          )}
          {isLong && (
            <section aria-label="Question" dir="auto" className="card p-4 whitespace-pre-wrap wrap-anywhere">
              <LongText text={view.question ?? ''} first={20_000} />
            </section>
          )}
          <Situation view={view} acts={acts} />
          <Reviews view={view} acts={acts} />
          {hold && <HeldWrite view={view} hold={hold} />}
          <RelatedWrites
            title={`Other writes with the same ${view.write?.subject}`}
            writes={view.sameSubject.filter(
              ({ runId, seq }) => runId !== hold?.resembles?.runId || seq !== hold.resembles.seq,
            )}
          />
          {view.receipt && <Receipt view={view} receipt={view.receipt} />}
          {view.proposal && <Approval view={view} proposal={view.proposal} acts={acts} />}
          {view.open &&
            !view.proposal &&
            acts &&
            (hold && unsent ? (
              <HoldForm key={`${hold.released}`} view={view} hold={hold} draft={draft} onDraft={setDraft} />
            ) : (
              <DecisionForm view={view} draft={draft} onDraft={setDraft} />
            ))}
          {view.open && !acts && <Notice>Only an operator or an admin can settle this.</Notice>}
          {view.root && <PendingBranches root={view.root} except={view.runId} />}
        </div>
        <aside className="flex min-w-0 flex-col gap-6">
          <Evidence view={view} />
          <Notes view={view} acts={acts} />
          {view.open && acts && (
            <div className="flex items-center justify-between gap-4 border-t pt-4">
              <p className="text-sm text-muted">If the run should not go on at all:</p>
              <AbandonButton
                id={view.runId}
                headHash={view.headHash}
                driverAlive={view.driverAlive}
                openWrite={view.write && !unsent ? view.summary : undefined}
              />
            </div>
          )}
        </aside>
      </div>
    </>
  );
}

export function CasePage({ id, seq }: { id: string; seq: number }): ReactNode {
  const path = casePaths.view(id, seq);
  const query = useApi(path);
  useLive(path, id);
  return (
    <Page>
      <Loaded query={query} label="this step">
        {(view) => <Case view={view} />}
      </Loaded>
    </Page>
  );
}
