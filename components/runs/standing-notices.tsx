'use client';
/** What a reader must know before trusting what they see of a run. Most runs have nothing here. */

import { Eraser, Eye, EyeOff, Import } from 'lucide-react';
import type { ReactNode } from 'react';
import { FormDialog, useDialogSlot } from '@/components/forms/form-dialog';
import { VisibleText } from '@/components/payload/visible-text';
import { Button, ButtonLink } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { QueryError } from '@/components/ui/states';
import { ExactTime, RelativeTime } from '@/components/ui/time';
import { auditPaths } from '@/lib/api/addresses';
import { api, at } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { useMay } from '@/lib/client/access/me';
import { useApi } from '@/lib/client/use-api';

const ASIDE = 'flex items-start gap-1.5 [&>svg]:mt-0.75 [&>svg]:size-3.5 [&>svg]:shrink-0';

function Masking({ id, revealedUntil }: { id: string; revealedUntil: number | undefined }): ReactNode {
  const mayResolve = useMay('resolve');
  const { dialog, show, close } = useDialogSlot();
  const reveal = (
    <FormDialog title="Reveal masked values?" path={at(api.runs[':id'].reveal, { id })} submit="Reveal" onClose={close}>
      {(field) => (
        <TextField
          label="Reason"
          hint="You alone see this run unmasked, for 10 minutes. It is logged."
          autoComplete="off"
          required
          {...field('reason')}
        />
      )}
    </FormDialog>
  );
  return (
    <>
      {revealedUntil ? (
        <Notice icon={Eye}>
          Masked values are revealed to you until <ExactTime at={revealedUntil} />.
        </Notice>
      ) : (
        <Notice
          icon={EyeOff}
          action={
            mayResolve && (
              <Button size="sm" onClick={() => show(reveal)}>
                Reveal
              </Button>
            )
          }
        >
          Some values are masked.
        </Notice>
      )}
      {dialog}
    </>
  );
}

/** `brief` leaves out what does not bear on a decision. */
export function StandingNotices({ id, brief }: { id: string; brief?: boolean }): ReactNode {
  const query = useApi(auditPaths.standing(id));
  if (!query.data) return <QueryError query={query} label="this run’s verification" />;
  const { broken, erasedAt, importedAt, masked, revealedUntil, kin } = query.data;
  const forked = kin.find(({ fork }) => fork === id);
  return (
    <>
      {broken && (
        <Notice tone="danger" title={`This run’s history is broken at seq ${broken.seq}`}>
          <span className="block first-letter:uppercase">
            {broken.problem}. What is shown may not be what was recorded, and nothing can be resolved.
          </span>
        </Notice>
      )}
      {erasedAt && (
        <Notice icon={Eraser}>
          This run’s content was erased <RelativeTime at={erasedAt} />. Its steps and hashes remain.
        </Notice>
      )}
      {masked && <Masking id={id} revealedUntil={revealedUntil} />}
      {!brief && forked && (
        <Notice
          tone="fork"
          action={
            <ButtonLink size="sm" href={paths.forks(id, { left: forked.origin, right: id })}>
              Side by side
            </ButtonLink>
          }
        >
          Forked from run {forked.origin.slice(0, 8)}, at <VisibleText text={forked.node} />.
        </Notice>
      )}
      {!brief && importedAt && (
        <p className={`${ASIDE} -mt-2 text-sm text-muted`}>
          <Import />
          <span>
            Imported <RelativeTime at={importedAt} />. A log does not record replays, so its markers and turns are
            inferred.
          </span>
        </p>
      )}
    </>
  );
}
