import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Button } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { api, at } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { post } from '@/lib/client/request';

/** Looks up a write that went through, which a sound declaration finds. */
export function TestLookup({ tool }: { tool: string }): ReactNode {
  const { mutate, data, error, isPending } = useMutation({ mutationFn: () => post(at(api['test-lookup']), { tool }) });
  return (
    <div className="flex flex-col gap-2" aria-live="polite">
      <Button size="sm" className="self-start" busy={isPending} onClick={() => mutate()}>
        Test the lookup
      </Button>
      <ActionError error={error} />
      {data && (
        <Notice
          tone={data.finding === 'found' ? 'good' : 'danger'}
          title={data.finding === 'found' ? 'The lookup works' : 'The lookup did not find a write that went through'}
        >
          {data.why}{' '}
          <Link href={paths.run(data.runId, { seq: data.seq })} className="link">
            See the write
          </Link>
        </Notice>
      )}
    </div>
  );
}
