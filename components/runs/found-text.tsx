import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import type { Excerpt } from '@/lib/domain/search/search-text';

/** What a search matched, marked among the words around it. */
export function FoundText({ excerpt: { before, match, after }, seq }: { excerpt: Excerpt; seq?: number }): ReactNode {
  return (
    <>
      <VisibleText text={before} />
      <mark className="rounded-sm bg-info-soft px-0.5 font-medium text-info">
        <VisibleText text={match} />
      </mark>
      <VisibleText text={after} />
      {seq !== undefined && ` · event ${seq}`}
    </>
  );
}
