'use client';
import type { ReactNode } from 'react';
import { FormDialog, useDialogSlot } from '@/components/forms/form-dialog';
import { Section } from '@/components/forms/settings-section';
import { Button } from '@/components/ui/button';
import { Fact, Facts } from '@/components/ui/facts';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { api, at } from '@/lib/api/client';
import { useMe } from '@/lib/client/access/me';
import { useApi } from '@/lib/client/use-api';
import { NewPasswordField } from './link-form';
import { ROLE_WORDS } from './roles';

export function OwnAccount(): ReactNode {
  const me = useMe();
  const { data: account } = useApi(at(api.me.account));
  const { dialog, show, close } = useDialogSlot();
  const changePassword = (
    <FormDialog
      title="Change your password"
      path={at(api.me.password)}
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
      action={account?.hasPassword && <Button onClick={() => show(changePassword)}>Change password</Button>}
    >
      <div className="card p-4">
        <Facts>
          <Fact label="Name">{me.name}</Fact>
          <Fact label="Role">
            {ROLE_WORDS[me.role].name} <span className="text-muted">· {ROLE_WORDS[me.role].may}</span>
          </Fact>
          {me.kind === 'user' && account && (
            <Fact label="Sign-in">{account.hasPassword ? 'Password' : 'Single sign-on'}</Fact>
          )}
        </Facts>
      </div>
      {dialog}
    </Section>
  );
}
