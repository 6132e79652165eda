/** How a branch reads on the step that starts it. */
import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import type { Lane } from '@/lib/api/runs/timeline';
import { countOf } from '@/lib/client/format';
import { Headline } from './headline';
import { StateBadge } from './state-badge';

/** Its latest write or call, else how it ended. */
export function LaneWork({ lane }: { lane: Lane }): ReactNode {
  return (
    <span className={lane.headline?.changesThings ? 'font-semibold text-ink' : 'text-ink'}>
      {lane.headline ? <Headline run={lane} /> : <VisibleText text={lane.lastWords ?? 'No calls'} />}
    </span>
  );
}

export function LaneFlags({ lane: { state, status, writes, copies, inherited } }: { lane: Lane }): ReactNode {
  return (
    <>
      {status !== 'completed' && <StateBadge state={state} status={status} />}
      {writes > 1 && <Badge>{countOf(writes, 'write')}</Badge>}
      {(inherited || (copies > 0 && writes === 0)) && <Badge icon={Copy}>Copy</Badge>}
    </>
  );
}
