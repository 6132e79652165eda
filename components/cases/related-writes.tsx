import type { ReactNode } from 'react';
import { WriteInFull } from '@/components/runs/write-line';
import { Notice } from '@/components/ui/notice';
import type { WriteDescription } from '@/lib/api/cases/write-description';

export function RelatedWrites({ title, writes }: { title: string; writes: WriteDescription[] }): ReactNode {
  if (writes.length === 0) return null;
  return (
    <Notice tone="accent" title={title}>
      <ul>
        {writes.map((write) => (
          <li key={`${write.runId}/${write.seq}`} className="mt-1">
            <WriteInFull write={write} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}

export function ProviderIdWarning({ writes }: { writes: WriteDescription[] }): ReactNode {
  return <RelatedWrites title="The provider’s id is already on another write" writes={writes} />;
}
