'use client';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { useTimeZone } from '@/components/ui/display';
import { Download } from '@/components/ui/download';
import { CopyableFact, Facts } from '@/components/ui/facts';
import { Findings } from '@/components/ui/findings';
import { Notice } from '@/components/ui/notice';
import { Panel } from '@/components/ui/panel';
import { ProgressBar } from '@/components/ui/progress-bar';
import { Loaded } from '@/components/ui/states';
import { ExactTime, RelativeTime } from '@/components/ui/time';
import { auditPaths } from '@/lib/api/addresses';
import type { Integrity as IntegrityView } from '@/lib/api/audit/audit-answers';
import { verificationWords } from '@/lib/api/audit/audit-words';
import { countOf, formatExact } from '@/lib/client/format';
import { post } from '@/lib/client/request';
import { useApi } from '@/lib/client/use-api';
import { useLongWork } from '@/lib/client/use-long-work';

function Verdict({ last }: Pick<IntegrityView, 'last'>): ReactNode {
  const zone = useTimeZone();
  if (!last) return <Notice title="Not checked">Nobody has verified this store yet.</Notice>;
  const { title, details } = verificationWords(last, (at) => formatExact(at, zone));
  const tone = last.verdict === 'broken' ? 'danger' : last.checkpoints.length > 0 ? 'good' : 'neutral';
  return (
    <Notice tone={tone} title={title}>
      <Findings findings={last.findings} linked />
      <p>{details.join(' ')}</p>
      <p className="mt-1">
        Verified <RelativeTime at={last.at} /> by <bdi>{last.by}</bdi>.
      </p>
    </Notice>
  );
}

export function Integrity(): ReactNode {
  const query = useApi(auditPaths.integrity());
  const verify = useLongWork();
  const sign = useMutation({
    mutationFn: () => post(auditPaths.checkpoints()),
    onSuccess: () => query.refetch(),
  });
  return (
    <Loaded query={query} label="verification">
      {({ last, checkpoints, keyFingerprint }) => (
        <>
          <Panel
            title="History"
            lead="Hashes every event and action again, and compares them with the signed checkpoints."
            action={
              <Button
                variant="primary"
                busy={verify.isPending}
                onClick={() => verify.mutate({ path: auditPaths.verify() })}
              >
                Verify now
              </Button>
            }
          >
            {verify.error && (
              <Notice tone="danger" title="Not checked">
                {verify.error.message}
              </Notice>
            )}
            <div aria-live="polite">
              {verify.isPending ? <ProgressBar label="Events checked" {...verify.progress} /> : <Verdict last={last} />}
            </div>
          </Panel>

          <Panel
            title="Checkpoints"
            lead="Each is a signed list of where every run stood, kept outside the database. A run that is rewritten or deleted afterwards shows."
            action={
              <Button busy={sign.isPending} onClick={() => sign.mutate()}>
                Sign one now
              </Button>
            }
          >
            {sign.error && <Notice tone="danger">{sign.error.message}</Notice>}
            {checkpoints.length === 0 ? (
              <p className="text-sm">None has been signed yet.</p>
            ) : (
              <ul className="divide-y border-t text-sm">
                {checkpoints.map(({ at, runs, actions }) => (
                  <li key={at} className="flex flex-wrap justify-between gap-x-4 py-2 last:pb-0">
                    <ExactTime at={at} className="tabular-nums" />
                    <span className="text-muted">
                      {countOf(runs, 'run')}, {countOf(actions, 'action')}
                    </span>
                  </li>
                ))}
              </ul>
            )}
          </Panel>

          <Panel
            title="Check it yourself"
            lead="A bundle holds the original events, the actions and the checkpoints, and is verified with no server. Keep your own copy of the key from today on."
            action={
              <div className="flex flex-wrap gap-2">
                <Download href={auditPaths.publicKey()}>Public key</Download>
                <Download href={auditPaths.bundle()}>Bundle of everything</Download>
              </div>
            }
          >
            <Facts>
              <CopyableFact
                label="Command"
                text="drydock verify drydock-bundle.jsonl --public-key drydock-public-key.pem"
              />
              <CopyableFact label="Key fingerprint" text={keyFingerprint} />
            </Facts>
          </Panel>
        </>
      )}
    </Loaded>
  );
}
