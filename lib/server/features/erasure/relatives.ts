/** The runs that hold a run's content too, and so are erased with it. */

import { type FamilyMember, familyMembers } from '@/lib/server/ledger/family';
import { shareProject } from '@/lib/server/ledger/projects';
import type { Database } from '@/lib/server/platform/db/database';

export interface Relative extends FamilyMember {
  /** It is outside the run's own family. */
  holdsCopy?: true;
}

/** A fork begins with its origin's events, and a write that was not made twice has the first one's result. */
const HOLDERS = `select holder from unnest($1::uuid[]) as source, lateral (
  select run_id as holder from writes where copy_run = source
  union select run_id from events where ref = source::text and seq = 0) as holders
  where ${shareProject('holder', 'source')}`;

/**
 * The run's family, the families that hold copies of it, and so on. Each comes before the one that it copied, because
 * erasing a run removes what links it to that one.
 */
export async function relativesOf(database: Database, runId: string): Promise<Relative[]> {
  const found = new Map<string, Relative>();
  const asked = [runId];
  for (const id of asked) {
    if (found.has(id)) continue;
    const members = (await familyMembers(database, id)).reverse();
    for (const member of members) found.set(member.id, id === runId ? member : { ...member, holdsCopy: true });
    for (const [holder] of await database.query<[string]>(HOLDERS, [members.map(({ id }) => id)])) asked.push(holder);
  }
  return [...found.values()].filter(({ id, erased }) => !erased || id === runId).reverse();
}
