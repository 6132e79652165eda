import { type ReactNode, useState } from 'react';
import { PayloadView } from '@/components/payload/payload-view';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Notice } from '@/components/ui/notice';
import { Loaded } from '@/components/ui/states';
import { casePaths } from '@/lib/api/addresses';
import { useApi } from '@/lib/client/use-api';
import { ClosingForm } from './closing-form';

function Preview({ id, name, onClose }: { id: string; name: string; onClose: () => void }): ReactNode {
  const path = casePaths.finish(id);
  // Outside the live keys and never refreshed: what is confirmed must be what was read.
  const query = useApi(path, { queryKey: ['finish', id], gcTime: 0, staleTime: 'static' });
  return (
    <Loaded query={query} label="the final output">
      {({ headHash, output, unfinished }) => (
        <>
          {unfinished && (
            <Notice tone="accent" title="It stopped in the middle of a turn">
              Its last reply may promise something that has not been done. If you finish it, the agent never does the
              rest.
            </Notice>
          )}
          <p>It can take no more turns after this. Its last reply is recorded as its final output.</p>
          <PayloadView label="Final output" payload={output} />
          <ClosingForm
            path={path}
            expectedHead={headHash}
            words={{ about: name, done: () => 'You closed the thread.' }}
            submit={unfinished ? 'Finish anyway' : 'Finish thread'}
            onClose={onClose}
          />
        </>
      )}
    </Loaded>
  );
}

/** Unless it is `offered` there is no button, but a dialog that is open stays, so that it never seems to have worked. */
export function FinishButton({ id, name, offered }: { id: string; name: string; offered: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      {offered && (
        <Button size="sm" onClick={() => setOpen(true)}>
          Finish
        </Button>
      )}
      <Dialog open={open} onClose={() => setOpen(false)} title="Finish this thread?">
        <Preview id={id} name={name} onClose={() => setOpen(false)} />
      </Dialog>
    </>
  );
}
