import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import { RunSearch } from '@/components/run/run-search';
import { Dialog } from '@/components/ui/dialog';
import { paths } from '@/lib/api/paths';
import { runHref } from '@/lib/client/run-href';

export function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const router = useRouter();
  function go(href: string): void {
    onClose();
    router.push(href);
  }
  return (
    <Dialog open onClose={onClose} title="Find a run">
      <RunSearch onChoose={(run) => go(runHref(run))} onSeeAll={(q) => go(paths.runs({ q: q || null }))} />
    </Dialog>
  );
}
