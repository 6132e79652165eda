/** Beside an action's button: that it has had no answer yet, or why it was refused. */
import { LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { InView } from '@/components/ui/in-view';
import { Notice } from '@/components/ui/notice';
import { type ActionState, useIsSlow, useShowInPlace } from '@/lib/client/use-action';
import { ActionError } from './action-error';

export function StillSending(): ReactNode {
  return (
    <div role="status">
      <Notice tone="accent" icon={LoaderCircle} title="Still sending">
        Drydock has not answered, so we do not know yet whether it was recorded.
      </Notice>
    </div>
  );
}

/** With `besideField`, the error is shown by the field that it is about. */
export function ActionStatus({ of: action, besideField }: { of: ActionState; besideField?: boolean }): ReactNode {
  useShowInPlace(action);
  if (!useIsSlow(action)) return <ActionError error={besideField ? null : action.error} />;
  return (
    <InView>
      <StillSending />
    </InView>
  );
}
