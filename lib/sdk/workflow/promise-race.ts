/**
 * Refuses `Promise.race` and `Promise.any` over steps. A run makes its steps one after another, so either would give the
 * one that was listed first, and then make the others anyway. Neither tells the promises that it is given, which may be
 * those of the body's own functions, so it is known by the promise that it makes.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { promiseHooks } from 'node:v8';
import { stepError } from './failures';
import type { Flow } from './flow';

interface Body {
  flow: Flow;
  /** Steps that it has asked for, and that have not ended. */
  unfinished: number;
}

/** Set in a body's own code, and not in the steps that it asks for. */
const running = new AsyncLocalStorage<Body | undefined>();
let watched = 0;
let stopWatching = (): void => {};

function notice(_promise: Promise<unknown>, parent: Promise<unknown> | undefined): void {
  const body = parent ? undefined : running.getStore();
  // A log that already holds such steps is replayed as it was made.
  if (!body?.unfinished || !body.flow.live) return;
  const name = /^ +at (?:Function|Promise)\.(race|any) /m.exec(new Error().stack ?? '')?.[1];
  if (name)
    body.flow.misuse ??= stepError(
      `Promise.${name} cannot choose between steps, which a run makes one at a time. Use context.race, or timeoutMs.`,
    );
}

export async function watchingForRaces<Result>(flow: Flow, body: () => Promise<Result>): Promise<Result> {
  if (watched++ === 0) stopWatching = promiseHooks.onInit(notice) as () => void;
  try {
    return await running.run({ flow, unfinished: 0 }, body);
  } finally {
    if (--watched === 0) stopWatching();
  }
}

/** Makes a method of a context, whose own work is not the body's. It rejects, and never throws. */
export function stepMethod<Args extends unknown[], Result>(
  method: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return (...args) => {
    const body = running.getStore() ?? { unfinished: 0 };
    return running.run(undefined, () => {
      body.unfinished++;
      const result = (async () => method(...args))();
      const ended = (): number => body.unfinished--;
      // This also keeps a step that nobody waits for from ending the process.
      result.then(ended, ended);
      return result;
    });
  };
}
