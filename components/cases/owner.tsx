import { UserRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { Button } from '@/components/ui/button';
import { Actions, Dialog } from '@/components/ui/dialog';
import { Choice } from '@/components/ui/field';
import { Loaded } from '@/components/ui/states';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { api, at } from '@/lib/api/client';
import { useMe } from '@/lib/client/access/me';
import { useCaseAction } from '@/lib/client/cases/cases';
import { useApi } from '@/lib/client/use-api';

function HandOver({ view, onDone }: { view: CaseView; onDone: () => void }): ReactNode {
  const operators = useApi(at(api.operators, {}, { project: view.project }));
  const [to, setTo] = useState<string | null>(null);
  // As it was when the dialog opened, so that what a colleague has taken since is not handed on.
  const [from] = useState(view.owner?.id ?? null);
  const assign = useCaseAction(view, 'owner', onDone);
  const choice = (id: string | null, label: string): ReactNode => (
    <Choice key={id} type="radio" name="owner" label={label} checked={to === id} onChange={() => setTo(id)} />
  );
  return (
    <>
      <Loaded query={operators} label="the operators">
        {(people) => (
          <div role="radiogroup" aria-label="Hand over to" className="flex flex-col gap-2">
            {choice(null, 'Whoever is next on call')}
            {people.filter(({ id }) => id !== view.owner?.id).map(({ id, name }) => choice(id, name))}
          </div>
        )}
      </Loaded>
      <ActionStatus of={assign} />
      <Actions>
        <Button variant="primary" busy={assign.isPending} onClick={() => assign.mutate({ from, to })}>
          Hand over
        </Button>
      </Actions>
    </>
  );
}

export function Owner({ view, acts }: { view: CaseView; acts: boolean }): ReactNode {
  const { person } = useMe();
  const [handingOver, setHandingOver] = useState(false);
  const claim = useCaseAction(view, 'owner');
  const { owner } = view;
  const mine = owner?.id === person;
  return (
    <div className="flex flex-col gap-2 py-1 pr-1.5 pl-3.5 sm:py-1.5">
      <div className="flex min-h-7.5 items-center gap-2.5 text-sm">
        <UserRound className="size-4 shrink-0 text-muted" />
        <p className="min-w-0 flex-1 wrap-anywhere">
          {mine ? 'You have this.' : owner ? `${owner.name} has this.` : 'Nobody has this yet.'}
        </p>
        {acts && (
          <Button
            size="sm"
            variant="ghost"
            className="text-ink!"
            busy={claim.isPending}
            onClick={() => (mine ? setHandingOver(true) : claim.mutate({ from: owner?.id ?? null, to: person }))}
          >
            {mine ? 'Hand over' : owner ? 'Take it' : 'Claim'}
          </Button>
        )}
      </div>
      <ActionStatus of={claim} />
      <Dialog open={handingOver} onClose={() => setHandingOver(false)} title="Hand over to">
        <HandOver view={view} onDone={() => setHandingOver(false)} />
      </Dialog>
    </div>
  );
}
