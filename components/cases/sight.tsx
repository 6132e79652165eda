/** A case's page is live, so it can change just before a tap. Nothing counts as seen until it was there on opening, or is acknowledged. */
import { createContext, type ReactNode, use, useState } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { useMe } from '@/lib/client/access/me';
import { type Circumstance, unseenFrom } from '@/lib/domain/cases/circumstances';

interface Sight {
  /** To send with a decision. */
  seen?: string;
  unread: Circumstance[];
  acknowledge?: () => void;
}

const SightContext = createContext<Sight>({ unread: [] });

export const useSight = (): Sight => use(SightContext);

export function SightOf({ view, children }: { view: CaseView; children: ReactNode }): ReactNode {
  const { person } = useMe();
  const [seen, setSeen] = useState(view.seen);
  const unread = unseenFrom({ person, seen }, view.circumstances);
  return <SightContext value={{ seen, unread, acknowledge: () => setSeen(view.seen) }}>{children}</SightContext>;
}

/** It stands above a button that is disabled while anything is unread. */
export function Unread(): ReactNode {
  const { unread, acknowledge } = useSight();
  if (unread.length === 0) return null;
  const action = (
    <Button size="sm" onClick={acknowledge}>
      I have read this
    </Button>
  );
  return (
    <div role="status">
      <Notice tone="accent" title="New since you opened this page" action={action}>
        {unread.map(({ id, text }) => (
          <p key={id} className="mt-1">
            <VisibleText text={text} />
          </p>
        ))}
      </Notice>
    </div>
  );
}
