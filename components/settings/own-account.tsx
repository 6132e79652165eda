'use client';
import type { ReactNode } from 'react';
import { NewPasswordField } from '@/components/access/link-form';
import { ROLE_WORDS } from '@/components/access/roles';
import { Button } from '@/components/ui/button';
import { Fact, Facts } from '@/components/ui/facts';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { useMe } from '@/lib/client/me';
import { FormDialog, useDialogSlot } from './form-dialog';
import { Section } from './section';

export function OwnAccount(): ReactNode {
  const me = useMe();
  const { dialog, show, close } = useDialogSlot();
  const changePassword = (
    <FormDialog
      title="Change your password"
      path="/api/me/password"
      submit="Change password"
      onClose={close}
      receipt={() => (
        <Notice tone="good" title="Your password is changed">
          You are signed out everywhere else.
        </Notice>
      )}
    >
      {(field) => (
        <>
          <TextField
            label="Current password"
            type="password"
            autoComplete="current-password"
            required
            {...field('current')}
          />
          <NewPasswordField label="New password" {...field('password')} />
        </>
      )}
    </FormDialog>
  );
  return (
    <Section
      lead="What you do is recorded under this name."
      action={me.kind === 'user' && <Button onClick={() => show(changePassword)}>Change password</Button>}
    >
      <div className="card p-4">
        <Facts>
          <Fact label="Name">{me.name}</Fact>
          <Fact label="Role">
            {ROLE_WORDS[me.role].name} <span className="text-muted">· {ROLE_WORDS[me.role].may}</span>
          </Fact>
        </Facts>
      </div>
      {dialog}
    </Section>
  );
}
