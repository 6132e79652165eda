'use client';
import type { ComponentProps, ReactNode } from 'react';
import { FormDialog } from '@/components/forms/form-dialog';
import { VisibleText } from '@/components/payload/visible-text';
import { Dialog } from '@/components/ui/dialog';
import { TextField } from '@/components/ui/field';
import { Findings } from '@/components/ui/findings';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { Loaded } from '@/components/ui/states';
import { auditPaths } from '@/lib/api/addresses';
import { looseTextWords } from '@/lib/api/erasure/person-choice';
import type { ErasurePlan, ErasureReport } from '@/lib/api/erasure/routes';
import { paths } from '@/lib/api/paths';
import { countOf } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';

/** What erasing does, and the field for its reason. */
export function ErasureWarning(reason: Omit<ComponentProps<typeof TextField>, 'label'>): ReactNode {
  return (
    <>
      <p>
        Prompts, inputs, outputs, names, notes and evidence are removed, from search too. Hashes and the record of who
        did what remain. This cannot be undone.
      </p>
      <TextField
        label="Reason"
        hint="It is kept for good, so leave personal data out of it."
        autoComplete="off"
        required
        {...reason}
      />
    </>
  );
}

export function ErasureResult({ report: { erased, texts, refused } }: { report: ErasureReport }): ReactNode {
  return (
    <Notice
      tone={refused.length > 0 ? 'danger' : 'good'}
      title={`Erased ${countOf(erased, 'run')}${texts ? ` and ${looseTextWords(texts)}` : ''}.`}
    >
      {refused.length > 0 && 'These were not erased:'}
      <Findings findings={refused} linked />
    </Notice>
  );
}

function RunLinks({ runs }: { runs: ErasurePlan['open'] }): ReactNode {
  return (
    <ul className="my-1 list-disc pl-4">
      {runs.map(({ id, name }) => (
        <li key={id}>
          <Link href={paths.run(id)} target="_blank" className="link">
            <VisibleText text={name} />
          </Link>
        </li>
      ))}
    </ul>
  );
}

export function EraseDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const query = useApi(auditPaths.erasurePlan(id));
  if (!query.data || query.data.open.length > 0) {
    return (
      <Dialog open title={query.data ? 'This run cannot be erased yet' : 'Erase this run?'} onClose={onClose}>
        <Loaded query={query} label="what would be erased">
          {({ open }) =>
            open.some((run) => run.id === id) ? (
              <p>It is still open, so its agent may need its log. Finish or abandon it first.</p>
            ) : (
              <div>
                It is erased with its workflow and with every run that holds a copy of part of it. Finish or abandon
                these first:
                <RunLinks runs={open} />
              </div>
            )
          }
        </Loaded>
      </Dialog>
    );
  }
  const { family, copies, someCopies } = query.data;
  const title = family > 1 ? 'Erase the whole workflow?' : 'Erase this run?';
  return (
    <FormDialog title={title} path={auditPaths.eraseRun(id)} submit="Erase for good" danger onClose={onClose}>
      {(field) => (
        <>
          {family > 1 && (
            <Notice tone="danger">
              A workflow and its branches are erased together. This one has {countOf(family, 'run')}.
            </Notice>
          )}
          {copies > 0 && (
            <Notice tone="danger">
              This also erases {countOf(copies, 'other run')} with a copy of part of it:
              <RunLinks runs={someCopies} />
              {copies > someCopies.length && `and ${copies - someCopies.length} more.`}
            </Notice>
          )}
          <ErasureWarning {...field('reason')} />
        </>
      )}
    </FormDialog>
  );
}
