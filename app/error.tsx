'use client';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { Page } from '@/components/ui/page';

export default function PageError(): ReactNode {
  return (
    <Page width="narrow">
      <Notice
        tone="danger"
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        If reloading does not help, the server’s log or the browser’s console has the cause.
      </Notice>
    </Page>
  );
}
