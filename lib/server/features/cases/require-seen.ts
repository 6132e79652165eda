/** Binds an action to what its maker saw. Every command that decides about a case calls this inside its own transaction. */
import { desc, eq } from 'drizzle-orm';
import type { CaseView } from '@/lib/api/cases/case-answers';
import type { Actor } from '@/lib/domain/access/roles';
import { type Route, VERDICT_WORDS } from '@/lib/domain/cases/casework';
import { type Standpoint, unseenFrom } from '@/lib/domain/cases/circumstances';
import { Refusal } from '@/lib/domain/refusal';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readerOf } from '@/lib/server/visibility/payloads';
import { caseEvent } from './case-events';
import { caseView } from './case-view';
import { endingWords } from './circumstances';
import { otherClaimedIds } from './claimed-ids';
import { requireRun, routeOf } from './decision';
import { resolutions } from './tables';

export interface Sight extends Omit<Standpoint, 'person' | 'givesOtherId'> {
  actor: Actor;
  route?: Route;
  /** The case. For an action on the whole run it is left out, and is whatever the run waits at. */
  seq?: number;
  /** The hash of the log's last event, for an action that appends. */
  expectedHead?: string;
  /** The result that they give, if its provider id is to be compared with the agent's claim. */
  output?: Json;
}

const MOST_LISTED = 5;

/** Who moved the log, if the case itself does not show that. */
async function whatMoved({ database }: Kernel, run: Draft, { ending }: CaseView): Promise<string> {
  if (ending) return endingWords(ending);
  const [latest] =
    run.record.summary.byPerson === run.length - 1
      ? await database.db
          .select()
          .from(resolutions)
          .where(eq(resolutions.runId, run.id))
          .orderBy(desc(resolutions.at))
          .limit(1)
      : [];
  if (!latest) return 'The run has gone on.';
  const approval = latest.approver ? `, with the approval of ${latest.approver.name},` : '';
  return `${latest.actor.name}${approval} has settled step ${latest.seq}: ${VERDICT_WORDS[latest.verdict]}.`;
}

function adviceFor(route: Route, seen: string): string {
  if (route === 'v1') return 'Decide in the console, or with drydock resolve.';
  return route === 'command_line' ? `If you still mean it, send it again with --seen ${seen}` : 'Look again.';
}

/** Refuses, saying what has changed and who did it, unless the actor has seen the case as it now stands. */
export async function requireSeen(services: Kernel, run: Draft, sight: Sight): Promise<void> {
  const { actor, route = routeOf(actor), seen, verdict, output, expectedHead = run.headHash } = sight;
  requireRun(run);
  const moved = expectedHead !== run.headHash;
  if (!moved && seen === undefined && verdict === undefined) return;
  const seq = sight.seq ?? run.fold.open?.seq ?? run.fold.statusSeq;
  const place = { runId: run.id, seq };
  const view = await caseView(services, actor, place);
  const givesOtherId =
    output !== undefined &&
    view.reports.length > 0 &&
    (await otherClaimedIds(readerOf(services, actor), await caseEvent(services, place), output)).length > 0;
  const mayApprove = sight.mayApprove ?? route !== 'console';
  // Once the log has moved, what a run waits at may be another case than the one that was seen.
  const unseen =
    moved && sight.seq === undefined
      ? []
      : unseenFrom({ person: actor.person, seen, verdict, mayApprove, givesOtherId }, view.circumstances);
  const changes = unseen.map(({ text }) => text);
  if (moved && changes.length === 0) changes.push(await whatMoved(services, run, view));
  if (changes.length === 0) return;
  const more = changes.length > MOST_LISTED ? [`And ${changes.length - MOST_LISTED} more.`] : [];
  const twice = givesOtherId ? ['Your result has another provider id, so the write may have been made twice.'] : [];
  const advice = moved ? 'Look again.' : adviceFor(route, view.seen);
  const message = ['Nothing was recorded.', ...changes.slice(0, MOST_LISTED), ...more, ...twice, advice].join(' ');
  throw new Refusal('stale', message, { changes, seen: view.seen });
}
