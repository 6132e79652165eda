'use client';
import { useMutation } from '@tanstack/react-query';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiForm, enter } from '@/components/forms/api-form';
import { Badge } from '@/components/ui/badge';
import { TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { PageHeader } from '@/components/ui/page';
import type { SignInOptions } from '@/lib/api/access/access';
import { api, at } from '@/lib/api/client';
import { post } from '@/lib/client/request';
import { useHydrated } from '@/lib/client/use-hydrated';
import type { UserRole } from '@/lib/domain/access/roles';
import { PEOPLE_ROLES, ROLE_WORDS } from './roles';
import { SingleSignOn } from './single-sign-on';

function DemoRoles({ next }: { next: string }): ReactNode {
  const hydrated = useHydrated();
  const { mutate, error, isPending } = useMutation({
    mutationFn: (role: UserRole) => post(at(api['sign-in'].demo), { role }),
    onSuccess: () => enter(next),
  });
  return (
    <div className="flex flex-col gap-2">
      {PEOPLE_ROLES.map((role) => (
        <button
          key={role}
          type="button"
          disabled={!hydrated || isPending}
          onClick={() => mutate(role)}
          className="flex items-center gap-3 rounded-md border px-3.5 py-2.5 text-left transition-colors hover:border-line-strong hover:bg-sunken"
        >
          <span className="min-w-0 flex-1">
            <span className="flex items-center gap-2 font-medium">
              Sign in as {role}
              {role === 'operator' && <Badge tone="accent">Start here</Badge>}
            </span>
            <span className="block text-sm text-muted">{ROLE_WORDS[role].may}</span>
          </span>
          <ChevronRight className="size-4 shrink-0 text-muted" />
        </button>
      ))}
      {error && <Notice tone="danger">{error.message}</Notice>}
    </div>
  );
}

function PasswordForm({ next, quiet }: { next: string; quiet?: boolean }): ReactNode {
  return (
    <ApiForm path={at(api['sign-in'])} submit="Sign in" quiet={quiet} onDone={() => enter(next)}>
      {(field) => (
        <>
          <TextField
            label="Email"
            type="email"
            autoComplete="username"
            required
            autoFocus={!quiet}
            {...field('email')}
          />
          <TextField label="Password" type="password" autoComplete="current-password" required {...field('password')} />
        </>
      )}
    </ApiForm>
  );
}

function FoldedPasswordForm({ label, next }: { label: string; next: string }): ReactNode {
  return (
    <details className="-mb-2 border-t pt-2">
      <summary className="py-3 text-sm text-muted hover:text-ink sm:py-2">{label}</summary>
      <div className="my-2">
        <PasswordForm next={next} quiet />
      </div>
    </details>
  );
}

export function SignIn({
  options,
  next,
  failure,
}: {
  options?: SignInOptions;
  next: string;
  failure?: string;
}): ReactNode {
  if (options?.demo) {
    return (
      <>
        <PageHeader title="Try the demo">A $2,400.00 refund needs a person. Choose who you are.</PageHeader>
        <DemoRoles next={next} />
        <FoldedPasswordForm label="Use an account you created" next={next} />
      </>
    );
  }
  return (
    <>
      <PageHeader title="Sign in" />
      {options?.needsSetup && (
        <Notice tone="info" title="There is no admin yet">
          Open the one-time link that the server printed when it started.
        </Notice>
      )}
      {options?.sso ? (
        <>
          <SingleSignOn name={options.sso.name} next={next} failure={failure} />
          <FoldedPasswordForm label="Use a password instead" next={next} />
        </>
      ) : (
        <>
          <PasswordForm next={next} />
          <p className="text-center text-sm text-balance text-muted">
            Forgot your password? Ask an admin for a reset link.
          </p>
        </>
      )}
    </>
  );
}
