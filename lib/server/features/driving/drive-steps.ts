/** What a driver can ask of its run, by name. `/v1` has a route for each, and the SDK sends several in one request. */
import type { z } from 'zod';
import { releaseBody, replayedBody } from '@/lib/api/driving/sdk';
import type { StepName } from '@/lib/api/driving/steps';
import {
  appendRequest,
  modelCompletionRequest,
  modelIntentRequest,
  toolCompletionRequest,
  toolIntentRequest,
} from '@/lib/api/driving/v1';
import type { Attempt } from '@/lib/domain/driving/attempts';
import { isCompletion, type RunEvent, resultOf } from '@/lib/domain/log/events';
import { isRefusal } from '@/lib/domain/refusal';
import { sameJson } from '@/lib/json/canonical';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { parseText } from '@/lib/server/platform/http/body';
import { readRequest } from '@/lib/server/platform/http/wire';
import { appendEvents } from './append-events';
import { beginModelCall } from './begin-call';
import { beginToolCall } from './begin-tool-call';
import { completeModelCall, completeToolCall, reportedResult } from './complete-call';
import { keepReport } from './keep-report';
import { keepInvoke } from './kept-invoke';
import { type Driver, passGate, release } from './lease';
import { reportReplay } from './report-replay';

/** Gives the answer. A refusal is returned, and not thrown, if what the step appended must still be committed. */
type DriveStep = (services: Kernel, run: Draft, driver: Driver, body: string) => Promise<object>;

/**
 * The SDK sends a request again when its answer is lost, and that request may have ended by giving the lease back. So these
 * three find a step that its own attempt has already made, before the lease is looked at.
 */
function ownAttempt({ record: { lease, formerToken, attempt } }: Draft, { token }: Driver): Attempt | undefined {
  const isSdks = lease ? lease.sdk && lease.token === token : attempt?.end?.bySdk && formerToken === token;
  return isSdks ? attempt : undefined;
}

async function ownEvent(run: Draft, driver: Driver, seq: number): Promise<RunEvent | undefined> {
  const attempt = seq < run.length ? ownAttempt(run, driver) : undefined;
  const found = attempt && (await run.event(seq));
  return found?.note.attempt === attempt?.number ? found?.envelope.event : undefined;
}

async function hasRecorded(run: Draft, driver: Driver, seq: number, result: Json | undefined): Promise<boolean> {
  const event = await ownEvent(run, driver, seq + 1);
  return event !== undefined && result !== undefined && isCompletion(event) && sameJson(resultOf(event), result);
}

/** A body that cannot be read is refused only once the lease has been checked. */
function readOrGate<Schema extends z.ZodType>(schema: Schema, ...step: Parameters<DriveStep>): z.output<Schema> {
  try {
    return readRequest(schema, step[3]);
  } catch (error) {
    passGate(...step);
    throw error;
  }
}

export const DRIVE_STEPS: Record<Exclude<StepName, 'lease'>, DriveStep> = {
  async events(services, run, driver, body) {
    const attempt = passGate(services, run, driver, body);
    const { events, given } = readRequest(appendRequest, body);
    const appended = await appendEvents(services, run, driver.actor, attempt, events);
    keepInvoke(run, given);
    return { appended };
  },

  async 'client-model-intent'(services, run, driver, body) {
    const request = readOrGate(modelIntentRequest, services, run, driver, body);
    if (request.ahead && (await ownEvent(run, driver, request.seq))) return {};
    return beginModelCall(services, run, passGate(services, run, driver, body), request);
  },

  async 'client-model-completion'(services, run, driver, body) {
    const request = readOrGate(modelCompletionRequest, services, run, driver, body);
    const { seq, response } = request;
    if (!(await hasRecorded(run, driver, seq, response)))
      await completeModelCall(services, run, passGate(services, run, driver, body), request);
    return { seq, completed: true };
  },

  async 'client-tool-intent'(services, run, driver, body) {
    const request = readOrGate(toolIntentRequest, services, run, driver, body);
    if (request.ahead && (await ownEvent(run, driver, request.seq))) return {};
    const begun = await beginToolCall(services, run, passGate(services, run, driver, body), request);
    keepInvoke(run, request.given);
    return begun;
  },

  /** A driver that has lost its lease is refused, yet what it says of its write is still kept. */
  async 'client-tool-completion'(services, run, driver, body) {
    try {
      const request = readOrGate(toolCompletionRequest, services, run, driver, body);
      const { seq } = request;
      if (!(await hasRecorded(run, driver, seq, reportedResult(request))))
        await completeToolCall(services, run, passGate(services, run, driver, body), request);
      return { seq, completed: true };
    } catch (refusal) {
      if (isRefusal(refusal)) await keepReport(services, run, driver, body, refusal);
      throw refusal;
    }
  },

  async replayed(services, run, driver, body) {
    const { before } = parseText(body, replayedBody);
    if ((ownAttempt(run, driver)?.expect ?? 0) < before)
      await reportReplay(services, run, passGate(services, run, driver), before);
    return {};
  },

  release: async (services, run, driver, body) => ({
    released: await release(services, run, driver, parseText(body, releaseBody)),
  }),
};
