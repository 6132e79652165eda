'use client';
import { useMutation } from '@tanstack/react-query';
import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { enter } from '@/components/forms/api-form';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { api, at } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { useMe } from '@/lib/client/access/me';
import { type ApiError, post } from '@/lib/client/request';
import { ROLE_WORDS } from './roles';

/** A session that has already ended is as good as signed out. */
function unlessEnded(error: ApiError): void {
  if (error.code !== 'unauthorized') throw error;
}

/** The foot of the shell's menu. */
export function Account(): ReactNode {
  const me = useMe();
  const { mutate, error, isPending } = useMutation({
    mutationFn: () => post(at(api['sign-out'])).catch(unlessEnded),
    onSuccess: () => enter(paths.signIn()),
  });
  return (
    <div className="flex flex-wrap items-center gap-3">
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{me.name}</p>
        <p className="text-sm text-muted">{ROLE_WORDS[me.role].name}</p>
      </div>
      {me.kind === 'user' && (
        <Button size="sm" busy={isPending} onClick={() => mutate()}>
          <LogOut />
          Sign out
        </Button>
      )}
      {error && <Notice tone="danger">{error.message}</Notice>}
    </div>
  );
}
