'use client';
/** The fate of this tab's last action, wherever the page has scrolled or gone since. Only good news leaves by itself. */
import { type ReactNode, useEffect, useState } from 'react';
import { errorWords } from '@/components/forms/action-error';
import { StillSending } from '@/components/forms/action-status';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { useIsShownInPlace, useIsSlow, useLastAction } from '@/lib/client/use-action';

const DONE_SHOWN_MS = 8000;

function Fate({ action }: { action: NonNullable<ReturnType<typeof useLastAction>> }): ReactNode {
  const { about, done, error } = action;
  const [dismissed, setDismissed] = useState(false);
  const [inPlace, slow] = [useIsShownInPlace(action), useIsSlow(action)];
  useEffect(() => {
    if (done === undefined) return;
    const timer = setTimeout(() => setDismissed(true), DONE_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [done]);

  if (dismissed) return null;
  if (done !== undefined) return <Notice tone="good" title={done} />;
  if (inPlace) return null;
  if (!error) return slow && <StillSending />;
  const dismiss = (
    <Button size="sm" className="ml-auto" onClick={() => setDismissed(true)}>
      Dismiss
    </Button>
  );
  return (
    <div className="pointer-events-auto max-h-[45dvh] overflow-y-auto">
      <Notice tone="danger" title={<VisibleText text={about} />} action={dismiss}>
        <VisibleText text={errorWords(error)} />
      </Notice>
    </div>
  );
}

export function ActionBar(): ReactNode {
  const action = useLastAction();
  return (
    <section
      aria-label="Your last action"
      aria-live="polite"
      className="pointer-events-none fixed inset-x-3 bottom-3 z-30 mx-auto max-w-lg rounded-lg bg-surface not-empty:border not-empty:border-line-strong not-empty:shadow-2xl"
    >
      {action && <Fate key={action.submittedAt} action={action} />}
    </section>
  );
}
