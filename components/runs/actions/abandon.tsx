import { type ReactNode, useState } from 'react';
import { TakeOver } from '@/components/forms/take-over';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Notice } from '@/components/ui/notice';
import { Loaded } from '@/components/ui/states';
import { casePaths } from '@/lib/api/addresses';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { useApi } from '@/lib/client/use-api';
import { ClosingForm } from './closing-form';

interface AbandonProps {
  id: string;
  name: string;
  /** Without it there is no button, but a dialog that is open stays, so that it never seems to have worked. */
  offered: boolean;
  headHash: string;
  /** The position of the case that the run waits at, if it does. */
  waitsAt?: number;
  driverAlive: boolean;
  /** The summary of the write that is open, if one is. */
  openWrite?: string;
}

type FormProps = AbandonProps & { onClose: () => void };

function AbandonForm({
  id,
  name,
  headHash,
  driverAlive,
  openWrite,
  view,
  onClose,
}: FormProps & { view?: CaseView }): ReactNode {
  const [takeOver, setTakeOver] = useState(false);
  return (
    <>
      <p>
        The run ends here for good, and its agent can record nothing more. Any branches that it started end with it.
      </p>
      {openWrite && (
        <Notice tone="accent" title={<VisibleText text={openWrite} />}>
          Abandoning does not cancel this write. Its outcome stays unknown, and it is listed for review.
        </Notice>
      )}
      {view && view.circumstances.length > 0 && (
        <Notice title="What is known so far">
          {view.circumstances.map((one) => (
            <p key={one.id} className="mt-1">
              <VisibleText text={one.text} />
            </p>
          ))}
        </Notice>
      )}
      {driverAlive && <TakeOver checked={takeOver} onChange={setTakeOver} />}
      <ClosingForm
        path={casePaths.abandon(id)}
        expectedHead={headHash}
        seen={view?.seen}
        takeOver={takeOver}
        words={{ about: name, done: () => 'You ended the run.' }}
        submit="Abandon run"
        grave
        onClose={onClose}
      />
    </>
  );
}

function WithCase({ seq, ...props }: FormProps & { seq: number }): ReactNode {
  // Outside the live keys and never refreshed: what is confirmed must be what was read.
  const query = useApi(casePaths.view(props.id, seq), {
    queryKey: ['abandon', props.id],
    gcTime: 0,
    staleTime: 'static',
  });
  return (
    <Loaded query={query} label="what the run waits for">
      {(view) => <AbandonForm {...props} view={view} />}
    </Loaded>
  );
}

export function AbandonButton(props: AbandonProps): ReactNode {
  const [opened, setOpened] = useState<Pick<AbandonProps, 'headHash' | 'waitsAt'>>();
  const form = { ...props, ...opened, onClose: () => setOpened(undefined) };
  return (
    <>
      {props.offered && (
        <Button size="sm" onClick={() => setOpened({ headHash: props.headHash, waitsAt: props.waitsAt })}>
          Abandon
        </Button>
      )}
      <Dialog open={opened !== undefined} onClose={form.onClose} title="Abandon this run?">
        {form.waitsAt === undefined ? <AbandonForm {...form} /> : <WithCase {...form} seq={form.waitsAt} />}
      </Dialog>
    </>
  );
}
