'use client';
/** A run's exports, and for an admin its erasure. */
import { Ellipsis } from 'lucide-react';
import type { ReactNode } from 'react';
import { EraseDialog } from '@/components/erasure/erase';
import { useDialogSlot } from '@/components/forms/form-dialog';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { auditPaths } from '@/lib/api/addresses';
import { withBase } from '@/lib/api/base-path';
import { useMay } from '@/lib/client/access/me';

export function MoreButton({ id }: { id: string }): ReactNode {
  const mayAudit = useMay('audit');
  const mayManage = useMay('manage');
  const { dialog, show, close } = useDialogSlot();
  if (!mayAudit) return null;
  const exports = [
    { href: auditPaths.report(id), name: 'Report', about: 'A page to read or print.' },
    { href: auditPaths.history(id), name: 'History', about: 'The events as JSON, as Salvor’s history --json.' },
    { href: auditPaths.bundle({ run: id }), name: 'Bundle', about: 'The events with their hashes, to verify offline.' },
  ];
  const menu = (
    <Dialog open title="Export this run" onClose={close}>
      <div className="card divide-y">
        {exports.map(({ href, name, about }) => (
          <a
            key={name}
            href={withBase(href)}
            target="_blank"
            rel="noreferrer"
            className="block px-3 py-2.5 font-medium -outline-offset-2 hover:bg-page"
          >
            {name} <span className="block text-sm font-normal text-muted">{about}</span>
          </a>
        ))}
      </div>
      <div className="flex items-center justify-between gap-4">
        <p className="text-sm text-muted">Each export is logged.</p>
        {mayManage && (
          <Button size="sm" onClick={() => show(<EraseDialog id={id} onClose={close} />)}>
            Erase this run
          </Button>
        )}
      </div>
    </Dialog>
  );
  return (
    <>
      <Button size="icon" aria-label="More" title="Export or erase" onClick={() => show(menu)}>
        <Ellipsis />
      </Button>
      {dialog}
    </>
  );
}
