/** What a run, or a branch under it, needs from a person. */
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { ButtonLink } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { SteadyNotices } from '@/components/ui/steady-notices';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { RunDetail } from '@/lib/api/runs/runs';
import { useMay } from '@/lib/client/access/me';
import { isOpenWorkflow } from '@/lib/client/runs/open-workflow';
import { BRANCH_POLL_MS } from '@/lib/client/runs/runs';
import { useApi } from '@/lib/client/use-api';
import { CAUSES } from '@/lib/domain/driving/causes';
import { isPending } from '@/lib/domain/runs/step-outcome';
import { withPathWords } from '@/lib/json/path';
import { Headline } from './headline';
import { PendingBranches } from './pending-branches';
import { isStuck, STATE_LOOKS } from './state-badge';

function WhyStuck({ run }: { run: RunDetail }): ReactNode {
  const mayResolve = useMay('resolve');
  const { tone, icon } = STATE_LOOKS[run.state];
  const open = isPending(run.headline?.outcome) ? run.headline : undefined;
  const seq = open?.changesThings || run.state !== 'stalled' ? run.waitsAt : undefined;
  const action = seq !== undefined && mayResolve && (
    <ButtonLink
      href={paths.resolve(run.id, seq)}
      variant={tone === 'accent' ? 'accent' : 'secondary'}
      className="max-sm:w-full"
    >
      {CAUSES[run.cause].action ?? 'Resolve'}
    </ButtonLink>
  );
  return (
    <Notice
      tone={tone}
      icon={icon}
      title={open ? <Headline run={run} /> : run.state === 'parked' && <VisibleText text={run.lastWords ?? ''} />}
      action={action}
    >
      {CAUSES[run.cause].words}
      {run.mismatch && (
        <Link href={paths.run(run.id, { seq: run.mismatch.seq })} className="link block">
          <VisibleText text={withPathWords(run.mismatch.message)} />
        </Link>
      )}
    </Notice>
  );
}

export function RunNeeds({ run }: { run: RunDetail }): ReactNode {
  const enabled = isOpenWorkflow(run);
  const { data, error } = useApi(runPaths.pending(run.id), { enabled, refetchInterval: BRANCH_POLL_MS });
  const inBranches = enabled && (data ? data.runs.length > 0 : error !== null);
  return (
    <SteadyNotices
      label="What this run needs"
      any={isStuck(run.state) || inBranches}
      ended={<Notice>This run has moved on since you opened it.</Notice>}
    >
      {isStuck(run.state) && <WhyStuck run={run} />}
      {inBranches && <PendingBranches root={run.id} />}
    </SteadyNotices>
  );
}
