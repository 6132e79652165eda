/** Takes one open run as far as it can go: to its end, or to where it must wait. It always gives the lease back. */

import type { RunEvent } from '@/lib/domain/log/events';
import { member, stringOf } from '@/lib/json/value';
import { unlessAborted } from '@/lib/sdk/abort';
import { drydockError } from '@/lib/sdk/errors';
import type { Recorder } from '@/lib/sdk/recorder';
import { encode } from '@/lib/sdk/values';
import type { Operation } from './channel';
import { type Failure, failureFrom, kept } from './failures';
import { BranchesWaiting, type Flow, isHalt } from './flow';
import { watchingForRaces } from './promise-race';
import { packed, standsFor, unpacked } from './recorded';

/** How a run ended, as its parent records it. */
export interface Ending {
  output?: unknown;
  error?: Failure;
  steps?: number;
  operations?: readonly Operation[];
  /** Of a loop. */
  state?: unknown;
  /** Of a branch: no limit had struck, so a replay must end in the same way. Not every log says. */
  repeatable?: boolean;
}

/** After a timeout, how long a body has to notice its signal. */
const GRACE_MS = 50;

export function endingOf(event: RunEvent | undefined): Ending | undefined {
  if (event?.kind === 'RunCompleted') return unpacked(event.payload.drydock, { output: event.payload.output });
  if (event?.kind === 'RunAbandoned')
    return { error: { name: 'WorkflowCanceled', message: 'An operator abandoned the run.' } };
  if (event?.kind !== 'RunFailed') return undefined;
  const { drydock, error: message } = event.payload;
  const { steps, repeatable } = unpacked<Ending>(drydock);
  return { steps, repeatable, error: { name: stringOf(member(drydock, 'name')) ?? 'Error', message } };
}

/** Whether a replayed branch ends where, and as, its log does. An error's words may change. */
function endsAsRecorded(event: RunEvent, replayed: Ending): boolean {
  const recorded = endingOf(event);
  const result = ({ error, output, operations }: Ending): unknown => (error ? [error.name] : { output, operations });
  return recorded !== undefined && (!recorded.repeatable || standsFor(encode(result(recorded)).json, result(replayed)));
}

/** What earlier attempts used of the timeout. */
export function elapsedIn({ tape }: Recorder): number {
  for (let seq = tape.openedAt - 1; seq > 0; seq--) {
    const elapsed = member(tape.at(seq)?.payload.drydock, 'elapsed_ms');
    if (elapsed) return Number(elapsed.text);
  }
  return 0;
}

async function end(flow: Flow, body: () => Promise<Ending>): Promise<Ending> {
  const { recorder } = flow;
  let ending: Ending;
  try {
    const work = async (): Promise<Ending> => body().finally(() => flow.settle());
    // A body that ignores a timeout is left behind. A parent waits longer than its branches, which end their own runs.
    const grace = flow.place.holdsPermit ? GRACE_MS : 10 * GRACE_MS;
    const given = await watchingForRaces(flow, () => unlessAborted(work(), flow.scope.timeout, grace));
    ending = { ...given, output: kept(given.output, 'WorkflowOutputError', 'The output is not valid') };
    if (!flow.place.holdsPermit) flow.scope.signal.throwIfAborted();
  } catch (error) {
    if (flow.halt || isHalt(error)) throw flow.halt ?? error;
    ending = { error: failureFrom(error) };
  }
  // The race ends a run that has lost it. Such a run has only reads and waits under way, and they stop at once.
  const { lost } = flow.scope.origin.racer ?? {};
  if (lost?.aborted) await flow.settle().then(() => lost.throwIfAborted());
  const { steps } = flow;
  const { output = null, error, state } = ending;
  const operations = flow.place.holdsPermit && flow.channel.operations.length > 0 ? flow.channel.operations : undefined;
  const repeatable = flow.place.holdsPermit ? !flow.scope.signal.aborted && !flow.misuse : undefined;
  const result = error ? { error, steps } : { output, steps, operations, state };
  // Code that now fails, or ends, where the log goes on has changed. A timeout alone can strike anywhere.
  const recorded = recorder.tape.next;
  if (recorded && flow.replayOnly && endsAsRecorded(recorded, result)) return result;
  if (recorded && (flow.replayOnly || error?.name !== 'WorkflowTimeout')) {
    const asked = error ? `its end, with ${error.name}` : 'its end';
    throw recorder.mismatch(recorded, endingOf(recorded) ? 'another result' : asked);
  }
  const { output: json, ...extra } = packed({ output, steps, operations, state, repeatable });
  await (error
    ? recorder.append('RunFailed', { error: error.message, drydock: { name: error.name, steps, repeatable } })
    : recorder.append('RunCompleted', { output: json, drydock: extra }));
  return result;
}

/** Gives how the run ended. If it cannot end yet, this throws what it is waiting for. */
export async function execute(flow: Flow, body: () => Promise<Ending>): Promise<Ending> {
  const { recorder } = flow;
  try {
    const ending = (!flow.replayOnly && endingOf(recorder.tape.end)) || (await end(flow, body));
    await recorder.release();
    return ending;
  } catch (error) {
    flow.halt ??= error;
    const { mismatch: message, seq, run } = drydockError(error)?.facts ?? {};
    const mismatch = message && seq !== undefined && run === recorder.id ? { seq, message } : undefined;
    await recorder.release({ forBranches: error instanceof BranchesWaiting && error.willWake, mismatch });
    throw error;
  }
}
