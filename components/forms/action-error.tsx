import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { InView } from '@/components/ui/in-view';
import { Notice } from '@/components/ui/notice';
import type { ApiError } from '@/lib/client/request';

const IN_DOUBT = 'It may or may not have been recorded.';

/** The server may have acted before it failed, or before its answer was lost. */
const isInDoubt = ({ code }: ApiError): boolean => code === 'unreachable' || code === 'internal';

function adviceOn(error: ApiError): string | undefined {
  if (isInDoubt(error)) return `${IN_DOUBT} Pressing the button again is safe: it cannot record twice.`;
  if (error.code === 'offline')
    return 'What you entered is kept. It will not be sent until you press the button again.';
  return undefined;
}

/** For where there is no button to press again. */
export const errorWords = (error: ApiError): string =>
  isInDoubt(error) ? `${error.message} ${IN_DOUBT}` : error.message;

export function ActionError({ error }: { error: ApiError | null }): ReactNode {
  if (!error) return null;
  const advice = adviceOn(error);
  return (
    <InView>
      <Notice tone="danger" title={advice && error.message}>
        {advice ?? <VisibleText text={error.message} />}
      </Notice>
    </InView>
  );
}
