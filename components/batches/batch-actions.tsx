/** What a batch's page offers at each stage: confirming it, watching it, and trying its failures again. */
import { type UseMutationResult, useMutation, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Button } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import type { Batch } from '@/lib/api/batches/batches';
import { api, at } from '@/lib/api/client';
import { useMay } from '@/lib/client/access/me';
import { countOf } from '@/lib/client/format';
import { keyOf } from '@/lib/client/query';
import { type ApiError, post } from '@/lib/client/request';

function useAction(send: () => Promise<Batch>): UseMutationResult<Batch, ApiError, void> {
  const queryClient = useQueryClient();
  return useMutation({
    mutationFn: send,
    onSettled: () => queryClient.invalidateQueries({ queryKey: keyOf('/api') }),
  });
}

function Confirm({ id, count }: { id: string; count: number }): ReactNode {
  const [reason, setReason] = useState('');
  const { mutate, error, isPending } = useAction(() => post(at(api.batches[':id'].confirm, { id }), { reason, count }));
  return (
    <div className="card flex flex-col gap-3 p-4">
      <div className="flex flex-col gap-3 sm:flex-row sm:items-end">
        <TextField
          label="Reason, recorded with each thread"
          className="flex-1"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
        <Button variant="primary" disabled={!reason.trim()} busy={isPending} onClick={() => mutate()}>
          Finish {countOf(count, 'thread')}
        </Button>
      </div>
      <p className="text-sm text-muted">This cannot be undone. A thread that wakes before its turn is skipped.</p>
      <ActionError error={error} />
    </div>
  );
}

export function BatchActions({ batch: { id, status, counts } }: { batch: Batch }): ReactNode {
  const allowed = useMay('finish');
  const retry = useAction(() => post(at(api.batches[':id'].retry, { id })));
  const { ready = 0, finished = 0, woke = 0, failed = 0 } = counts;
  if (status === 'preview') {
    return ready === 0 ? (
      <Notice>None of these runs can be finished.</Notice>
    ) : (
      allowed && <Confirm id={id} count={ready} />
    );
  }
  if (status === 'running') {
    return (
      <Notice tone="info" title="Finishing. It goes on if you close this page.">
        <progress
          aria-label="Progress"
          className="mt-1 block w-full accent-info"
          value={finished + woke + failed}
          max={finished + woke + failed + ready}
        />
      </Notice>
    );
  }
  const again = failed > 0 && allowed && (
    <Button size="sm" busy={retry.isPending} onClick={() => retry.mutate()}>
      Retry {countOf(failed, 'failure')}
    </Button>
  );
  return (
    <>
      <Notice tone={failed > 0 ? 'danger' : 'good'} title={`Finished ${countOf(finished, 'thread')}`} action={again} />
      <ActionError error={retry.error} />
    </>
  );
}
