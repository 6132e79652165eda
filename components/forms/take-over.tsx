import type { ReactNode } from 'react';
import { Choice } from '@/components/ui/field';

/** Offered only while a driver is alive. Without it the server refuses. */
export function TakeOver({ checked, onChange }: { checked: boolean; onChange: (checked: boolean) => void }): ReactNode {
  return (
    <Choice
      type="checkbox"
      label="Take over from the running agent"
      hint="It is still running, and will be unable to record its own result. This is noted in the audit trail."
      checked={checked}
      onChange={(event) => onChange(event.target.checked)}
    />
  );
}
