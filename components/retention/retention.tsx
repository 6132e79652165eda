'use client';
import type { ReactNode } from 'react';
import { useDialogSlot } from '@/components/forms/form-dialog';
import { Button } from '@/components/ui/button';
import { Panel } from '@/components/ui/panel';
import { Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import { api, at } from '@/lib/api/client';
import type { Policy } from '@/lib/api/retention/retention';
import { countOf } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';
import { PolicyDialog } from './policy-dialog';

function policyWords({ finishIdleDays: idle, eraseClosedDays: closed }: Policy): string {
  const parts = [
    idle !== null && `Idle threads are finished after ${countOf(idle, 'day')}.`,
    closed !== null && `Closed runs are erased after ${countOf(closed, 'day')}.`,
  ];
  return parts.filter(Boolean).join(' ') || 'Off. Nothing is finished or erased by itself.';
}

export function Retention(): ReactNode {
  const query = useApi(at(api.retention));
  const { dialog, show, close } = useDialogSlot();
  return (
    <Panel
      title="Retention"
      lead="Finishes idle threads and erases closed runs as they age. It never touches a run that needs a person."
    >
      <Loaded query={query} label="retention">
        {(policies) => (
          <ul className="-mb-3 divide-y border-t">
            {policies.map((policy) => {
              const name = policies.length > 1 ? policy.project : undefined;
              return (
                <li key={policy.project} className="flex items-center justify-between gap-4 py-3">
                  <div className="min-w-0 wrap-anywhere">
                    {name && <h3 className="font-medium">{name}</h3>}
                    <p>{policyWords(policy)}</p>
                    {policy.changed && (
                      <p className="text-sm text-muted">
                        Set <RelativeTime at={policy.changed.at} /> by <bdi>{policy.changed.by}</bdi>
                      </p>
                    )}
                  </div>
                  <Button
                    aria-label={name && `Change ${name}`}
                    onClick={() => show(<PolicyDialog policy={policy} name={name} onClose={close} />)}
                  >
                    Change
                  </Button>
                </li>
              );
            })}
          </ul>
        )}
      </Loaded>
      {dialog}
    </Panel>
  );
}
