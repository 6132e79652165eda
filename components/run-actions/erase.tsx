import type { ComponentProps, ReactNode } from 'react';
import { TextField } from '@/components/ui/field';

/** What erasing does, and the field for its reason. */
export function ErasureWarning(reason: Omit<ComponentProps<typeof TextField>, 'label'>): ReactNode {
  return (
    <>
      <p>
        Prompts, inputs, outputs, names, notes and evidence are removed, from search too. Hashes and the record of who
        did what remain. This cannot be undone.
      </p>
      <TextField
        label="Reason"
        hint="It is kept for good, so leave personal data out of it."
        autoComplete="off"
        required
        {...reason}
      />
    </>
  );
}
