'use client';
import type { ComponentProps, ReactNode } from 'react';
import { FormDialog } from '@/components/forms/form-dialog';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { auditPaths } from '@/lib/api/addresses';
import { countOf } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';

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

export function EraseDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const familySize = useApi(auditPaths.standing(id)).data?.familySize ?? 1;
  const title = familySize > 1 ? 'Erase the whole workflow?' : 'Erase this run?';
  return (
    <FormDialog title={title} path={auditPaths.eraseRun(id)} submit="Erase for good" danger onClose={onClose}>
      {(field) => (
        <>
          {familySize > 1 && (
            <Notice tone="danger">
              A workflow and its branches are erased together. This one has {countOf(familySize, 'run')}.
            </Notice>
          )}
          <ErasureWarning {...field('reason')} />
        </>
      )}
    </FormDialog>
  );
}
