'use client';
/** Where a one-time link lands: the first admin's, an invitation or a password reset. */

import type { ReactNode } from 'react';
import { ApiForm, enter } from '@/components/forms/api-form';
import { ButtonLink } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { PageHeader } from '@/components/ui/page';
import type { LinkView } from '@/lib/api/access/access';
import { api, at } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { LIMITS } from '@/lib/domain/limits';

export function NewPasswordField(props: { label: string; name: string; error?: string }): ReactNode {
  const hint = props.error ? undefined : `At least ${LIMITS.shortestPassword} characters.`;
  return <TextField type="password" autoComplete="new-password" required hint={hint} {...props} />;
}

function wordsFor({ kind, role }: LinkView): { title: string; lead: string; submit: string } {
  switch (kind) {
    case 'setup':
      return {
        title: 'Create the first admin',
        lead: 'You can then invite people and give your agents tokens.',
        submit: 'Create account',
      };
    case 'invitation':
      return { title: 'Create your account', lead: `You are invited with the ${role} role.`, submit: 'Create account' };
    case 'reset':
      return { title: 'Choose a new password', lead: 'This signs you out everywhere else.', submit: 'Set password' };
  }
}

export function LinkForm({ secret, link }: { secret: string; link: LinkView }): ReactNode {
  const { title, lead, submit } = wordsFor(link);
  const joining = link.kind !== 'reset';
  return (
    <>
      <PageHeader title={title}>{lead}</PageHeader>
      <ApiForm path={at(api['sign-in'].link)} fixed={{ secret }} submit={submit} onDone={() => enter('/')}>
        {(field) => (
          <>
            {joining && (
              <TextField
                label="Name"
                autoComplete="name"
                required
                autoFocus
                hint="Shown beside everything you resolve."
                {...field('name')}
              />
            )}
            <TextField
              label="Email"
              type="email"
              autoComplete="username"
              required
              defaultValue={link.email ?? ''}
              readOnly={link.email !== null}
              {...field('email')}
            />
            <NewPasswordField label={joining ? 'Password' : 'New password'} {...field('password')} />
          </>
        )}
      </ApiForm>
    </>
  );
}

export function DeadLink({ reason }: { reason: string }): ReactNode {
  return (
    <>
      <PageHeader title="This link does not work">{reason} An admin can give you a new one.</PageHeader>
      <ButtonLink href={paths.signIn()}>Go to sign-in</ButtonLink>
    </>
  );
}
