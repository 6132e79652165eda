/** One function, made safe in any program. Each distinct call is a run of its own, which holds that one write. */

import { plainRunId } from '@/lib/domain/driving/run-id';
import { GUARDED_CALL } from '@/lib/domain/log/events';
import { valueForm } from '@/lib/json/canonical';
import { member, stringOf } from '@/lib/json/value';
import type { CallResult, CurrentCall, Declaration } from './calls';
import { Client } from './client';
import { DrydockError } from './errors';
import { replayedError } from './outcome';
import { Recorder } from './recorder';
import { asRecorded, encode } from './values';

export interface GuardedTool<Input, Output> extends Omit<Declaration, 'effect'> {
  /** Calls are remembered under it, so it must not change. An operator's declaration of this name has the last word. */
  name: string;
  run(input: Input, call: CurrentCall): Output | Promise<Output>;
  /** By default, from `DRYDOCK_URL` and `DRYDOCK_TOKEN`. */
  client?: Client;
  labels?: Record<string, string>;
}

export interface GuardedCallOptions {
  /** Calls with one id are one write. Without it, calls with equal inputs are. */
  id?: string;
}

export type Guarded<Input, Output> = (input: Input, options?: GuardedCallOptions) => Promise<Output>;

/** Only the SDK's own report has an `outcome`. A failure that a person recorded stands. */
const wasDeclined = ({ extra }: CallResult): boolean => stringOf(member(extra, 'outcome')) !== undefined;

function idIn(name: string, options: GuardedCallOptions): string | undefined {
  if (typeof options !== 'object' || !options || Object.keys(options).some((key) => key !== 'id'))
    throw new DrydockError('bad_request', `${name} takes one input, and then at most { id }.`);
  const { id } = options;
  if (id !== undefined && (typeof id !== 'string' || !id))
    throw new DrydockError('bad_request', `The id of a call of ${name} must be a string that is not empty.`);
  return id;
}

export function guard<Input, Output>(tool: GuardedTool<Input, Output>): Guarded<Input, Output> {
  const { name, run: body, client, labels, ...rules } = tool;
  if (!name || typeof name !== 'string' || typeof body !== 'function')
    throw new DrydockError('bad_definition', 'guard takes { name, run }: the name of the write, and its function.');
  /** A call that repeats one under way in this process shares its ending. */
  const underWay = new Map<string, Promise<Output>>();

  async function callOnce(runId: string, input: Input, id: string | undefined): Promise<Output> {
    const head = { agent_def_hash: GUARDED_CALL, labels, drydock: { kind: 'guard', name: id ?? name } };
    const run = await Recorder.open(client ?? new Client(), runId, { head });
    let thrown: unknown;
    const call = (): Promise<CallResult<Output>> =>
      run.tool({ name, input, declaration: { ...rules, effect: 'write' } }, async (current) => {
        try {
          return { value: await body(asRecorded(input), current) };
        } catch (error) {
          thrown = error;
          throw error;
        }
      });
    try {
      if (run.tape.end?.kind === 'RunAbandoned')
        throw new DrydockError('thread_abandoned', `An operator has abandoned this call of ${name}.`, { run: run.id });
      let step = await call();
      // The provider said no to an earlier call, so nothing has happened and this one may try.
      while (!step.performed && step.failure !== undefined && wasDeclined(step)) step = await call();
      if (step.failure !== undefined) throw thrown ?? replayedError(run.id, name, step);
      await run.finish();
      return step.value;
    } finally {
      await run.release();
    }
  }

  return async (given, options = {}) => {
    const id = idIn(name, options);
    // A copy, or a function that adds to its input would make the caller's next try a different call.
    const input = asRecorded(given);
    const form = valueForm(encode(input).json);
    const runId = plainRunId(JSON.stringify(['guard', name, id === undefined ? { input: form } : id]));
    const same = `${runId} ${form}`;
    const call = underWay.get(same) ?? callOnce(runId, input, id).finally(() => underWay.delete(same));
    underWay.set(same, call);
    return asRecorded(await call);
  };
}
