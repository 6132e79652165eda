/**
 * Brings the table of writes up to date from the logs. It fills in rows that have only their place, as those of an older
 * store do, and works out identities again when a tool's declaration has changed what makes two writes the same.
 */

import { isRefusal } from '@/lib/domain/refusal';
import { rulesOfUndeclared, writeInLog } from '@/lib/domain/writes/from-log';
import { basisOf, fitsRules, identify } from '@/lib/domain/writes/identity';
import { agentKeyOf, kinshipOf } from '@/lib/domain/writes/write';
import { JsonError } from '@/lib/json/parse';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Place, Recorded } from '@/lib/server/ledger/place';
import { toRecorded } from '@/lib/server/ledger/read-log';
import { storeWrites, type WriteChange } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';

const ROWS_PER_READ = 200;
const DOUBTED_MS = 30 * 86_400_000;

const STALE_PLACES = `
  select run_id, seq from writes left join unnest($1::text[], $2::text[]) as declared (tool, wanted) using (tool)
  where basis is null or basis <> wanted`;

const EVENTS_AT = `
  select place.run_id, place.seq, intent.*, closing.*, run.head, root.head, run.root_id,
    (select basis is null from writes where run_id = place.run_id and seq = place.seq), run.project
  from unnest($1::uuid[], $2::int[]) as place (run_id, seq)
  cross join lateral (select envelope, note from events where run_id = place.run_id and seq = place.seq limit 1) as intent
  left join lateral (
    select envelope, note from events where run_id = place.run_id and seq > place.seq and kind <> 'RunRedriven' order by seq limit 1
  ) as closing on true
  cross join lateral (select head, root_id, project from runs where id = place.run_id limit 1) as run
  left join lateral (select head from runs where id = run.root_id limit 1) as root on true`;

type Maybe = string | null;
type Row = [string, number, string, string, Maybe, string, string, Maybe, Maybe, isBare: boolean, project: string];

/** A damaged event is for verification to report. It must not keep the server from starting. */
function readable(envelope: Maybe, note: string): Recorded | undefined {
  try {
    return envelope === null ? undefined : toRecorded(envelope, note);
  } catch (error) {
    if (error instanceof JsonError || isRefusal(error)) return undefined;
    throw error;
  }
}

async function changeFor({ tools }: Kernel, row: Row): Promise<WriteChange[]> {
  const [runId, seq, envelope, note, closingEnvelope, closingNote, head, rootHead, rootId, isBare, project] = row;
  const intent = readable(envelope, note);
  const event = intent?.envelope.event;
  if (!intent || event?.kind !== 'ToolCallRequested') return [];
  const { tool: name, input } = event.payload;
  const kinship = kinshipOf({ id: rootId ?? runId, project, head: JSON.parse(rootHead ?? head) });
  const madeUnder = await tools.ofIntent(name, intent.note);
  const today = tools.named(name) ?? madeUnder ?? rulesOfUndeclared(name);
  const basis = basisOf(today);
  // What is left of an erased write has no identity to work out. One that it was given before then stays.
  if (intent.note.erased && !isBare) return [{ runId, seq, basis }];

  const rules = madeUnder && !fitsRules(today, input) && fitsRules(madeUnder, input) ? madeUnder : today;
  const identity = { ...identify(rules, input, kinship, agentKeyOf(event.payload)), basis };
  if (!isBare) return [{ runId, seq, ...identity }];
  const write = writeInLog(intent, readable(closingEnvelope, closingNote), { ...kinship, runId }, madeUnder);
  return write ? [{ ...write, ...identity }] : [];
}

/** What the rows of an older store take from the tables beside the log, and from each other. `$1` and `$2` are their places. */
const AT_PLACES = '(run_id, seq) in (select * from unnest($1::uuid[], $2::int[]))';
const FOLLOW_UPS = [
  `update writes set disputed = true, correction = (
     select id from notes where run_id = writes.run_id and seq = writes.seq and kind = 'correction' order by at desc limit 1)
   where ${AT_PLACES} and exists (select from notes where run_id = writes.run_id and seq = writes.seq and kind = 'correction')`,
  `update writes set disputed = true where ${AT_PLACES} and outcome in ('unknown', 'declined') and exists (
     select from reviews where run_id = writes.run_id and seq = writes.seq and kind in ('escalated', 'disagreement') and closed_at is null)`,
  `update writes set outcome = 'superseded' where ${AT_PLACES} and outcome = 'unknown' and exists (
     select from events where run_id = writes.run_id and seq > writes.seq and call in ('write', 'idempotent')
       and (note::json ->> 'retryOf')::int = writes.seq)`,
];

/** A failure that was recorded on an agent's word alone may have been a payment. `$3` is how far back to ask. */
const RAISE_DOUBTS = `insert into reviews (run_id, seq, kind, at) select run_id, seq, 'may_have_happened', settled_at from writes
   where ${AT_PLACES} and outcome = 'unknown' and effect = 'write' and tool_version is not null
     and settled_at > $3 on conflict do nothing`;

export async function fillWrites(services: Kernel): Promise<void> {
  const { database, tools } = services;
  const declared = tools.list();
  const stale = await database.query<[Place['runId'], Place['seq']]>(STALE_PLACES, [
    declared.map(({ name }) => name),
    declared.map(basisOf),
  ]);
  if (stale.length > ROWS_PER_READ)
    services.log.info({ writes: stale.length }, 'bringing the table of writes up to date');
  const columns = (some: readonly (readonly [string, number, ...unknown[]])[]): unknown[] => [
    some.map(([id]) => id),
    some.map(([, seq]) => seq),
  ];
  for (let from = 0; from < stale.length; from += ROWS_PER_READ) {
    const rows = await database.query<Row>(EVENTS_AT, columns(stale.slice(from, from + ROWS_PER_READ)));
    const changes = (await Promise.all(rows.map((row) => changeFor(services, row)))).flat();
    const bare = rows.filter((row) => row[9]);
    // The basis comes last, so that a server which dies here does all of it again.
    await storeWrites(
      database.db,
      changes.map((change) => (bare.length > 0 ? { ...change, basis: undefined } : change)),
    );
    if (bare.length === 0) continue;
    for (const statement of FOLLOW_UPS) await database.query(statement, columns(bare));
    await database.query(RAISE_DOUBTS, [...columns(bare), storeTime() - DOUBTED_MS]);
    await storeWrites(
      database.db,
      changes.map(({ runId, seq, subject, basis }) => ({ runId, seq, subject, basis })),
    );
  }
}
