/** What an alert says, whatever its format. It reads payloads as an auditor does, so masked fields stay masked. */

import { ALERT_WORDS, type AlertKind } from '@/lib/api/alerts/alerts';
import type { CaseView, Decision } from '@/lib/api/cases/case-answers';
import { paths } from '@/lib/api/paths';
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { NOTE_WORDS, VERDICT_WORDS } from '@/lib/domain/cases/casework';
import { countOf } from '@/lib/domain/counts';
import { CAUSES } from '@/lib/domain/driving/causes';
import { isHead } from '@/lib/domain/log/events';
import { HOLD_WORDS } from '@/lib/domain/writes/hold';
import { member, stringOf } from '@/lib/json/value';
import { caseView } from '@/lib/server/features/cases/case-view';
import type { Said } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { shownEvent } from '@/lib/server/visibility/shown-events';
import { type Incidents, incidentsOfCase } from './incidents';
import { isCaseOf, type OutageFacts } from './outages';
import { type Delivery, deliveries } from './tables';

export interface Message {
  kind: AlertKind;
  at: number;
  /** "$2,400.00 refund for ORD-4400, unconfirmed for 6 min". */
  title: string;
  detail: string;
  /** What the person who caused it wrote. */
  note?: string;
  link: string;
  incidents: Incidents;
  /** A webhook's `data`. */
  data: Record<string, unknown>;
}

const READER: Actor = { kind: 'token', id: 'alerts', name: 'Alerts', role: 'auditor', person: 'alerts' };

/** What a person did, for an alert that one caused. */
interface Deed {
  by: string;
  sentence: string;
  /** In place of the words for the alert's kind. */
  standing?: string;
  note?: string;
}

/** An alert that 0.1.0 queued has nothing in `said`, and is worded from the case. */
function deedOf(kind: AlertKind, said: Partial<Said>, view: CaseView, outcome: Decision | undefined): Deed | undefined {
  if (outcome)
    return {
      by: outcome.by.name,
      sentence: `Recorded by ${outcome.by.name}.`,
      standing: VERDICT_WORDS[outcome.verdict],
    };
  const note = view.notes.find(({ id }) => id === said.note);
  const ender = kind === 'abandoned' ? view.ending?.by : undefined;
  const by = said.by ?? (kind === 'approval_needed' ? view.proposal?.by.name : ender);
  if (by === undefined) return undefined;
  switch (kind) {
    case 'approval_needed':
      return { by, sentence: `Proposed by ${by}.` };
    case 'abandoned':
      return { by, sentence: `Abandoned by ${by}.`, note: view.ending?.reason };
    case 'handed_over':
      return {
        by,
        sentence: `Handed over by ${by}.`,
        standing: `handed over to ${said.to ?? 'whoever is next on call'}`,
      };
    case 'rejected':
      return said.withdrawn
        ? {
            by,
            sentence: `${by} withdrew their request for approval.`,
            standing: 'request withdrawn',
            note: note?.text,
          }
        : { by, sentence: `${by} rejected the request of ${said.requestedBy}.`, note: note?.text };
    default:
      return { by, sentence: `${by} ${NOTE_WORDS[note?.kind ?? 'note']}.`, note: note?.text };
  }
}

async function outageMessage(
  { database }: Kernel,
  { kind, at, outageId, data }: Delivery,
  origin: string,
): Promise<Message> {
  const { project, tool, needs, cases }: OutageFacts = JSON.parse(data ?? '');
  const isOver = kind === 'outage_over';
  const count = isOver ? cases : await database.db.$count(deliveries, isCaseOf(outageId ?? ''));
  const named = project === DEFAULT_PROJECT ? undefined : project;
  const what = `${countOf(count, tool ? `${tool} write` : 'run')}${named ? ` in ${named}` : ''}`;
  const link = origin + paths.inbox({ project: named, tool: tool || undefined });
  const incident = `drydock/outage/${outageId}`;
  return {
    kind,
    at,
    title: `${what} ${isOver ? 'no longer ' : ''}${count === 1 ? 'needs' : 'need'} a ${needs === 'approval' ? 'second ' : ''}person`,
    detail: isOver ? 'Nothing needs doing.' : 'So many came at once that they are not announced one by one.',
    link,
    incidents: isOver ? { resolve: [incident] } : { trigger: incident, resolve: [] },
    data: { project: named, tool: tool || undefined, count, url: link },
  };
}

export async function messageOf(services: Kernel, delivery: Delivery, origin: string): Promise<Message> {
  const { id, kind, at, runId, seq, data } = delivery;
  if (kind === 'outage' || kind === 'outage_over') return outageMessage(services, delivery, origin);
  if (runId === null || seq === null) {
    const title = `${ALERT_WORDS[kind]} from Drydock`;
    const link = origin + paths.inbox();
    const incidents = { trigger: id, resolve: [id] };
    return { kind, at, title, detail: 'Nothing needs doing.', link, incidents, data: data ? JSON.parse(data) : {} };
  }

  const view = await caseView(services, READER, { runId, seq });
  const head = (await shownEvent({ ...services, actor: READER }, { runId, seq: 0 }))?.event;
  const decision = view.receipt?.decision ?? view.hold?.release;
  const minutes = Math.floor((at - view.since) / 60_000);
  const isSetAside = view.cause === 'set_aside';
  const idle = isSetAside ? 'set aside' : 'waiting';
  const waiting = `${view.hold?.waiting ? 'held before sending' : view.kind === 'write' ? 'unconfirmed' : idle}${minutes > 0 ? ` for ${minutes} min` : ''}`;
  const said: Partial<Said> = data ? JSON.parse(data) : {};
  const outcome = kind === 'resolved' ? decision : undefined;
  const deed = deedOf(kind, said, view, outcome);
  const standing = kind === 'parked' || kind === 'overdue' ? waiting : ALERT_WORDS[kind].toLowerCase();
  const title = `${view.summary}, ${deed?.standing ?? standing}`;
  const stuck = view.hold?.waiting
    ? HOLD_WORDS[view.hold.reason]
    : (view.open || isSetAside) && !view.driverAlive && CAUSES[view.cause].words;
  const why = deed?.sentence ?? (stuck && [stuck, view.lookup?.answer?.why].filter(Boolean).join(' '));
  const project = view.project === DEFAULT_PROJECT ? undefined : view.project;
  const link = origin + paths.resolve(runId, seq);
  return {
    kind,
    at,
    title,
    detail: `${view.runName}${project ? ` in ${project}` : ''}${why ? `: ${why}` : ''}`,
    note: deed?.note,
    link,
    incidents: await incidentsOfCase(services.database.db, delivery, { runId, seq }),
    data: {
      run_id: runId,
      project,
      thread_id: (head && isHead(head) && stringOf(member(head.payload.input, 'thread_id'))) || null,
      seq,
      tool: view.write?.tool,
      summary: view.summary,
      verdict: outcome?.verdict,
      by: deed?.by,
      note: deed?.note,
      to: kind === 'handed_over' ? (said.to ?? null) : undefined,
      requested_by: said.requestedBy,
      withdrawn: said.withdrawn,
      set_aside: isSetAside || undefined,
      url: link,
    },
  };
}
