/** What people have said about a case. A correction is a note too: the log itself is never edited. */
import { PencilLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import type { CaseView, Note } from '@/lib/api/cases/cases';
import type { NoteKind } from '@/lib/domain/cases/casework';
import { ReasonDialog } from './reason-dialog';
import { Section, Written } from './section';

const DID: Record<NoteKind, string> = {
  note: 'noted',
  something_else: 'found that something else happened',
  cannot_tell: 'could not tell',
  correction: 'corrected the record',
  rejection: 'turned down the request',
  reviewed: 'reviewed it',
};

export function Corrections({ notes }: { notes: Note[] }): ReactNode {
  return notes
    .filter(({ kind }) => kind === 'correction')
    .map(({ id, by, at, text }) => (
      <Notice
        key={id}
        tone="accent"
        icon={PencilLine}
        title={
          <>
            Corrected by {by.name}, <RelativeTime at={at} />
          </>
        }
      >
        <Written>{text}</Written>
      </Notice>
    ));
}

export function Notes({ view, acts }: { view: CaseView; acts: boolean }): ReactNode {
  const notes = view.notes.filter(({ kind }) => kind !== 'correction');
  if (notes.length === 0 && !acts) return null;
  return (
    <Section title="Notes">
      {notes.map(({ id, by, at, kind, text }) => (
        <div key={id} className="border-l-2 pl-3 text-sm">
          <p className="text-muted wrap-anywhere">
            {by.name} {DID[kind]}, <RelativeTime at={at} />
          </p>
          <Written>{text}</Written>
        </div>
      ))}
      {acts && (
        <div className="flex flex-wrap gap-2">
          <ReasonDialog
            view={view}
            verb="notes"
            title="Add a note"
            label="Note"
            submit="Save note"
            body={(text) => ({ text })}
          />
          {view.receipt && (
            <ReasonDialog
              view={view}
              verb="notes"
              title="Add a correction"
              label="What really happened?"
              submit="Save correction"
              body={(text) => ({ kind: 'correction', text })}
            >
              <p className="text-muted">
                It is shown wherever this step is. The log is not changed, so the agent still acts on what was recorded.
              </p>
            </ReasonDialog>
          )}
        </div>
      )}
    </Section>
  );
}
