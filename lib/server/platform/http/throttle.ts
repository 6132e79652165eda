/**
 * Rate limits, counted by each server for itself. This is on every append, so a request within its limit costs one
 * lookup and a subtraction: the clock is read only when an allowance has run out.
 */

import type { Context } from 'hono';
import type { Actor } from '@/lib/domain/access/roles';
import { LIMITS } from '@/lib/domain/limits';
import { type Refusal, tooMany } from '@/lib/domain/refusal';
import type { Config } from '@/lib/server/platform/config';

/** Refusing one of these could lose a payment's result, or a lease in the middle of a payment. */
const NEVER_THROTTLED =
  /^\/v1\/client-runs\/[^/]+\/(?:client-(?:tool|model)-completion|heartbeat|release)$|^\/api\/runs\/[^/]+\/release$/;

/** Past this, the oldest are forgotten, which only ever gives them more. */
const MOST_KEYS = 10_000;

/** Each key gets `perSecond` requests at once, and as many again for each second that passes. */
export function createAllowances(): (key: string, perSecond: number) => boolean {
  const allowances = new Map<string, { left: number; at: number }>();
  return (key, perSecond) => {
    let allowance = allowances.get(key);
    if (!allowance) {
      if (allowances.size === MOST_KEYS) allowances.delete(allowances.keys().next().value as string);
      allowance = { left: perSecond, at: performance.now() };
      allowances.set(key, allowance);
    }
    if (allowance.left < 1) {
      const now = performance.now();
      allowance.left = Math.min(perSecond, allowance.left + ((now - allowance.at) * perSecond) / 1000);
      allowance.at = now;
      if (allowance.left < 1) return false;
    }
    allowance.left--;
    return true;
  };
}

const [takeForActor, takeForStranger] = [createAllowances(), createAllowances()];

/** The refusal for a request that is over its sender's limit. */
export function overLimit({ config }: { config: Config }, actor: Actor): Refusal | undefined {
  if (takeForActor(actor.id, config.rateLimit)) return undefined;
  return tooMany(`This is over the limit of ${config.rateLimit} requests a second. Try again in a moment.`);
}

export function throttle(services: { config: Config }, actor: Actor, path: string): void {
  // A batch of steps may hold results, so its route counts it.
  const refusal = path === '/api/steps' ? undefined : overLimit(services, actor);
  if (refusal && !NEVER_THROTTLED.test(path)) throw refusal;
}

export function throttleStranger(subscriber: string): void {
  if (takeForStranger(subscriber, LIMITS.signInRequestsPerSecond)) return;
  throw tooMany('Too many requests to sign in have come from this address. Try again in a moment.');
}

export function sayWhenToRetry(c: Context, { details }: Refusal): void {
  if (details?.retry_after_seconds) c.header('retry-after', `${details.retry_after_seconds}`);
}
