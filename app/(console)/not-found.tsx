'use client';
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { ButtonLink } from '@/components/ui/button';
import { Page } from '@/components/ui/page';
import { Empty } from '@/components/ui/states';
import { paths } from '@/lib/api/paths';

export default function NotFound(): ReactNode {
  return (
    <Page>
      <h1 className="sr-only">Not found</h1>
      <Empty icon={SearchX} title="Nothing is at this address">
        <p>The link may be cut short, or come from another Drydock.</p>
        <ButtonLink href={paths.runs()} className="mt-4 text-ink">
          See all runs
        </ButtonLink>
      </Empty>
    </Page>
  );
}
