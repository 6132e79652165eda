import type { ReactNode } from 'react';
import { Notice } from '@/components/ui/notice';
import type { ApiError } from '@/lib/client/request';

const ADVICE: Partial<Record<ApiError['code'], string>> = {
  offline: 'What you entered is kept. It will not be sent until you press the button again.',
  unreachable: 'It may or may not have been recorded. Pressing the button again is safe: it cannot record twice.',
};

export function ActionError({ error }: { error: ApiError | null }): ReactNode {
  if (!error) return null;
  const advice = ADVICE[error.code];
  return (
    <Notice tone="danger" title={advice && error.message}>
      {advice ?? error.message}
    </Notice>
  );
}
