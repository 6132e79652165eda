import { PencilLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import type { Note } from '@/lib/api/cases/signatures';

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
