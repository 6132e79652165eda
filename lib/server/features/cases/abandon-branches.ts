/**
 * Ends the branches of abandoned runs, at every depth. They can already begin no write, because each commit of one checks
 * its parent. This also runs as a job, for branches that open late and for a server that died part of the way.
 */
import { changesThings } from '@/lib/domain/driving/calls';
import { isTerminal } from '@/lib/domain/log/fold';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { abandon } from './close-run';

const OPEN_BRANCH = `parent_id is not null and state <> 'closed'`;

/** It steps through the index from one parent to the next. Without statistics, `distinct` would read every run. */
const ORPHANS = `
  with recursive parent (parent_id) as (
    (select parent_id from runs where ${OPEN_BRANCH} order by parent_id limit 1)
    union all
    select (select parent_id from runs where ${OPEN_BRANCH} and parent_id > parent.parent_id order by parent_id limit 1)
    from parent where parent.parent_id is not null)
  select branch.id from parent,
    lateral (select id from runs where parent_id = parent.parent_id and ${OPEN_BRANCH} offset 0) as branch
  where 'RunAbandoned' = (
    select kind from events where run_id = parent.parent_id and seq = (select length - 1 from runs where id = parent.parent_id))`;

/** A write that is under way is left to report its result, which spares a person the doubt. Gives whether it ended the run. */
async function abandonBranch(run: Draft): Promise<boolean> {
  const { open, status } = run.fold;
  if (isTerminal(status) || (run.cause === 'driven' && open && changesThings(open.call))) return false;
  await abandon(run, { actor: MACHINE_ACTOR, route: 'family', reason: 'The run that started it was abandoned.' }, true);
  return true;
}

export async function closeAbandonedBranches({ database, ledger }: Kernel): Promise<void> {
  for (let ended = true; ended; ) {
    ended = false;
    for (const [id] of await database.query<[string]>(ORPHANS))
      ended = (await ledger.transact(id, abandonBranch)) || ended;
  }
}
