/** Only what needs a person: a page of each group, and what all of it comes to. */

import type { Inbox, InboxItem, Tally } from '@/lib/api/cases/case-answers';
import type { InboxFilter } from '@/lib/api/cases/case-requests';
import type { Actor } from '@/lib/domain/access/roles';
import { BULK_KINDS, BULK_SOURCES } from '@/lib/domain/cases/bulk';
import type { ReviewKind } from '@/lib/domain/cases/casework';
import { type Cause, INBOX_GROUPS, type InboxGroup } from '@/lib/domain/driving/causes';
import { LOOKUP_FINDINGS, type LookupFinding } from '@/lib/domain/providers/findings';
import { totalsOf } from '@/lib/domain/tools/money';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { placeKey } from '@/lib/server/ledger/place';
import { type CaseLine, caseLines } from '@/lib/server/visibility/case-words';
import { masksAmounts } from '@/lib/server/visibility/payloads';
import { describeWrites } from './describe-writes';
import { casesIn, filterParams, MOST_CASES } from './inbox-candidates';
import { signatureOf } from './signatures';

export const INBOX_PAGE = 20;
/** An event larger than this is named by its position, so that the inbox stays quick. */
const LARGEST_EVENT = 256_000;

const STATEMENT = `
  select grp, item.id, item.seq, since, (select cause from runs where id = item.id), owner.person_id, owner.name,
    (select actor::text from proposals where run_id = item.id and seq = item.seq and status = 'pending'),
    array(select kind from reviews where run_id = item.id and seq = item.seq and closed_at is null),
    exists (select from notes where run_id = item.id and seq = item.seq and kind = 'correction' offset 0),
    (select project from runs where id = item.id), finding
  from (${INBOX_GROUPS.map((group, at) => `(${casesIn(group, `$${at + 7}::int`)} order by since limit $${at + 7}::int)`).join(' union all ')}) as item
  left join lateral (select person_id, name from owners where run_id = item.id and seq = item.seq limit 1) as owner on true
  order by since, item.id`;

export const INBOX_TALLIES = `
  select grp, tool, finding, paused, currency, count(*)::int, sum(amount)::text
  from (${INBOX_GROUPS.map((group) => `(${casesIn(group, `${MOST_CASES}`)})`).join(' union all ')}) as item group by 1, 2, 3, 4, 5 order by 5`;

type Tallied = [
  InboxGroup,
  tool: Maybe,
  finding: LookupFinding | null,
  paused: boolean,
  currency: Maybe,
  count: number,
  amount: Maybe,
];

function tally(rows: readonly Tallied[]): Tally {
  const count = rows.reduce((sum, row) => sum + row[5], 0);
  return {
    count,
    money: totalsOf(rows.flatMap(([, , , , currency, , amount]) => (currency && amount ? { currency, amount } : []))),
  };
}

function offersIn(rows: readonly Tallied[]): Inbox['offers'] {
  return BULK_KINDS.flatMap((kind) => {
    const source = BULK_SOURCES[kind];
    const own = rows.filter(
      ([group, , finding, paused]) =>
        source.groups.includes(group) && (source.finding ?? finding) === finding && (paused || kind !== 'paused'),
    );
    return own.length > 0 ? { kind, ...tally(own) } : [];
  });
}

type Maybe = string | null;
type Row = [
  InboxGroup,
  string,
  number,
  number,
  Cause,
  Maybe,
  string,
  Maybe,
  ReviewKind[],
  boolean,
  project: string,
  finding: LookupFinding | null,
];

export async function readInbox(
  { database, tools }: Kernel,
  actor: Actor,
  expand: InboxFilter & { group?: InboxGroup; limit: number },
): Promise<Inbox> {
  const limitOf = (group: InboxGroup): number => (group === expand.group ? expand.limit : INBOX_PAGE);
  const rows = await database.query<Row>(STATEMENT, [
    ...filterParams(actor, expand),
    ...INBOX_GROUPS.map((group) => limitOf(group) + 1),
  ]);
  // Of every tool and finding, so that the filters can list them.
  const all = await database.query<Tallied>(
    INBOX_TALLIES,
    filterParams(actor, { ...expand, tool: undefined, finding: undefined }),
  );
  for (const row of all) if (masksAmounts(tools, row[1])) row[6] = null;
  const tallied = all.filter(
    ([, tool, finding]) => (expand.tool ?? tool) === tool && (expand.finding ?? finding) === finding,
  );

  const places = rows.map(([, runId, seq]) => ({ runId, seq }));
  const lines = await caseLines({ database, tools, actor }, places, LARGEST_EVENT);
  const writes = await describeWrites({ database, tools, actor }, places, LARGEST_EVENT);

  function toItem(row: Row, at: number): InboxItem {
    const [, runId, seq, since, cause, ownerId, ownerName, proposer, reviews, corrected, project, finding] = row;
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
      finding: finding ?? undefined,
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
    const { count, money } = tally(tallied.filter(([own]) => own === group));
    // The two were read a moment apart.
    return {
      group,
      items,
      more: found.length > items.length,
      count: found.length > items.length ? Math.max(count, found.length) : items.length,
      money,
    };
  });
  return {
    groups: groups.filter(({ items }) => items.length > 0),
    offers: offersIn(tallied),
    tools: [...new Set(all.flatMap(([, tool]) => tool ?? []))].sort(),
    findings: LOOKUP_FINDINGS.filter((finding) => all.some(([, , own]) => own === finding)),
  };
}
