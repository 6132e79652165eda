/**
 * Notices that a fan-out's children are no longer the ones that it started. A branch is a function, so the only way to
 * tell which item it stands for is to run it against its log. Nothing is recorded meanwhile, and no step is made.
 */
import { parseEnvelope } from '@/lib/domain/log/envelope';
import { isCompletion, isIntent, type RunEvent } from '@/lib/domain/log/events';
import { DrydockError, drydockError } from '@/lib/sdk/errors';
import { EndOfLog, readLog } from '@/lib/sdk/read-only-log';
import { Recorder } from '@/lib/sdk/recorder';
import { Parked } from '@/lib/sdk/waits';
import { type Ending, endingOf } from './execute';
import type { Flow } from './flow';
import { standsFor } from './recorded';
import type { Scope } from './scope';

/** A child that an earlier attempt started, as today's code gives it, and the run that it was started as. */
export interface StartedChild {
  child: Child;
  index: number;
  runId: string;
}

/** Of a message that the console is given. */
const LONGEST_MISMATCH = 1000;

const eventOf = (line: string): RunEvent => parseEnvelope(line).event;

const isStep = (event: RunEvent): boolean =>
  isIntent(event) || isCompletion(event) || event.kind.startsWith('MapIteration');

/** A limit or a person ended it, at a moment that no replay can find again. */
function wasCutShort({ error, repeatable }: Ending): boolean {
  const causes = ['WorkflowTimeout', 'WorkflowBudgetExceeded', 'WorkflowCanceled'];
  return repeatable === false || causes.includes(error?.name ?? '');
}

/** What differs between a child and its run's log, if anything does. */
async function differenceOf({ child, runId }: StartedChild, scope: Scope): Promise<string | undefined> {
  const { client } = scope.origin.registry;
  const log = await readLog(client, runId);
  const [head, last] = [log[0], log.at(-1)].map((line) => (line === undefined ? undefined : eventOf(line)));
  if (head?.kind !== 'RunStarted') return undefined;
  if (!standsFor(head.payload.input, child.input)) return 'It was started with another input.';

  const ending = endingOf(last);
  // Like a tool's call, a workflow that has ended is known by its name and its input.
  if (ending && child.kind !== 'branch') return undefined;
  const lines =
    ending && wasCutShort(ending) ? log.slice(0, log.findLastIndex((line) => isStep(eventOf(line))) + 1) : log;
  if (lines.length <= 1) return undefined;
  try {
    await child.run(Recorder.replayOnly(client, runId, lines), scope);
    return undefined;
  } catch (error) {
    const mismatch = drydockError(error)?.facts.mismatch;
    if (mismatch || error instanceof EndOfLog || error instanceof Parked) return mismatch;
    throw error;
  }
}

/** Throws a mismatch of `flow`'s own run, at the fan-out's `seq`, if any of these children has changed. */
export async function checkChildren(flow: Flow, seq: number, started: readonly StartedChild[]): Promise<void> {
  if (started.length === 0) return;
  const scope = flow.scope.forReplay();
  const errors: unknown[] = [];

  async function check(one: StartedChild): Promise<void> {
    const difference = errors.length === 0 && (await differenceOf(one, scope));
    if (!difference) return;
    const which = one.child.kind === 'branch' ? `Branch ${one.index + 1}` : `The workflow ${one.child.name}`;
    const mismatch = `${which} at seq ${seq} has changed. ${difference}`.slice(0, LONGEST_MISMATCH);
    throw new DrydockError('divergence', mismatch, { run: flow.recorder.id, seq, mismatch });
  }

  await Promise.all(started.map((one) => scope.permits.during(() => check(one).catch((error) => errors.push(error)))));
  if (errors.length > 0) throw errors[0];
}

export interface Child {
  /** Its name in the console. */
  name: string;
  kind: string;
  input: unknown;
  run(recorder: Recorder, scope: Scope): Promise<Ending>;
}
