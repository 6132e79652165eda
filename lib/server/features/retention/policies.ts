/** A project's policy is its latest change in the action log, so none can be in force that is not on record. */
import { eq } from 'drizzle-orm';
import type { Policy } from '@/lib/api/retention/retention';
import type { Actor } from '@/lib/domain/access/roles';
import { OFF, type Periods } from '@/lib/domain/retention/retention';
import { actionPages, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { actions } from '@/lib/server/ledger/actions/tables';
import type { Database } from '@/lib/server/platform/db/database';

const CHANGE = 'retention.change';

interface Change {
  project: string;
  finish_idle_days: number | 'never';
  erase_closed_days: number | 'never';
}

const daysIn = (given: unknown): number | null => (typeof given === 'number' ? given : null);

/** By project. One that was never given a policy is absent. */
export async function readPolicies({ db }: Database): Promise<Map<string, Policy>> {
  const policies = new Map<string, Policy>();
  for await (const rows of actionPages(db, eq(actions.action, CHANGE))) {
    for (const { at, actor, detail } of rows.flatMap((row) => readEntry<Change>(row) ?? [])) {
      policies.set(detail.project, {
        project: detail.project,
        finishIdleDays: daysIn(detail.finish_idle_days),
        eraseClosedDays: daysIn(detail.erase_closed_days),
        changed: { at: Date.parse(at), by: actor.name },
      });
    }
  }
  return policies;
}

export async function policyOf(database: Database, project: string): Promise<Policy> {
  return (await readPolicies(database)).get(project) ?? { project, ...OFF };
}

/** Setting what is already in force records nothing. */
export async function setPolicy(
  database: Database,
  actor: Actor,
  project: string,
  { finishIdleDays, eraseClosedDays }: Periods,
): Promise<Policy> {
  const current = await policyOf(database, project);
  if (current.finishIdleDays === finishIdleDays && current.eraseClosedDays === eraseClosedDays) return current;
  const change: Change = {
    project,
    finish_idle_days: finishIdleDays ?? 'never',
    erase_closed_days: eraseClosedDays ?? 'never',
  };
  await logAction(database.db, actor, { action: CHANGE, detail: { ...change } });
  return policyOf(database, project);
}
