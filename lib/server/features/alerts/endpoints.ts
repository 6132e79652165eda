/** What an admin does to alert endpoints. A URL or a secret is never shown again, and never enters the audit log. */

import { randomBytes, randomUUID } from 'node:crypto';
import { and, desc, eq, gt, lte, type SQL } from 'drizzle-orm';
import type { z } from 'zod';
import type { AlertSettings, CreatedEndpoint, SendResult } from '@/lib/api/alerts/alert-answers';
import type { endpointBody } from '@/lib/api/alerts/routes';
import { seesAll } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { namesOf } from '@/lib/server/features/search/run-page';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { withinProjectsOf } from '@/lib/server/ledger/projects';
import { storeTime } from '@/lib/server/platform/clock';
import type { Db } from '@/lib/server/platform/db/database';
import type { Reader } from '@/lib/server/visibility/payloads';
import { FORMATS, SECRET_PREFIX } from './formats';
import { type Endpoint, send } from './sender';
import { deliveries, endpoints } from './tables';

const SHOWN_DELIVERIES = 50;

const describe = ({
  id,
  name,
  format,
  url,
  projects,
}: Endpoint): Omit<AlertSettings['endpoints'][number], 'waiting'> => ({
  id,
  name,
  format,
  host: new URL(url).host,
  projects: projects ?? undefined,
});

const seenEndpoint = (actor: Actor, id: string): SQL | undefined =>
  and(eq(endpoints.id, id), withinProjectsOf(actor, endpoints.projects));

function unknownEndpoint(): Refusal {
  return new Refusal('not_found', 'There is no such endpoint.');
}

export async function readAlertSettings(reader: Reader): Promise<AlertSettings> {
  const { db } = reader.database;
  const seen = withinProjectsOf(reader.actor, endpoints.projects);
  const happened = lte(deliveries.at, storeTime());
  const waiting = db.$count(
    deliveries,
    and(eq(deliveries.endpointId, endpoints.id), eq(deliveries.status, 'pending'), happened),
  );
  const all = await db
    .select({ endpoint: endpoints, waiting })
    .from(endpoints)
    .where(seen)
    .orderBy(endpoints.createdAt);
  const recent = await db
    .select({ delivery: deliveries, endpoint: endpoints.name })
    .from(deliveries)
    .innerJoin(endpoints, eq(endpoints.id, deliveries.endpointId))
    .where(and(happened, seen))
    .orderBy(desc(deliveries.at))
    .limit(SHOWN_DELIVERIES);
  const names = await namesOf(
    reader,
    recent.flatMap(({ delivery }) => delivery.runId ?? []),
  );
  return {
    endpoints: all.map(({ endpoint, waiting }) => ({ ...describe(endpoint), waiting })),
    deliveries: recent.map(({ delivery: { data, endpointId, outageId, ...delivery }, endpoint }) => ({
      ...delivery,
      endpoint,
      runName: names.get(delivery.runId ?? ''),
    })),
  };
}

export async function addEndpoint(
  db: Db,
  actor: Actor,
  { name, format, url, routingKey, projects = actor.projects ?? null }: z.output<typeof endpointBody>,
  origin: string,
): Promise<CreatedEndpoint> {
  if (!seesAll(actor, projects))
    throw badRequest('The endpoint was not added', [{ path: '$.projects', message: 'must be among your projects' }]);
  const signing = format === 'webhook' ? SECRET_PREFIX + randomBytes(32).toString('base64') : undefined;
  const secret = signing ?? routingKey ?? null;
  const endpoint = {
    id: randomUUID(),
    name,
    format,
    url,
    projects,
    secret,
    origin,
    createdAt: storeTime(),
    quietUntil: 0,
  };
  await db.transaction(async (tx) => {
    await tx.insert(endpoints).values(endpoint);
    await recordAction(tx, actor, { action: 'endpoint.add', detail: describe(endpoint) });
  });
  return { id: endpoint.id, secret: signing };
}

export function removeEndpoint(db: Db, actor: Actor, id: string): Promise<unknown> {
  return db.transaction(async (tx) => {
    const [removed] = await tx.delete(endpoints).where(seenEndpoint(actor, id)).returning();
    if (!removed) throw unknownEndpoint();
    return recordAction(tx, actor, { action: 'endpoint.remove', detail: describe(removed) });
  });
}

/** Tried once, while the admin waits. If it gets through, whatever was waiting to be tried again goes at once. */
export async function testEndpoint(services: Kernel, actor: Actor, id: string): Promise<SendResult> {
  const { db } = services.database;
  const [endpoint] = await db.select().from(endpoints).where(seenEndpoint(actor, id));
  if (!endpoint) throw unknownEndpoint();
  const test = {
    id: randomUUID(),
    endpointId: id,
    kind: 'test',
    at: storeTime(),
    runId: null,
    seq: null,
    outageId: null,
    data: null,
  } as const;
  const { delivered, result } = await send(services, endpoint, test);
  const status = delivered ? 'delivered' : 'failed';
  await db.insert(deliveries).values({ ...test, status, tries: 1, nextAt: storeTime(), result });
  if (delivered) {
    await db
      .update(endpoints)
      .set({ quietUntil: storeTime() + FORMATS[endpoint.format].gapMs })
      .where(eq(endpoints.id, id));
    await db
      .update(deliveries)
      .set({ nextAt: storeTime() })
      .where(and(eq(deliveries.endpointId, id), eq(deliveries.status, 'pending'), gt(deliveries.tries, 0)));
  }
  return { delivered, result };
}
