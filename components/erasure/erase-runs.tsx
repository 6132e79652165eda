'use client';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Form } from '@/components/forms/form';
import { Button } from '@/components/ui/button';
import { Actions, Dialog } from '@/components/ui/dialog';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { Panel } from '@/components/ui/panel';
import { ProgressBar } from '@/components/ui/progress-bar';
import { ExactTime } from '@/components/ui/time';
import { auditPaths } from '@/lib/api/addresses';
import type { ErasureReport } from '@/lib/api/erasure/routes';
import { countOf } from '@/lib/client/format';
import { get } from '@/lib/client/request';
import { useLongWork } from '@/lib/client/use-long-work';
import { ErasureResult, ErasureWarning } from './erase';

export function EraseRuns(): ReactNode {
  const [days, setDays] = useState('365');
  const [reason, setReason] = useState('');
  const preview = useMutation({
    mutationFn: () => get(auditPaths.erasure({ days })),
  });
  const erase = useLongWork<ErasureReport>();
  const { before = 0, count } = preview.data ?? {};
  const error = preview.error ?? erase.error;

  function confirm(): void {
    preview.reset();
    erase.mutate({ path: auditPaths.erasure(), body: JSON.stringify({ before, reason }) });
  }

  return (
    <Panel title="Erase old runs" lead="Erases them once, now. To erase one run, open it and choose More.">
      <Form
        className="flex items-end gap-3"
        onSend={() => {
          erase.reset();
          preview.mutate();
        }}
      >
        <TextField
          label="Days since it closed"
          className="w-40"
          type="number"
          min={0}
          required
          value={days}
          onChange={({ target }) => setDays(target.value)}
        />
        <Button type="submit" busy={preview.isPending} disabled={erase.isPending}>
          Review
        </Button>
      </Form>
      {count === 0 && <Notice>No run that closed so long ago is left to erase.</Notice>}
      {error && <Notice tone="danger">{error.message}</Notice>}
      {erase.isPending && <ProgressBar label="Erasing" {...erase.progress} />}
      {erase.data && <ErasureResult report={erase.data} />}
      <Dialog open={Boolean(count)} title={`Erase ${countOf(count ?? 0, 'run')}?`} onClose={preview.reset}>
        <p>
          Every run that closed before <ExactTime at={before} />.
        </p>
        <ErasureWarning value={reason} onChange={({ target }) => setReason(target.value)} />
        <Actions onCancel={preview.reset}>
          <Button variant="danger" disabled={!reason.trim()} onClick={confirm}>
            Erase for good
          </Button>
        </Actions>
      </Dialog>
    </Panel>
  );
}
