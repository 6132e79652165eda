/** Only what needs a person. Each group is read from a partial index, so idle and closed runs cost it nothing. */

import type { Inbox, InboxItem } from '@/lib/api/cases/case-answers';
import { narrowed } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import type { ReviewKind } from '@/lib/domain/cases/casework';
import { type Cause, type CauseRule, causesWhere, INBOX_GROUPS, type InboxGroup } from '@/lib/domain/driving/causes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { placeKey } from '@/lib/server/ledger/place';
import { eachProject, inProjects } from '@/lib/server/ledger/projects';
import { activitySlot } from '@/lib/server/ledger/run-row';
import { type CaseLine, caseLines } from '@/lib/server/visibility/case-words';
import { describeWrites } from './describe-writes';
import { signatureOf } from './signatures';

export const INBOX_PAGE = 20;
/** A run that a person has just unparked is left alone this long, for its application to invoke it again. */
const RETRY_GRACE_MS = 15 * 60_000;
/** An event larger than this is named by its position, so that the inbox stays quick. */
const LARGEST_EVENT = 256_000;

/** The causes that fit, as a list in SQL. */
const listOf = (fits: (rule: CauseRule) => unknown): string => `'${causesWhere(fits).join("', '")}'`;

/** The position that a stopped run is about: its open call or wait, or else the write that it has just made, or its last event. */
const CASE_SEQ = `case when cause in (${listOf((rule) => rule.atLastEvent)}) 
  then coalesce((select seq from writes where run_id = runs.id and seq = length - 2), length - 1)
  else (record::json -> 'summary' -> 'fold' ->> 'statusSeq')::int end`;

const stopped = (group: InboxGroup): string => `
  select run.* from unnest(array[${listOf((rule) => rule.inbox === group)}]) as wanted (cause), ${eachProject('$2')}, lateral (
    select id, ${CASE_SEQ} as seq, last_at as since from runs
    where length > 0 and state in ('parked', 'blocked', 'stalled') and cause = wanted.cause and project = scope.project
      and slot <= case when wanted.cause in (${listOf((rule) => rule.awaitsInvoke)}) then $1::float8 else 'infinity' end
      and not exists (select from proposals where run_id = runs.id and seq = length - 1 and status = 'pending' offset 0)
    order by slot limit $LIMIT
  ) as run`;

const CANDIDATES: Record<InboxGroup, string> = {
  parked: stopped('parked'),
  held: stopped('held'),
  stalled: stopped('stalled'),
  blocked: stopped('blocked'),
  approval: `
    select run_id as id, seq, at as since from proposals
    where status = 'pending' and (select length = seq + 1 and state <> 'in_flight' and ${inProjects('$2')} from runs where id = run_id)`,
  waiting: stopped('waiting'),
  // A write that is still open is either in flight, or in a group above with its reviews beside it.
  review: `
    select run_id as id, seq, at as since from reviews
    where closed_at is null and
      (select (length > seq + 1 or state in ('idle', 'closed')) and ${inProjects('$2')} from runs where id = run_id)
      and not exists (
        select from reviews as twin where twin.run_id = reviews.run_id and twin.seq = reviews.seq
          and twin.closed_at is null and (twin.at, twin.kind) < (reviews.at, reviews.kind) offset 0)`,
};

const STATEMENT = `
  select grp, item.id, item.seq, since, (select cause from runs where id = item.id), owner.person_id, owner.name,
    (select actor::text from proposals where run_id = item.id and seq = item.seq and status = 'pending'),
    array(select kind from reviews where run_id = item.id and seq = item.seq and closed_at is null),
    exists (select from notes where run_id = item.id and seq = item.seq and kind = 'correction' offset 0),
    (select project from runs where id = item.id)
  from (${INBOX_GROUPS.map((group, at) =>
    `(select '${group}' as grp, * from (${CANDIDATES[group]}) as found order by since limit $LIMIT)`.replaceAll(
      '$LIMIT',
      `$${at + 3}::int`,
    ),
  ).join(' union all ')}) as item
  left join lateral (select person_id, name from owners where run_id = item.id and seq = item.seq limit 1) as owner on true
  order by since, item.id`;

type Maybe = string | null;
type Row = [InboxGroup, string, number, number, Cause, Maybe, string, Maybe, ReviewKind[], boolean, project: string];

export async function readInbox(
  { database, tools }: Kernel,
  actor: Actor,
  expand: { group?: InboxGroup; limit: number; project?: string },
): Promise<Inbox> {
  const limitOf = (group: InboxGroup): number => (group === expand.group ? expand.limit : INBOX_PAGE);
  const rows = await database.query<Row>(STATEMENT, [
    activitySlot(Date.now() - RETRY_GRACE_MS),
    narrowed(actor, expand.project) ?? null,
    ...INBOX_GROUPS.map((group) => limitOf(group) + 1),
  ]);

  const places = rows.map(([, runId, seq]) => ({ runId, seq }));
  const lines = await caseLines({ database, tools, actor }, places, LARGEST_EVENT);
  const writes = await describeWrites({ database, tools, actor }, places, LARGEST_EVENT);

  function toItem(row: Row, at: number): InboxItem {
    const [, runId, seq, since, cause, ownerId, ownerName, proposer, reviews, corrected, project] = row;
    const { runName, summary, money, event } = lines[at] as CaseLine;
    const write = writes.get(placeKey({ runId, seq }));
    return {
      runId,
      runName,
      project,
      seq,
      summary,
      money: money?.text,
      since,
      cause,
      holdReason: cause === 'held' ? event?.note.hold?.reason : undefined,
      owner: ownerId === null ? undefined : { id: ownerId, name: ownerName },
      proposedBy: proposer === null ? undefined : signatureOf(JSON.parse(proposer)),
      reviews,
      corrected: corrected || write?.correction !== undefined,
      write,
    };
  }

  const groups = INBOX_GROUPS.map((group) => {
    const found = rows.flatMap((row, at) => (row[0] === group ? toItem(row, at) : []));
    const items = found.slice(0, limitOf(group));
    return { group, items, more: found.length > items.length };
  });
  return { groups: groups.filter(({ items }) => items.length > 0) };
}
