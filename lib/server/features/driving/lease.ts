/** A run has one driver at a time: whoever holds its lease. Opening takes it, and each open starts an attempt. */

import { randomUUID } from 'node:crypto';
import type { Context } from 'hono';
import type { ReleaseBody } from '@/lib/api/driving/sdk';
import { homeOf } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { type Attempt, beginAttempt } from '@/lib/domain/driving/attempts';
import { changesThings } from '@/lib/domain/driving/calls';
import { CAUSES } from '@/lib/domain/driving/causes';
import { markAnswered } from '@/lib/domain/driving/later-turns';
import type { Lease, RunRecord } from '@/lib/domain/driving/run-record';
import { isOnLaterPath, leaseIsLive, wasTurnedAway } from '@/lib/domain/driving/run-state';
import { dueSince, isPastDeadline, SHORT_SLEEP_MS } from '@/lib/domain/driving/waking';
import { failureOutput, SCHEMA_VERSION, timestamp } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import { Refusal } from '@/lib/domain/refusal';
import { fingerprint } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { rememberProject } from '@/lib/server/ledger/projects';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { runIdOf } from '@/lib/server/platform/http/wire';
import { appendEvents } from './append-events';
import { appendResult, RETRY, threadOf } from './call-result';
import { claimRun, drive } from './own-runs';
import { raiseReview } from './reviews';

/** A request from a driver. */
export interface Driver {
  actor: Actor;
  runId: string;
  token: string | undefined;
}

export function isClientDriven({ lease, summary }: RunRecord): boolean {
  return lease !== undefined || summary.clientDriven === true;
}

export function leaseHeld(run: Draft, advice: string): Refusal {
  const lapses = Math.max(1, Math.ceil(((run.record.lease?.expiresAt ?? 0) - run.now) / 1000));
  const message = `An agent is running this now; its lease lapses in ${lapses} s if it goes quiet. ${advice}`;
  return new Refusal('lease_held', message, { lapses_in_seconds: lapses });
}

function ended({ attempt, lease }: RunRecord, end: NonNullable<Attempt['end']>): Attempt | undefined {
  if (!attempt || attempt.end) return attempt;
  return { ...attempt, end: lease && lease.expiresAt <= end.at ? { at: lease.expiresAt, how: 'lapsed' } : end };
}

/** Takes the lease away, so that its driver can record nothing more. */
export function revokeLease(run: Draft): void {
  const { lease, formerToken } = run.record;
  const attempt = ended(run.record, { at: run.now, how: 'taken_over' });
  run.update({ lease: undefined, formerToken: lease?.token ?? formerToken, attempt });
}

export interface Opened {
  runId: string;
  created: boolean;
  token: string;
  length: number;
  ahead: boolean;
  /** The digests of its latest prompts that a new one can share messages with. */
  prompts?: string[];
}

type Terms = Pick<Lease, 'recordPrompts' | 'sdk'>;

function renewed({ config }: Pick<Kernel, 'config'>, run: Draft, lease: Omit<Lease, 'expiresAt'>): Lease {
  return { ...lease, expiresAt: run.now + (lease.sdk?.leaseMs ?? config.leaseTtlMs) };
}

const NEVER_RETURNED = failureOutput('The call never returned, and was closed when the thread was next opened.');

/**
 * Left open, a failed model call or read would end the conversation. A stock client can still pick one up on the first
 * path; the SDK makes it again at its next position, so for the SDK it is always closed.
 */
function closeFailedCall(run: Draft, sdk: boolean): void {
  const { open, status } = run.fold;
  if (!open || isTerminal(status) || changesThings(open.call) || !run.record.summary.thread) return;
  if (sdk || isOnLaterPath(run.record, open.seq))
    appendResult(run, NEVER_RETURNED, { by: 'server' }, { drydock: sdk ? RETRY : undefined });
}

const RELEASED = failureOutput(
  'This call was held and never sent. An operator has let it be made when it is next asked for.',
);

/**
 * A released write gets its go-ahead where it stands, if the thread's next invoke comes back to that position. If it may
 * not, the call is closed to let the thread go on, and the permission waits for the same write at a later position.
 */
function closeReleasedWrite(run: Draft, sdk: boolean): void {
  const { record, fold } = run;
  const seq = fold.open?.seq;
  if (record.openPolicy !== 'released' || seq === undefined || !record.summary.thread || isTerminal(fold.status))
    return;
  if (!sdk && !isOnLaterPath(record, seq) && !wasTurnedAway(record, seq)) return;
  appendResult(run, RELEASED, { by: 'server', unsent: 'released' }, { drydock: RETRY });
  run.also((tx) => raiseReview(tx, { runId: run.id, seq }, 'not_sent_yet', run.now));
}

function refuseIfWaiting({ cause, record, now }: Draft): void {
  const asleep =
    cause === 'sleep_or_signal' && (dueSince(record, cause) ?? Number.POSITIVE_INFINITY) > now + SHORT_SLEEP_MS;
  if ((CAUSES[cause].state === 'parked' && !isPastDeadline(record, now)) || asleep)
    throw new Refusal('needs_reconciliation', CAUSES[cause].words, { cause });
}

/** A turn may have made several model calls, and the next may share only its first one's messages. */
const PROMPTS_OFFERED = 16;

export async function openRun(
  services: Kernel,
  driver: Driver,
  terms: Terms,
  { head, named, unlessWaiting }: { head?: Json; named?: boolean; unlessWaiting?: boolean } = {},
): Promise<Opened> {
  const command = async (run: Draft): Promise<Opened> => {
    await claimRun(services, run, driver.actor, named);
    if (unlessWaiting) refuseIfWaiting(run);
    const { lease, interrupted } = run.record;
    const known = isClientDriven(run.record);
    if (!known && run.length > 0) throw new Refusal('run_exists', `Run ${run.id} was not started by a client.`);
    const held = leaseIsLive(run.record, run.now) && !isTerminal(run.fold.status) ? lease : undefined;
    if (held && held.token !== driver.token) throw leaseHeld(run, 'A run has one driver at a time.');
    const prompts =
      terms.sdk && terms.recordPrompts ? [...(await run.calls()).prompts.keys()].slice(-PROMPTS_OFFERED) : undefined;
    if (!held) closeFailedCall(run, terms.sdk !== undefined);
    closeReleasedWrite(run, terms.sdk !== undefined);

    const token = (terms.sdk ? driver.token : held?.token) ?? `dt_${randomUUID().replaceAll('-', '')}`;
    // The SDK has a new token for each attempt, so the same one means that it did not hear the first answer.
    if (!terms.sdk || lease?.token !== token) {
      run.retired = ended(run.record, { at: run.now, how: 'released' });
      const { progressAt } = run.record.summary;
      const triesWithoutProgress =
        run.retired && progressAt !== undefined && run.retired.openedAt > progressAt + 1
          ? (run.retired.triesWithoutProgress ?? 0) + 1
          : undefined;
      run.update({
        attempt: {
          ...beginAttempt(run.retired, driver.actor.name, run.length, run.now),
          triesWithoutProgress,
          deathsBefore: run.retired?.end?.deaths,
        },
      });
    }
    run.update({
      lease: renewed(services, run, held ?? { token, ...terms }),
      interrupted: interrupted && !interrupted.of ? { ...interrupted, of: run.retired } : undefined,
      formerToken: undefined,
    });
    run.mustCommit();
    const { length } = run;
    if (head && length === 0) {
      const envelope = {
        run_id: run.id,
        seq: 0,
        schema_version: SCHEMA_VERSION,
        recorded_at: timestamp(0),
        event: { kind: 'RunStarted', payload: head },
      };
      await appendEvents(services, run, driver.actor, run.record.attempt as Attempt, [toJson(envelope)]);
    }
    // A stock client will not make an untrusted write that it finds open in the log, so it is not shown one that is unsent.
    const unsent = !terms.sdk && run.record.openPolicy === 'released' && !isTerminal(run.fold.status);
    const ahead = !run.fold.open && !isTerminal(run.fold.status) && (!run.record.summary.thread || length <= 1);
    return { runId: run.id, created: !known, token, length: unsent ? length - 1 : length, ahead, prompts };
  };
  const opened = await services.ledger.transact(driver.runId, command, true);
  rememberProject(services.database, opened.runId, homeOf(driver.actor));
  return opened;
}

/** Gives a released lease back to its driver, if nobody has opened or changed the run since. */
export function continueAttempt(
  services: Kernel,
  driver: Driver & { token: string },
  terms: Terms,
  length: number,
): Promise<void> {
  const { token } = driver;
  return drive(services, driver, (run) => {
    const { lease, formerToken, attempt } = run.record;
    if (!attempt || (lease?.token ?? formerToken) !== token || run.length !== length) {
      throw new Refusal('invalid_drive_token', `Run ${run.id} has been opened or changed by someone else.`);
    }
    run.update({ lease: renewed(services, run, { token, ...terms }), attempt: { ...attempt, end: undefined } });
    run.mustCommit();
  });
}

/**
 * Lets a request through if it carries the run's token, live or expired, and renews the lease. `body` is the request's
 * text, when it is a step and not a heartbeat. Gives the attempt that the request belongs to.
 */
export function passGate(services: Kernel, run: Draft, { token }: Driver, body?: string): Attempt {
  const { lease, attempt: latest, interrupted, formerToken } = run.record;
  if (!lease || !latest) {
    if (body !== undefined && token !== undefined && token === formerToken) {
      run.update({ interrupted: { request: fingerprint(body) } });
      run.mustCommit();
    }
    throw new Refusal('unknown_run', `Run ${run.id} is not open. Open it first.`);
  }
  if (token === undefined) throw new Refusal('missing_drive_token', 'The X-Drive-Token header is missing.');
  if (token !== lease.token) throw new Refusal('invalid_drive_token', `Another driver has opened run ${run.id}.`);

  const step = body !== undefined;
  const goingOn = step && interrupted && interrupted.request === fingerprint(body) ? interrupted.of : undefined;
  const attempt = { ...(goingOn ?? latest), end: undefined, restsOn: step ? undefined : latest.restsOn };
  run.update({ lease: renewed(services, run, lease), attempt, interrupted: step ? undefined : interrupted });
  return attempt;
}

/** Once an intent has been accepted: whether the attempt's further reads and model calls can be given no copy and no earlier key. */
export async function mayRunAhead(run: Draft): Promise<boolean> {
  if (!run.record.summary.thread) return true;
  const number = run.record.attempt?.cursor?.turn;
  const turn = number === undefined ? undefined : (await run.calls()).turn(number);
  return turn?.writesAtStake.length === 0 && turn.unfinishedReads.size === 0;
}

export function heartbeat(services: Kernel, driver: Driver): Promise<void> {
  return drive(services, driver, (run) => {
    passGate(services, run, driver);
    run.mustCommit();
  });
}

/** False if there was no lease to give up. Unless told otherwise, stopping on a successful call ends the turn well. */
export async function release(
  services: Kernel,
  run: Draft,
  driver: Driver,
  { answered: endedWell, ...halt }: ReleaseBody = { answered: true },
): Promise<boolean> {
  const { lease, attempt } = run.record;
  if (!lease || !attempt) return false;
  if (driver.token !== lease.token) throw new Refusal('invalid_drive_token', 'This token does not hold the lease.');

  const answered = (endedWell && attempt.restsOn !== undefined && !run.fold.open) || undefined;
  if (answered && run.record.summary.thread) {
    const calls = await run.calls();
    const step = calls.at(attempt.restsOn);
    if (step) run.update({ turns: markAnswered(threadOf(services, run, calls), step, run.length) });
  }
  const bySdk = run.record.lease?.sdk && true;
  run.update({ attempt: { ...attempt, end: { at: run.now, how: 'released', answered, bySdk, ...halt } } });
  revokeLease(run);
  run.mustCommit();
  return true;
}

/** With this lapse, how many drivers in a row have died without getting the run, or any of its branches, further. */
async function deathsAt(
  { query }: Database,
  { id, head, record }: Draft,
  attempt: Attempt,
): Promise<number | undefined> {
  if (!head?.program || head.parent) return undefined;
  if (!attempt.deathsBefore || (record.summary.progressAt ?? 0) > attempt.openedAt) return 1;
  const further = await query(
    `select from runs where root_id = $1 and length > 0 and (record::json -> 'summary' ->> 'progressAt')::float8 > $2 limit 1`,
    [id, attempt.openedAt],
  );
  return further.length > 0 ? 1 : attempt.deathsBefore + 1;
}

/** Records that leases have lapsed, so that a run whose driver died changes state with no request arriving. */
export async function sweepLeases({ database, ledger }: Kernel): Promise<void> {
  const lapsed = await database.query<[string]>(
    `select id from runs where state = 'in_flight' and lease_expires_at <= $1 limit 2000`,
    [storeTime()],
  );
  const sweep = async (run: Draft): Promise<void> => {
    const { attempt, lease } = run.record;
    if (attempt && !attempt.end && !leaseIsLive(run.record, run.now)) {
      const deaths = await deathsAt(database, run, attempt);
      run.update({ attempt: { ...attempt, end: { at: lease?.expiresAt ?? run.now, how: 'lapsed', deaths } } });
    }
    run.mustCommit();
  };
  await Promise.all(lapsed.map(([id]) => ledger.transact(id, sweep)));
}

export function driverOf(c: Context<AppEnv>, runId = runIdOf(c)): Driver {
  return { actor: c.get('actor'), runId, token: c.req.header('x-drive-token') };
}

/** After the store's clock is set back, a lease would last that much longer. This leaves each at most its full length. */
export async function shortenLeases(services: Pick<Kernel, 'config' | 'database' | 'ledger'>): Promise<void> {
  const held = await services.database.query<[string]>(
    `select id from runs where state = 'in_flight' and lease_expires_at > $1`,
    [storeTime()],
  );
  const shorten = (run: Draft): void => {
    const { lease } = run.record;
    const fresh = lease && renewed(services, run, lease);
    if (!fresh || fresh.expiresAt >= lease.expiresAt) return;
    run.update({ lease: fresh });
    run.mustCommit();
  };
  await Promise.all(held.map(([id]) => services.ledger.transact(id, shorten)));
}
