import type { ReactNode } from 'react';
import { RelativeTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { NOTE_WORDS } from '@/lib/domain/cases/casework';
import { ReasonDialog } from './reason-dialog';
import { Section } from './section';

export function Notes({ view, acts }: { view: CaseView; acts: boolean }): ReactNode {
  const notes = view.notes.filter(({ kind }) => kind !== 'correction');
  if (notes.length === 0 && !acts) return null;
  return (
    <Section title="Notes">
      {notes.map(({ id, by, at, kind, text }) => (
        <div key={id} className="border-l-2 pl-3 text-sm">
          <p className="text-muted wrap-anywhere">
            {by.name} {NOTE_WORDS[kind]}, <RelativeTime at={at} />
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
            unbound
            body={(text, requestId) => ({ requestId, text })}
          />
          {view.receipt && (
            <ReasonDialog
              view={view}
              verb="notes"
              title="Add a correction"
              label="What really happened?"
              submit="Save correction"
              body={(text, requestId, seen) => ({ requestId, seen, kind: 'correction' as const, text })}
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
