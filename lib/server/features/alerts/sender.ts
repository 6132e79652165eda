/**
 * Empties the outbox: at least once, in order within a run, and for as long as a receiver is down. No transaction is
 * open while a request is, and each endpoint has its own loop, so a dead one delays neither appends nor the others.
 */

import { and, eq, inArray, lt, ne } from 'drizzle-orm';
import type { SendResult } from '@/lib/api/alerts/alert-answers';
import { clip } from '@/lib/json/clip';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import { FORMATS, type Post } from './formats';
import { messageOf } from './message';
import { endLookupGrace, queueAlerts } from './outbox';
import { deliveries, endpoints } from './tables';

export type Endpoint = typeof endpoints.$inferSelect;

const TIMEOUT_MS = 10_000;
/** Short, and renewed while its request lasts, so that a page whose sender died is soon sent by another. */
const RESERVED_MS = 5000;
const RENEW_MS = 1000;
const LONGEST_PAUSE_MS = 5 * 60_000;
const AT_ONCE = 8;
const KEPT_MS = 30 * 86_400_000;

const DUE_ENDPOINTS = `
  select id from endpoints where exists (
    select from deliveries where endpoint_id = endpoints.id and status = 'pending' and next_at <= $1)`;

const RESERVE = `
  with due as materialized (
    select id from deliveries as this
    where endpoint_id = $1 and status = 'pending' and next_at <= $2 and not exists (
      select from deliveries where run_id = this.run_id and endpoint_id = $1 and status = 'pending' and at < this.at)
    order by next_at limit ${AT_ONCE} for update skip locked)
  update deliveries set tries = tries + 1, next_at = $2::float8 + ${RESERVED_MS} where id in (select id from due) returning id`;

const RENEW = `update deliveries set next_at = $2::float8 + ${RESERVED_MS} where id = $1 and tries = $3 and status = 'pending'`;

async function post(url: string, { body, headers }: Post, stopping: AbortSignal): Promise<SendResult> {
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
    const redirected = response.status >= 300 && response.status < 400;
    return {
      delivered: response.ok,
      result: `HTTP ${response.status}${redirected ? ', a redirect, which is not followed' : ''}`,
    };
  } catch (error) {
    const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return { delivered: false, result: giveUp.signal.aborted ? 'No answer in time' : clip(code ?? message, 200) };
  } finally {
    clearTimeout(timer);
    stopping.removeEventListener('abort', abort);
  }
}

export async function send(
  services: Kernel,
  endpoint: Endpoint,
  delivery: Parameters<typeof messageOf>[1],
): Promise<SendResult> {
  const message = await messageOf(services, delivery, services.config.publicUrl ?? endpoint.origin);
  let outcome: SendResult = { delivered: true, result: '' };
  for (const request of FORMATS[endpoint.format](message, endpoint.secret ?? '', delivery.id)) {
    if (outcome.delivered) outcome = await post(endpoint.url, request, services.jobs.stopping);
  }
  return outcome;
}

async function deliver(services: Kernel, endpoint: Endpoint, delivery: typeof deliveries.$inferSelect): Promise<void> {
  let renewal: Promise<unknown> = Promise.resolve();
  const renewing = setInterval(() => {
    // If it fails the reservation lapses, and the worst that follows is a repeat.
    renewal = services.database.query(RENEW, [delivery.id, storeTime(), delivery.tries]).catch(() => {});
  }, RENEW_MS);
  const { delivered, result } = await send(services, endpoint, delivery).catch((error: unknown): SendResult => {
    services.log.error({ error, delivery: delivery.id }, 'an alert could not be worded');
    return { delivered: false, result: 'Not worded: see the server’s log' };
  });
  clearInterval(renewing);
  await renewal;
  const pause = delivered ? 0 : Math.min(LONGEST_PAUSE_MS, 500 * 2 ** delivery.tries) * (1 - Math.random() / 4);
  await services.database.db
    .update(deliveries)
    .set({ status: delivered ? 'delivered' : 'pending', result, nextAt: storeTime() + pause })
    .where(and(eq(deliveries.id, delivery.id), eq(deliveries.status, 'pending')));
}

async function drain(services: Kernel, endpointId: string): Promise<void> {
  const { db, query } = services.database;
  while (!services.jobs.stopping.aborted) {
    const reserved = (await query<[string]>(RESERVE, [endpointId, storeTime()])).flat();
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
    for (const [id] of await database.query<[string]>(DUE_ENDPOINTS, [storeTime()])) {
      jobs.start(`send alerts to ${id}`, () => drain(services, id));
    }
  });
  jobs.every('forget old deliveries', 3_600_000, () =>
    // A `parked` row is how a case's closing finds the endpoints that were told of it, however late that is.
    database.db
      .delete(deliveries)
      .where(
        and(lt(deliveries.at, storeTime() - KEPT_MS), ne(deliveries.status, 'pending'), ne(deliveries.kind, 'parked')),
      ),
  );
}
