import { GitFork } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { VisibleText } from '@/components/payload/visible-text';
import { WriteLine } from '@/components/runs/write-line';
import { Button } from '@/components/ui/button';
import { Actions, Dialog } from '@/components/ui/dialog';
import { Choice, TextArea, TextField } from '@/components/ui/field';
import { Loaded } from '@/components/ui/states';
import { casePaths } from '@/lib/api/addresses';
import type { ForkPreview } from '@/lib/api/cases/run-forks';
import { paths } from '@/lib/api/paths';
import { newRequestId } from '@/lib/client/cases/cases';
import { post } from '@/lib/client/request';
import { useAction } from '@/lib/client/use-action';
import { useApi } from '@/lib/client/use-api';
import { useNavigate } from '@/lib/client/use-navigate';

interface ForkProps {
  id: string;
  seq: number;
  onClose: () => void;
}

function ForkForm({ id, seq, onClose, preview }: ForkProps & { preview: ForkPreview }): ReactNode {
  const navigate = useNavigate();
  const [requestId] = useState(newRequestId);
  const [replacing, setReplacing] = useState(false);
  const [result, setResult] = useState('');
  const [reason, setReason] = useState('');
  const [acknowledged, setAcknowledged] = useState<string[]>([]);
  const [abandon, setAbandon] = useState(false);
  const writes = preview.writes.filter(({ replaceable }) => !(replacing && replaceable));
  const fork = useAction<{ run: string }>(
    { about: `Fork from step ${seq}`, done: () => 'The new run is made.' },
    {
      mutationFn: () =>
        post(casePaths.act(id, seq, 'fork'), {
          requestId,
          acknowledged,
          abandon,
          result: replacing ? result : undefined,
          reason: reason.trim() || undefined,
        }),
      onSuccess: ({ run }) => navigate(paths.forks(run, { left: id, right: run })),
    },
  );
  return (
    <>
      <p>
        A new run keeps everything before this step, and a worker continues it{' '}
        {replacing ? 'with your result' : 'from here'}. {!preview.originOpen && 'This run is not changed.'}
      </p>
      {preview.canReplace && (
        <Choice
          type="checkbox"
          label="Give this step another result"
          checked={replacing}
          onChange={({ target }) => setReplacing(target.checked)}
        />
      )}
      {replacing && (
        <TextArea
          label="Result, as JSON"
          code
          rows={4}
          value={result}
          onChange={({ target }) => setResult(target.value)}
        />
      )}
      {writes.length === 0 ? (
        <p className="text-sm text-muted">No recorded write would run again.</p>
      ) : (
        <fieldset className="flex min-w-0 flex-col gap-1.5">
          <legend className="mb-1.5 text-sm font-medium">
            These writes would happen a second time. Tick each to allow it.
          </legend>
          {writes.map((write) => (
            <Choice
              key={write.id}
              type="checkbox"
              label={write.description ? <WriteLine write={write.description} /> : <VisibleText text={write.summary} />}
              hint={write.runId === id ? `Step ${write.seq}` : `Step ${write.seq} of branch ${write.runId.slice(0, 8)}`}
              checked={acknowledged.includes(write.id)}
              onChange={({ target }) =>
                setAcknowledged([
                  ...acknowledged.filter((one) => one !== write.id),
                  ...(target.checked ? [write.id] : []),
                ])
              }
            />
          ))}
        </fieldset>
      )}
      {preview.originOpen && (
        <Choice
          type="checkbox"
          label="Abandon this run"
          hint="It has not ended, so it would go on to make the same writes as its fork."
          checked={abandon}
          onChange={({ target }) => setAbandon(target.checked)}
        />
      )}
      <TextField label="Reason (optional)" value={reason} onChange={({ target }) => setReason(target.value)} />
      <ActionStatus of={fork} />
      <Actions onCancel={onClose}>
        <Button
          variant="primary"
          disabled={preview.originOpen !== abandon || writes.some((write) => !acknowledged.includes(write.id))}
          busy={fork.isPending || fork.isSuccess}
          onClick={() => fork.mutate()}
        >
          Fork
        </Button>
      </Actions>
    </>
  );
}

function Preview(props: ForkProps): ReactNode {
  const path = casePaths.act(props.id, props.seq, 'fork');
  // Never refreshed: the server refuses a fork whose writes are no longer those that were ticked.
  const query = useApi(path, { queryKey: ['fork', path], gcTime: 0, staleTime: 'static' });
  return (
    <Loaded query={query} label="the fork’s writes">
      {(preview) => <ForkForm {...props} preview={preview} />}
    </Loaded>
  );
}

export function ForkButton({ id, seq }: Omit<ForkProps, 'onClose'>): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button size="sm" className="self-start" onClick={() => setOpen(true)}>
        <GitFork />
        Fork from here
      </Button>
      <Dialog open={open} onClose={close} title={`Fork from step ${seq}?`}>
        <Preview id={id} seq={seq} onClose={close} />
      </Dialog>
    </>
  );
}
