import { type ReactNode, useState } from 'react';
import { TakeOver } from '@/components/forms/take-over';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Notice } from '@/components/ui/notice';
import { casePaths } from '@/lib/api/addresses';
import { ClosingForm } from './closing-form';

interface AbandonProps {
  id: string;
  headHash: string;
  driverAlive: boolean;
  /** The summary of the write that is open, if one is. */
  openWrite?: string;
}

export function AbandonButton({ id, headHash, driverAlive, openWrite }: AbandonProps): ReactNode {
  const [open, setOpen] = useState(false);
  const [takeOver, setTakeOver] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button size="sm" onClick={() => setOpen(true)}>
        Abandon
      </Button>
      <Dialog open={open} onClose={close} title="Abandon this run?">
        <p>
          The run ends here for good, and its agent can record nothing more. Any branches that it started end with it.
        </p>
        {openWrite && (
          <Notice tone="accent" title={openWrite}>
            Abandoning does not cancel this write. Its outcome stays unknown, and it is listed for review.
          </Notice>
        )}
        {driverAlive && <TakeOver checked={takeOver} onChange={setTakeOver} />}
        <ClosingForm
          path={casePaths.abandon(id)}
          expectedHead={headHash}
          takeOver={takeOver}
          submit="Abandon run"
          grave
          onClose={close}
        />
      </Dialog>
    </>
  );
}
