'use client';
/** One position of a run for the person who must decide about it: the form while it is open, and then its receipt. */

import { type ReactNode, useState } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { LongText } from '@/components/payload/long-text';
import { PayloadView } from '@/components/payload/payload-view';
import { VisibleText } from '@/components/payload/visible-text';
import { ProviderAnswer } from '@/components/providers/provider-answer';
import { AbandonButton } from '@/components/runs/actions/abandon';
import { Corrections } from '@/components/runs/corrections';
import { PendingBranches } from '@/components/runs/pending-branches';
import { StandingNotices } from '@/components/runs/standing-notices';
import { StatementEvidence } from '@/components/statements/statement-evidence';
import { classes } from '@/components/ui/classes';
import { Actions } from '@/components/ui/dialog';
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
import { Abandoned, isUnsent, Overtaken } from './case-notices';
import { DecisionForm } from './decision-form';
import { Evidence } from './evidence';
import type { FormDraft } from './form-draft';
import { HeldWrite } from './held-write';
import { HoldForm } from './hold-form';
import { NextCase } from './next-case';
import { Notes } from './notes';
import { Receipt } from './receipt';
import { RelatedWrites } from './related-writes';
import { Reviews } from './reviews';
import { SetAside } from './set-aside';
import { SightOf } from './sight';
import { Situation } from './situation';

const LOOKUP_POLL_MS = 1000;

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
  const unsent = isUnsent(view);
  const [wasOpen] = useState(view.open);
  const isLong =
    view.toApprove.length === 0 &&
    view.question !== undefined &&
    (view.question.length > 120 || view.question.includes('\n'));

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
          <Abandoned view={view} />
          {view.kind === 'step' && view.description && (
            <RelatedWrites title="This event is the result of" writes={[view.description]} />
          )}
          {isLong && (
            <section aria-label="Question" dir="auto" className="card p-4 whitespace-pre-wrap wrap-anywhere">
              <LongText text={view.question ?? ''} first={20_000} />
            </section>
          )}
          {view.toApprove.map(({ tool, input }, at) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes, and two calls may be equal
            <PayloadView key={at} label={view.toApprove.length > 1 ? `${at + 1}: ${tool}` : tool} payload={input} />
          ))}
          <Situation view={view} acts={acts} />
          <SetAside view={view} acts={acts} />
          {view.lookup && <ProviderAnswer view={view} lookup={view.lookup} acts={acts} />}
          <StatementEvidence rows={view.statementRows} />
          <Reviews view={view} acts={acts} />
          {hold && <HeldWrite view={view} hold={hold} />}
          <RelatedWrites
            title={`Other writes with the same ${view.write?.subject ?? 'subject'}`}
            writes={view.sameSubject.filter(
              ({ runId, seq }) => runId !== hold?.resembles?.runId || seq !== hold.resembles.seq,
            )}
          />
          <Overtaken view={view} draft={draft} />
          {view.receipt && (
            <Receipt view={view} receipt={view.receipt} isNews={wasOpen && Object.keys(draft).length === 0} />
          )}
          {view.proposal && (
            <Approval
              view={view}
              proposal={view.proposal}
              acts={acts && view.open}
              onApproved={() => setDraft(undefined)}
            />
          )}
          {view.open &&
            !view.proposal &&
            acts &&
            (hold && unsent ? (
              <HoldForm key={`${hold.released}`} view={view} hold={hold} draft={draft} onDraft={setDraft} />
            ) : (
              <DecisionForm view={view} draft={draft} onDraft={setDraft} />
            ))}
          {view.open && acts && (view.proposal?.by.person === me.person || hold?.released) && (
            <Actions>
              <NextCase after={view} />
            </Actions>
          )}
          {view.open && !acts && <Notice>Only an operator or an admin can settle this.</Notice>}
          {view.root && <PendingBranches root={view.root} except={view.runId} />}
        </div>
        <aside className="flex min-w-0 flex-col gap-6">
          <Evidence view={view} />
          <Notes view={view} acts={acts} />
          {acts && (
            <div className={classes('flex items-center justify-between gap-4', view.open && 'border-t pt-4')}>
              {view.open && <p className="text-sm text-muted">If the run should not go on at all:</p>}
              <AbandonButton
                id={view.runId}
                name={view.runName}
                offered={view.open || view.cause === 'set_aside'}
                headHash={view.headHash}
                waitsAt={view.seq}
                driverAlive={view.driverAlive}
                openWrite={view.write && view.open && !unsent ? view.summary : undefined}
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
  // A provider's answer is no commit, so the live feed does not tell of it.
  const query = useApi(path, {
    refetchInterval: ({ state }) => state.data?.lookup?.nextAt !== undefined && LOOKUP_POLL_MS,
  });
  useLive(path, id);
  return (
    <Page>
      <Loaded query={query} label="this step">
        {(view) => (
          <SightOf key={`${id}/${seq}`} view={view}>
            <Case view={view} />
          </SightOf>
        )}
      </Loaded>
    </Page>
  );
}
