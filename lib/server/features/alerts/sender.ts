/**
 * Empties the outbox: at least once, in order within a run, and for as long as a receiver is down. No transaction is
 * open while a request is, and each endpoint has its own loop, so a dead one delays neither appends nor the others.
 */

import { and, eq, inArray, isNull, lt, ne, notInArray, or } from 'drizzle-orm';
import type { SendResult } from '@/lib/api/alerts/alert-answers';
import type { AlertFormat } from '@/lib/api/alerts/alerts';
import { clip } from '@/lib/json/clip';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import { retryAfterMs } from '@/lib/server/platform/http/retry-after';
import { FORMATS, type Post } from './formats';
import { CALLS_SOMEONE_ELSE } from './incidents';
import { messageOf } from './message';
import { foldIntoOutages } from './outages';
import { endLookupGrace, queueAlerts } from './outbox';
import { type Delivery, deliveries, endpoints } from './tables';

export type Endpoint = typeof endpoints.$inferSelect;

const TIMEOUT_MS = 10_000;
/** Short, and renewed while its request lasts, so that a page whose sender died is soon sent by another. */
const RESERVED_MS = 5000;
const RENEW_MS = 1000;
const LONGEST_PAUSE_MS = 5 * 60_000;
const AT_ONCE = 8;
const KEPT_MS = 30 * 86_400_000;

/** For a 429 that does not say how long. It is what PagerDuty, which never says, advises. */
const RATE_LIMITED_MS = 30_000;

const DUE_ENDPOINTS = `
  select id, format from endpoints where quiet_until <= $1 and exists (
    select from deliveries where endpoint_id = endpoints.id and status = 'pending' and next_at <= $1)`;

/**
 * Takes the endpoint's turn, which all servers share, and up to $3 deliveries. The turn lasts $4 ms. If $5 is given, a
 * case's new alert must be among those ids.
 */
const RESERVE = `
  with turn as materialized (
    select from endpoints where id = $1 and quiet_until <= $2 for no key update skip locked),
  due as materialized (
    select id from deliveries as this
    where exists (select from turn) and endpoint_id = $1 and status = 'pending' and next_at <= $2
      and ($5::uuid[] is null or tries > 0 or run_id is null or id = any ($5))
      and not exists (
        select from deliveries where run_id = this.run_id and endpoint_id = $1 and status = 'pending' and at < this.at)
      and (outage_id is null or run_id is not null or not exists (
        select from deliveries where outage_id = this.outage_id and run_id is null and status = 'pending' and at < this.at))
    order by next_at limit $3 for update skip locked),
  taken as (update endpoints set quiet_until = $2::float8 + $4::int where id = $1 and $4 > 0 and exists (select from due))
  update deliveries set tries = tries + 1, next_at = $2::float8 + ${RESERVED_MS} where id in (select id from due) returning id`;

const KEEP_QUIET = 'update endpoints set quiet_until = $2 where id = $1 and quiet_until < $2';

const RENEW = `update deliveries set next_at = $2::float8 + ${RESERVED_MS} where id = $1 and tries = $3 and status = 'pending'`;

interface Outcome extends SendResult {
  /** Sending it again would change nothing. */
  invalid?: boolean;
  /** How long the receiver asks to be sent nothing at all. */
  quietMs?: number;
}

async function post({ url, format }: Endpoint, { body, headers }: Post, stopping: AbortSignal): Promise<Outcome> {
  const giveUp = new AbortController();
  const abort = (): void => giveUp.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  stopping.addEventListener('abort', abort);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': 'Drydock', ...headers },
      body,
      redirect: 'manual',
      signal: giveUp.signal,
    });
    await response.body?.cancel();
    const { ok, status } = response;
    if (ok) return { delivered: true, result: `HTTP ${status}` };
    if (status === FORMATS[format].invalid)
      return { delivered: false, invalid: true, result: `HTTP ${status}, which is not tried again` };
    return {
      delivered: false,
      result: `HTTP ${status}${status < 400 ? ', a redirect, which is not followed' : ''}`,
      quietMs: retryAfterMs(response) || (status === 429 ? RATE_LIMITED_MS : 0),
    };
  } catch (error) {
    const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return { delivered: false, result: giveUp.signal.aborted ? 'No answer in time' : clip(code ?? message, 200) };
  } finally {
    clearTimeout(timer);
    stopping.removeEventListener('abort', abort);
  }
}

export async function send(services: Kernel, endpoint: Endpoint, delivery: Delivery): Promise<Outcome> {
  const { write, gapMs } = FORMATS[endpoint.format];
  const message = await messageOf(services, delivery, services.config.publicUrl ?? endpoint.origin);
  const requests = write(message, endpoint.secret ?? '', delivery.id);
  let outcome: Outcome = { delivered: true, result: '' };
  for (const request of requests)
    if (outcome.delivered) outcome = await post(endpoint, request, services.jobs.stopping);
  const quietMs = Math.max(outcome.quietMs ?? 0, gapMs * requests.length);
  if (quietMs > 0) await services.database.query(KEEP_QUIET, [endpoint.id, storeTime() + quietMs]);
  return { ...outcome, quietMs };
}

async function deliver(services: Kernel, endpoint: Endpoint, delivery: typeof deliveries.$inferSelect): Promise<void> {
  let renewal: Promise<unknown> = Promise.resolve();
  const renewing = setInterval(() => {
    // If it fails the reservation lapses, and the worst that follows is a repeat.
    renewal = services.database.query(RENEW, [delivery.id, storeTime(), delivery.tries]).catch(() => {});
  }, RENEW_MS);
  const {
    delivered,
    invalid,
    result,
    quietMs = 0,
  } = await send(services, endpoint, delivery).catch((error: unknown): Outcome => {
    services.log.error({ error, delivery: delivery.id }, 'an alert could not be worded');
    return { delivered: false, result: 'Not worded: see the server’s log' };
  });
  clearInterval(renewing);
  await renewal;
  if (invalid)
    services.log.error({ endpoint: endpoint.name, delivery: delivery.id }, 'a receiver refused an alert as invalid');
  const backoff = Math.min(LONGEST_PAUSE_MS, 500 * 2 ** delivery.tries) * (1 - Math.random() / 4);
  const pause = delivered ? 0 : Math.max(backoff, quietMs);
  await services.database.db
    .update(deliveries)
    .set({ status: delivered ? 'delivered' : invalid ? 'failed' : 'pending', result, nextAt: storeTime() + pause })
    .where(and(eq(deliveries.id, delivery.id), eq(deliveries.status, 'pending')));
}

async function drain(services: Kernel, endpointId: string, format: AlertFormat): Promise<void> {
  const { db, query } = services.database;
  const { gapMs, foldsOutages } = FORMATS[format];
  while (!services.jobs.stopping.aborted) {
    const sorted = foldsOutages ? await foldIntoOutages(db, endpointId, storeTime()) : null;
    const reserved = (
      await query<[string]>(RESERVE, [endpointId, storeTime(), gapMs ? 1 : AT_ONCE, gapMs, sorted])
    ).flat();
    if (reserved.length === 0) return;
    const rows = await db
      .select()
      .from(deliveries)
      .innerJoin(endpoints, eq(endpoints.id, deliveries.endpointId))
      .where(inArray(deliveries.id, reserved));
    await Promise.all(rows.map((row) => deliver(services, row.endpoints, row.deliveries)));
  }
}

export function startAlerts(services: Kernel): void {
  const { config, database, jobs, ledger } = services;
  ledger.beforeCommit((run) => queueAlerts(run, config.overdueMs, services.tools));
  jobs.every('send alerts', 200, async () => {
    if (services.tools.list().some(({ lookup }) => lookup?.settle === 'found')) await endLookupGrace(database);
    for (const [id, format] of await database.query<[string, AlertFormat]>(DUE_ENDPOINTS, [storeTime()])) {
      jobs.start(`send alerts to ${id}`, () => drain(services, id, format));
    }
  });
  jobs.every('forget old deliveries', 3_600_000, () =>
    // The rows that are kept are how a case's closing finds who was told of it, and how, however late that is.
    database.db
      .delete(deliveries)
      .where(
        and(
          lt(deliveries.at, storeTime() - KEPT_MS),
          ne(deliveries.status, 'pending'),
          notInArray(deliveries.kind, ['parked', ...CALLS_SOMEONE_ELSE]),
          or(isNull(deliveries.outageId), isNull(deliveries.runId)),
        ),
      ),
  );
}
