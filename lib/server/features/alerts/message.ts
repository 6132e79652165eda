/** What an alert says, whatever its format. It reads payloads as an auditor does, so masked fields stay masked. */

import { ALERT_WORDS, type AlertKind } from '@/lib/api/alerts/alerts';
import { paths } from '@/lib/api/paths';
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { VERDICT_WORDS } from '@/lib/domain/cases/casework';
import { CAUSES } from '@/lib/domain/driving/causes';
import { isHead } from '@/lib/domain/log/events';
import { HOLD_WORDS } from '@/lib/domain/writes/hold';
import { member, stringOf } from '@/lib/json/value';
import { caseView } from '@/lib/server/features/cases/case-view';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { shownEvent } from '@/lib/server/visibility/shown-events';
import type { deliveries } from './tables';

export interface Message {
  kind: AlertKind;
  at: number;
  /** "$2,400.00 refund for ORD-4400, unconfirmed for 6 min". */
  title: string;
  detail: string;
  link: string;
  /** Equal for every alert about one case. */
  incident: string;
  /** A webhook's `data`. */
  data: Record<string, unknown>;
}

const READER: Actor = { kind: 'token', id: 'alerts', name: 'Alerts', role: 'auditor', person: 'alerts' };

export async function messageOf(
  services: Kernel,
  {
    id,
    kind,
    at,
    runId,
    seq,
    data,
  }: Pick<typeof deliveries.$inferSelect, 'id' | 'kind' | 'at' | 'runId' | 'seq' | 'data'>,
  origin: string,
): Promise<Message> {
  if (runId === null || seq === null) {
    const title = `${ALERT_WORDS[kind]} from Drydock`;
    const link = origin + paths.inbox();
    return { kind, at, title, detail: 'Nothing needs doing.', link, incident: id, data: data ? JSON.parse(data) : {} };
  }

  const view = await caseView(services, READER, { runId, seq });
  const head = (await shownEvent({ ...services, actor: READER }, { runId, seq: 0 }))?.event;
  const decision = view.receipt?.decision ?? view.hold?.release;
  const minutes = Math.floor((at - view.since) / 60_000);
  const waiting = `${view.hold?.waiting ? 'held before sending' : view.kind === 'write' ? 'unconfirmed' : 'waiting'}${minutes > 0 ? ` for ${minutes} min` : ''}`;
  const standing = kind === 'parked' || kind === 'overdue' ? waiting : ALERT_WORDS[kind].toLowerCase();
  const outcome = kind === 'resolved' ? decision : undefined;
  const title = `${view.summary}, ${outcome ? VERDICT_WORDS[outcome.verdict] : standing}`;
  const proposer = kind === 'approval_needed' ? view.proposal?.by : undefined;
  const why = outcome
    ? `Recorded by ${outcome.by.name}.`
    : proposer
      ? `Proposed by ${proposer.name}.`
      : view.hold?.waiting
        ? HOLD_WORDS[view.hold.reason]
        : view.open && !view.driverAlive && CAUSES[view.cause].words;
  const project = view.project === DEFAULT_PROJECT ? undefined : view.project;
  const link = origin + paths.resolve(runId, seq);
  return {
    kind,
    at,
    title,
    detail: `${view.runName}${project ? ` in ${project}` : ''}${why ? `: ${why}` : ''}`,
    link,
    incident: `drydock/${runId}/${seq}`,
    data: {
      run_id: runId,
      project,
      thread_id: (head && isHead(head) && stringOf(member(head.payload.input, 'thread_id'))) || null,
      seq,
      tool: view.write?.tool,
      summary: view.summary,
      verdict: outcome?.verdict,
      by: (outcome?.by ?? proposer)?.name,
      url: link,
    },
  };
}
