'use client';
import { ChevronRight, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import { Link } from '@/components/ui/link';
import { Page, PageHeader } from '@/components/ui/page';
import { Empty, Loaded } from '@/components/ui/states';
import { toolPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { useApi } from '@/lib/client/use-api';
import { PauseWords } from './tool-page';

export function WriteTools(): ReactNode {
  return (
    <Page>
      <PageHeader title="Tools">Those that make writes. Open one to pause it, or to see what it has done.</PageHeader>
      <Loaded query={useApi(toolPaths.all(), { refetchInterval: 5000 })} label="the tools">
        {(tools) =>
          tools.length === 0 ? (
            <Empty card icon={Wrench} title="No tool makes writes yet" />
          ) : (
            <ul aria-label="Tools" className="card divide-y overflow-hidden">
              {tools.map(({ name, pause, askAbove, secondPersonAbove, limit }) => (
                <li key={name}>
                  <Link
                    href={paths.tool(name)}
                    className="flex min-h-12 items-center gap-3 px-4 py-2.5 -outline-offset-2 hover:bg-page"
                  >
                    <span className="min-w-0 flex-1">
                      <code className="block font-medium wrap-anywhere">
                        <VisibleText text={name} />
                      </code>
                      <span className="block text-sm text-muted">
                        {pause && <PauseWords pause={pause} />} {askAbove && `Asks first above ${askAbove}.`}{' '}
                        {limit && `At most ${limit.amount} in any ${limit.per}.`}{' '}
                        {secondPersonAbove && `Takes a second person above ${secondPersonAbove}.`}
                      </span>
                    </span>
                    {pause && <Badge tone="accent">Paused</Badge>}
                    <ChevronRight className="size-4 shrink-0 text-muted" />
                  </Link>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}
