import type { ReactNode } from 'react';
import { RunSearch } from '@/components/runs/run-search';
import { Dialog } from '@/components/ui/dialog';
import { paths } from '@/lib/api/paths';
import { runHref } from '@/lib/client/runs/run-href';
import { useNavigate } from '@/lib/client/use-navigate';

export function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  function go(href: string): void {
    onClose();
    navigate(href);
  }
  return (
    <Dialog open onClose={onClose} title="Find a run">
      <RunSearch onChoose={(run) => go(runHref(run))} onSeeAll={(q) => go(paths.runs({ q: q || null }))} />
    </Dialog>
  );
}
