/** Where alerts go, and the outbox. A delivery points at an event and holds no payload: it is worded when it is sent. */
import { sql } from 'drizzle-orm';
import { doublePrecision, index, integer, pgTable, text, uuid } from 'drizzle-orm/pg-core';
import type { DeliveryStatus } from '@/lib/api/alerts/alert-answers';
import type { AlertFormat, AlertKind } from '@/lib/api/alerts/alerts';

export const endpoints = pgTable('endpoints', {
  id: uuid('id').primaryKey(),
  name: text('name').notNull(),
  format: text('format').$type<AlertFormat>().notNull(),
  url: text('url').notNull(),
  /** The only projects that it hears of. Null if it hears of all, and of the store itself. */
  projects: text('projects').array(),
  /** A webhook's signing secret, or PagerDuty's integration key. */
  secret: text('secret'),
  /** The console's address as the admin who added it saw it, for links when there is no `--public-url`. */
  origin: text('origin').notNull(),
  createdAt: doublePrecision('created_at').notNull(),
  /** Nothing is sent before this, because of the receiver's rate limit or its `Retry-After`. */
  quietUntil: doublePrecision('quiet_until').notNull().default(0),
});

/** Many cases that opened together, which an endpoint is told of as one. The row goes when the last of them closes. */
export const outages = pgTable('outages', {
  id: uuid('id').primaryKey().defaultRandom(),
  endpointId: uuid('endpoint_id')
    .notNull()
    .references(() => endpoints.id, { onDelete: 'cascade' }),
  project: text('project').notNull(),
  /** Empty for cases that are not about a write. */
  tool: text('tool').notNull(),
  needs: text('needs').$type<'person' | 'approval'>().notNull(),
  /** How many have joined it, open or not. */
  cases: integer('cases').notNull(),
  beganAt: doublePrecision('began_at').notNull(),
  grewAt: doublePrecision('grew_at').notNull(),
});

export const deliveries = pgTable(
  'deliveries',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    endpointId: uuid('endpoint_id')
      .notNull()
      .references(() => endpoints.id, { onDelete: 'cascade' }),
    kind: text('kind').$type<AlertKind>().notNull(),
    runId: uuid('run_id'),
    seq: integer('seq'),
    /** With no run, the outage that this tells of. With one, the outage that counts its case, until that closes. */
    outageId: uuid('outage_id'),
    /** As JSON: a checkpoint's signed statement, an outage's facts, or the `Said` of what a person did. */
    data: text('data'),
    /** When it happened. An overdue alert is written ahead of time, and withdrawn if the case closes first. */
    at: doublePrecision('at').notNull(),
    status: text('status').$type<DeliveryStatus>().notNull().default('pending'),
    tries: integer('tries').notNull().default(0),
    /** Reserving a delivery moves this on, so another server takes it up if the sender dies. */
    nextAt: doublePrecision('next_at').notNull(),
    /** What the last try met. */
    result: text('result'),
  },
  (table) => [
    index('deliveries_due').on(table.endpointId, table.nextAt).where(sql`${table.status} = 'pending'`),
    index('deliveries_by_run').on(table.runId),
    index('deliveries_by_outage').on(table.outageId, table.runId).where(sql`${table.outageId} is not null`),
    index('deliveries_by_time').on(table.at),
  ],
);

export type Delivery = Pick<
  typeof deliveries.$inferSelect,
  'id' | 'endpointId' | 'kind' | 'at' | 'runId' | 'seq' | 'outageId' | 'data'
>;
