/**
 * People are told of an outage once, with a count, instead of once for each write. When many cases of one tool open
 * together, their alerts join an outage and are never sent. It is over when its last case closes.
 */
import { and, eq, inArray, isNull, lte, notExists, sql } from 'drizzle-orm';
import { type AlertKind, CLOSING_KINDS } from '@/lib/api/alerts/alerts';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { deliveries, endpoints, outages } from './tables';

/** So many open cases, which all opened within `TOGETHER_MS`, are an outage. */
const FEWEST_CASES = 5;
/** After a gap this long, a case is news again, and must not vanish into an incident that someone has acknowledged. */
const TOGETHER_MS = 5 * 60_000;
/** The first message waits for a pause in the cases, so that its count is near the whole. */
const GATHER = { pauseMs: 2000, longestMs: 10_000 };
const REMINDER_MS = 10 * 60_000;
const SORTED_AT_ONCE = 1000;

type Outage = typeof outages.$inferSelect;
type Subject = Pick<Outage, 'project' | 'tool' | 'needs'>;
type Opening = Subject & { id: string };

/** The `data` of an outage's own alerts, which outlive its row. */
export type OutageFacts = Subject & { cases: number };

const COUNTED = { status: 'delivered', result: 'Counted in an outage' } as const;

/** In SQL, the other deliveries of the case that `this` is about. */
const OF_CASE =
  'from deliveries as other where other.run_id = this.run_id and other.seq = this.seq and other.endpoint_id = this.endpoint_id';
const CLOSING = `('${CLOSING_KINDS.join("', '")}')`;

/** Whether `this` is the first word of a case, or asks for its approval. A stalled write's first is that it is overdue. */
const OPENS = `(kind = 'approval_needed' or kind in ('parked', 'overdue')
  and not exists (select ${OF_CASE} and other.at < this.at and (this.kind = 'overdue' or other.outage_id is not null) offset 0))`;

const SUBJECT = `
  (select project from runs where id = this.run_id) as project,
  coalesce((select tool from writes where run_id = this.run_id and seq = this.seq), '') as tool,
  case kind when 'approval_needed' then 'approval' else 'person' end as needs`;

const among = (ids: string[]) => sql`this.id = any (string_to_array(${ids.join()}, ',')::uuid[])`;
const nameOf = ({ project, tool, needs }: Subject): string => JSON.stringify([project, tool, needs]);

function announce(tx: Transaction, outage: Outage, kind: AlertKind, at: number): Promise<unknown> {
  const { id: outageId, endpointId, project, tool, needs, cases } = outage;
  const data = JSON.stringify({ project, tool, needs, cases } satisfies OutageFacts);
  return tx.insert(deliveries).values({ endpointId, outageId, kind, data, at, nextAt: at });
}

const unsentOf = ({ id }: Outage) =>
  and(eq(deliveries.outageId, id), isNull(deliveries.runId), eq(deliveries.status, 'pending'), eq(deliveries.tries, 0));

/** Sees that an alert about the outage is on its way. It is worded when it is sent, so one is enough. */
async function remind(tx: Transaction, outage: Outage, now: number): Promise<void> {
  if ((await tx.$count(deliveries, unsentOf(outage))) === 0) await announce(tx, outage, 'outage', now + REMINDER_MS);
}

/** Cases that this endpoint was lately told of one by one, and that are still open. */
async function toldAlone(tx: Transaction, endpointId: string, subject: Subject, now: number): Promise<string[]> {
  const rows = await tx.execute<Opening>(sql`
    select id, ${sql.raw(SUBJECT)} from deliveries as this
    where at > ${now - TOGETHER_MS} and at <= ${now} and endpoint_id = ${endpointId} and tries > 0 and outage_id is null
      and ${sql.raw(`${OPENS} and not exists (select ${OF_CASE} and other.kind in ${CLOSING} and other.at >= this.at offset 0)`)}`);
  return rows.filter((row) => nameOf(row) === nameOf(subject)).map(({ id }) => id);
}

/** Adds these cases, which have one subject, to the outage that is going on, or starts one if there are enough. */
async function gather(tx: Transaction, endpointId: string, openings: Opening[], now: number): Promise<void> {
  const { id: _, ...subject } = openings[0] as Opening;
  const open = await tx.select().from(outages).where(eq(outages.endpointId, endpointId));
  const going = open.find((outage) => nameOf(outage) === nameOf(subject) && outage.grewAt > now - TOGETHER_MS);
  const earlier = going ? [] : await toldAlone(tx, endpointId, subject, now);
  const cases = (going?.cases ?? 0) + earlier.length + openings.length;
  if (cases < FEWEST_CASES) return;

  const [outage] = (await tx
    .insert(outages)
    .values({ id: going?.id, endpointId, ...subject, cases, beganAt: now, grewAt: now })
    .onConflictDoUpdate({ target: outages.id, set: { cases, grewAt: now } })
    .returning()) as [Outage];
  const ids = openings.map(({ id }) => id);
  await tx
    .update(deliveries)
    .set({ ...COUNTED, outageId: outage.id })
    .where(inArray(deliveries.id, ids));
  await tx.update(deliveries).set({ outageId: outage.id }).where(inArray(deliveries.id, earlier));

  const latest = outage.beganAt + GATHER.longestMs;
  const at = Math.min(now + GATHER.pauseMs, latest);
  if (!going) return void (await announce(tx, outage, 'outage', at));
  await tx
    .update(deliveries)
    .set({ at, nextAt: at })
    .where(and(unsentOf(outage), lte(deliveries.at, latest)));
  await remind(tx, outage, now);
}

/** An outage speaks for its cases when they are overdue or close, unless the endpoint has also heard of one by itself. */
async function absorbLaterNews(tx: Transaction, due: string[], now: number): Promise<void> {
  const absorbed = await tx.execute<{ kind: AlertKind; outage: string }>(sql`
    update deliveries as this set status = ${COUNTED.status}, result = ${COUNTED.result}
    where ${among(due)} and ${sql.raw(`status = 'pending' and (kind in ('parked', 'overdue') or kind in ${CLOSING})
      and exists (select ${OF_CASE} and other.outage_id is not null and other.at <= this.at offset 0)
      and (kind not in ${CLOSING} or not exists (select ${OF_CASE} and other.at < this.at
        and (other.tries > 0 or other.status = 'pending' and other.kind not in ('parked', 'overdue')) offset 0))
    returning kind, (select outage_id ${OF_CASE} and other.outage_id is not null order by other.at desc limit 1) as outage`)}`);
  const overdue = new Set(absorbed.filter(({ kind }) => kind === 'overdue').map(({ outage }) => outage));
  if (overdue.size === 0) return;
  for (const outage of await tx
    .select()
    .from(outages)
    .where(inArray(outages.id, [...overdue])))
    await remind(tx, outage, now);
}

/** Takes closed cases and rejected requests out of their outages, and ends each outage that has none left. */
async function endOutages(tx: Transaction, endpointId: string, due: string[], now: number): Promise<void> {
  await tx.execute(sql`
    update deliveries set outage_id = null where id = any (array(
      select member.id from deliveries as this, ${sql.raw(`lateral (
        select other.id ${OF_CASE} and other.outage_id is not null and other.at <= this.at
          and (this.kind in ${CLOSING} or this.kind = 'rejected' and other.kind = 'approval_needed') offset 0) as member`)}
      where ${among(due)}))`);
  const members = tx.select().from(deliveries).where(isCaseOf(outages.id));
  const over = await tx
    .delete(outages)
    .where(and(eq(outages.endpointId, endpointId), notExists(members)))
    .returning();
  for (const outage of over) {
    await tx.delete(deliveries).where(unsentOf(outage));
    await announce(tx, outage, 'outage_over', now);
  }
}

/** Selects one delivery for each of an outage's open cases. */
export const isCaseOf = (outage: string | typeof outages.id) =>
  sql`${eq(deliveries.outageId, outage)} and ${deliveries.runId} is not null`;

/** Sorts an endpoint's new alerts. Gives those that it looked at: any of them that is still pending is to be sent. */
export function foldIntoOutages(db: Db, endpointId: string, now: number): Promise<string[]> {
  return db.transaction(async (tx) => {
    // One server at a time. This kind of lock does not hold up an append that queues an alert.
    await tx.select({ id: endpoints.id }).from(endpoints).where(eq(endpoints.id, endpointId)).for('no key update');
    const rows = await tx.execute<Opening & { opens: boolean }>(sql`
      select id, ${sql.raw(`${OPENS} as opens, ${SUBJECT}`)} from deliveries as this
      where endpoint_id = ${endpointId} and status = 'pending' and next_at <= ${now} and tries = 0 and run_id is not null
      order by next_at limit ${SORTED_AT_ONCE} for update skip locked`);
    if (rows.length === 0) return [];
    const bySubject = new Map<string, Opening[]>();
    for (const { opens, ...row } of rows)
      if (opens) bySubject.set(nameOf(row), [...(bySubject.get(nameOf(row)) ?? []), row]);
    for (const openings of bySubject.values()) await gather(tx, endpointId, openings, now);
    const due = rows.map(({ id }) => id);
    if ((await tx.$count(outages, eq(outages.endpointId, endpointId))) === 0) return due;
    await absorbLaterNews(tx, due, now);
    await endOutages(tx, endpointId, due, now);
    return due;
  });
}
