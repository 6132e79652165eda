'use client';
/** A policy can be saved only while the preview of those very periods is on screen. */
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Form } from '@/components/forms/form';
import { Button } from '@/components/ui/button';
import { Actions, Dialog } from '@/components/ui/dialog';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { api, at } from '@/lib/api/client';
import type { Policy, RetentionPreview } from '@/lib/api/retention/retention';
import { countOf } from '@/lib/client/format';
import { type ApiError, get, post } from '@/lib/client/request';
import { MOST_DAYS, type Periods } from '@/lib/domain/retention/retention';

function Effect({
  periods,
  preview: { finish, erase, kept },
}: {
  periods: Periods;
  preview: RetentionPreview;
}): ReactNode {
  const effects = [
    periods.finishIdleDays !== null && `finishes ${countOf(finish, 'thread')}`,
    periods.eraseClosedDays !== null && `erases ${countOf(erase, 'run')}`,
  ].filter(Boolean);
  if (effects.length === 0) return <Notice title="Nothing will be finished or erased by itself" />;
  return (
    <Notice tone={finish + erase > 0 ? 'accent' : 'neutral'} title={`This ${effects.join(' and ')} now`}>
      Others follow as they age. It cannot be undone.
      {kept > 0 && ` It leaves alone ${countOf(kept, 'old run')} that may still need a person.`}
    </Notice>
  );
}

interface PolicyDialogProps {
  policy: Policy;
  /** The project's name, where there are several. */
  name: string | undefined;
  onClose: () => void;
}

export function PolicyDialog({ policy, name, onClose }: PolicyDialogProps): ReactNode {
  const { project, finishIdleDays, eraseClosedDays } = policy;
  const queries = useQueryClient();
  const [periods, setPeriods] = useState<Periods>({ finishIdleDays, eraseClosedDays });
  const preview = useMutation<RetentionPreview, ApiError>({
    mutationFn: () => get(at(api.retention.preview, {}, { project, ...periods })),
  });
  const save = useMutation<Policy, ApiError>({
    mutationFn: () => post(at(api.retention), { project, ...periods }),
    onSuccess: () => queries.invalidateQueries().then(onClose),
  });
  const field = (key: keyof Periods, label: string, hint: string): ReactNode => (
    <TextField
      label={label}
      hint={hint}
      type="number"
      inputMode="numeric"
      min={1}
      max={MOST_DAYS}
      placeholder="Never"
      defaultValue={policy[key] ?? ''}
      onChange={({ target }) => {
        setPeriods({ ...periods, [key]: target.value === '' ? null : Number(target.value) });
        preview.reset();
        save.reset();
      }}
    />
  );
  return (
    <Dialog open title={name ? `Retention for ${name}` : 'Retention'} onClose={onClose}>
      <Form className="flex flex-col gap-4" onSend={() => preview.mutate()}>
        {field('finishIdleDays', 'Days until an idle thread is finished', 'A finished thread takes no more turns.')}
        {field(
          'eraseClosedDays',
          'Days until a closed run is erased',
          'Its content goes for good. Its steps and hashes remain.',
        )}
        <div aria-live="polite" className="empty:hidden">
          {preview.data && <Effect periods={periods} preview={preview.data} />}
        </div>
        <ActionError error={preview.error ?? save.error} />
        <Actions onCancel={onClose}>
          {/* Another button, so that a second Enter or a double click does not erase. */}
          {preview.data ? (
            <Button
              key="save"
              variant={preview.data.erase > 0 ? 'danger' : 'primary'}
              busy={save.isPending}
              onClick={({ detail: clicks }) => clicks < 2 && save.mutate()}
            >
              Save and apply
            </Button>
          ) : (
            <Button key="preview" type="submit" variant="primary" busy={preview.isPending}>
              Preview
            </Button>
          )}
        </Actions>
      </Form>
    </Dialog>
  );
}
