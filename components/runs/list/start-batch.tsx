import { useMutation } from '@tanstack/react-query';
import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Button } from '@/components/ui/button';
import { batchPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { FilterText } from '@/lib/api/runs/runs';
import { useMay } from '@/lib/client/access/me';
import { post } from '@/lib/client/request';
import { useNavigate } from '@/lib/client/use-navigate';

/** Leads to a preview of every match, on every page of the list. */
export function StartBatch({ filter }: { filter: FilterText }): ReactNode {
  const navigate = useNavigate();
  const { mutate, error, isPending } = useMutation({
    mutationFn: () => post(batchPaths.list(filter)),
    onSuccess: ({ id }) => navigate(paths.batch(id)),
  });
  if (!useMay('finish')) return null;
  return (
    <>
      <Button size="sm" busy={isPending} onClick={() => mutate()}>
        <ListChecks />
        Finish all matches…
      </Button>
      <div className="mt-2 w-full empty:hidden">
        <ActionError error={error} />
      </div>
    </>
  );
}
