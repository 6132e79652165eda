/**
 * Which of a pager's incidents an alert belongs to. A case has one for as long as it is open. PagerDuty notifies nobody
 * of news on an incident that is acknowledged, so an alert that calls for someone else opens a second, in place of any earlier second.
 */
import { and, desc, eq, gt, inArray, lt } from 'drizzle-orm';
import { type AlertKind, CLOSING_KINDS } from '@/lib/api/alerts/alerts';
import { isAt, type Place } from '@/lib/server/ledger/place';
import type { Db } from '@/lib/server/platform/db/database';
import { type Delivery, deliveries } from './tables';

export interface Incidents {
  /** The key of the incident to open, or to add to. */
  trigger?: string;
  resolve: string[];
}

export const CALLS_SOMEONE_ELSE: AlertKind[] = ['approval_needed', 'escalated', 'rejected'];

export async function incidentsOfCase(
  db: Db,
  { id, kind, at, endpointId }: Delivery,
  place: Place,
): Promise<Incidents> {
  const own = `drydock/${place.runId}/${place.seq}`;
  const closes = CLOSING_KINDS.includes(kind);
  if (!closes && !CALLS_SOMEONE_ELSE.includes(kind)) return { trigger: own, resolve: [] };
  const earlier = await db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(
      and(
        isAt(deliveries, place),
        eq(deliveries.endpointId, endpointId),
        inArray(deliveries.kind, CALLS_SOMEONE_ELSE),
        eq(deliveries.status, 'delivered'),
        gt(deliveries.tries, 0),
        lt(deliveries.at, at),
      ),
    )
    .orderBy(desc(deliveries.at))
    .limit(1);
  const second = earlier.map((delivery) => `${own}/${delivery.id}`);
  return closes ? { resolve: [...second, own] } : { trigger: `${own}/${id}`, resolve: second };
}
