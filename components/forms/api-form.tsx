/** A form whose fields are a request's body. The server checks them, and its problems appear beside their fields. */
'use client';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { Notice } from '@/components/ui/notice';
import { withBase } from '@/lib/api/base-path';
import type { Changeable, Postable } from '@/lib/api/client';
import { request } from '@/lib/client/request';
import { useHydrated } from '@/lib/client/use-hydrated';
import { Form } from './form';

type Field = (name: string) => { name: string; error?: string };

interface ApiFormProps<Answer> {
  path: Postable<unknown, Answer> | Changeable;
  method?: 'PATCH' | 'DELETE';
  /** Sent beside the fields. */
  fixed?: Record<string, unknown>;
  submit: string;
  danger?: boolean;
  /** Another button on the page is the main one. */
  quiet?: boolean;
  /** Adds a Cancel button. */
  onCancel?: () => void;
  /** The form stays busy until a returned promise settles. */
  onDone: (answer: Answer) => unknown;
  children?: ReactNode | ((field: Field) => ReactNode);
}

/** A full page load, because everything on screen belonged to someone else. It never resolves, so a form stays busy. */
export function enter(path: string): Promise<never> {
  location.replace(withBase(path));
  return new Promise(() => {});
}

export function ApiForm<Answer>({
  path,
  method,
  fixed,
  submit,
  danger,
  quiet,
  onCancel,
  onDone,
  children,
}: ApiFormProps<Answer>): ReactNode {
  const hydrated = useHydrated();
  const { mutate, error, isPending } = useMutation({
    mutationFn: (fields: FormData) =>
      request<Answer>(method ?? 'POST', path, { ...Object.fromEntries(fields), ...fixed }),
    onSuccess: (answer) => onDone(answer),
  });
  const field: Field = (name) => {
    const message = error?.problems.find((problem) => problem.path === `$.${name}`)?.message;
    return { name, error: message && `${message.charAt(0).toUpperCase()}${message.slice(1)}.` };
  };
  const button = (
    <Button
      type="submit"
      variant={danger ? 'danger' : quiet ? 'secondary' : 'primary'}
      busy={isPending}
      disabled={!hydrated}
    >
      {submit}
    </Button>
  );

  return (
    <Form className="flex flex-col gap-4" onSend={mutate}>
      {typeof children === 'function' ? children(field) : children}
      {error?.problems.length === 0 && <Notice tone="danger">{error.message}</Notice>}
      {onCancel ? <Actions onCancel={onCancel}>{button}</Actions> : button}
    </Form>
  );
}
