/** A worker's loop: it asks the server which runs are due, and continues each with its program's function. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { DueRun, WorkerBody } from '@/lib/api/driving/sdk';
import { unlessAborted } from './abort';
import type { Client } from './client';
import { DrydockError, drydockError } from './errors';

/** It must open the run. */
export type Continue = (run: string) => Promise<unknown>;

export interface Polling {
  /** Runs at a time. */
  concurrency: number;
  signal: AbortSignal;
  onError: (error: unknown, run?: string) => void;
}

const WAIT_MS = 20_000;
const PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** A server that is stopping answers with nothing at once, and must not be asked in a tight loop. */
const EMPTY_PAUSE_MS = 100;
/** The longest that a run which must be alone waits for others, and then keeps them waiting. */
const ALONE_MS = 30_000;
const MOST_REMEMBERED = 10_000;
/** These say that another worker has the run, or that it has stopped where it should. */
const EXPECTED = [
  'lease_held',
  'lease_lost',
  'tool_needs_resolution',
  'open_intent',
  'write_held',
  'nothing_to_invoke',
];

/** The last time that a run was taken. If it is offered again with as many `attempts`, that did not open it. */
interface Taken {
  attempts: number;
  /** In a row, with that many attempts. */
  times: number;
  restsUntil: number;
  /** Its function threw, or its silence has been reported. */
  explained: boolean;
}

/** Ends once `signal` has aborted and the runs under way have stopped. `programs` are by name, such as `workflow:refund`. */
export async function takeDueRuns(
  client: Client,
  programs: ReadonlyMap<string, Continue>,
  { concurrency, signal, onError }: Polling,
): Promise<void> {
  const busy = new Map<string, Promise<void>>();
  const taken = new Map<string, Taken>();
  let later: WorkerBody['later'] = [];
  /** Another worker has just been quicker to a run. */
  let crowded = false;
  /** Ends the current wait, whose list of busy runs is then out of date. */
  let asking = new AbortController();
  signal.addEventListener('abort', () => asking.abort());
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});

  async function take({ run, program, attempts }: DueRun): Promise<void> {
    const before = taken.get(run);
    const times = before?.attempts === attempts ? before.times + 1 : 1;
    let explained = false;
    try {
      await programs.get(program)?.(run);
    } catch (error) {
      const code = drydockError(error)?.code ?? '';
      crowded ||= code === 'lease_held';
      explained = true;
      if (!EXPECTED.includes(code)) onError(error, run);
    }
    const restsUntil = performance.now() + Math.min(PAUSE_MS * 2 ** (times - 1), LONGEST_PAUSE_MS);
    taken.delete(run);
    taken.set(run, { attempts, times, restsUntil, explained });
    if (taken.size > MOST_REMEMBERED) taken.delete(taken.keys().next().value as string);
  }

  function start(due: DueRun): void {
    const done = take(due).finally(() => {
      busy.delete(due.run);
      asking.abort();
    });
    busy.set(due.run, done);
  }

  /** A run that its function did not open stays due, so it is put off, for longer each time. */
  function putOffIfUnopened({ run, program, attempts }: DueRun): boolean {
    const last = taken.get(run);
    const ms = last?.attempts === attempts ? last.restsUntil - performance.now() : 0;
    if (!last || ms <= 0) return false;
    if (!last.explained)
      onError(
        new DrydockError('bad_definition', `The function for ${program} returned without continuing the run.`),
        run,
      );
    last.explained = true;
    later.push({ run, ms });
    return true;
  }

  async function untilIdle(): Promise<void> {
    await unlessAborted(Promise.all(busy.values()), AbortSignal.timeout(ALONE_MS)).catch(() => {});
  }

  async function ask(): Promise<DueRun[]> {
    asking = new AbortController();
    const body = { programs: [...programs.keys()], busy: [...busy.keys()], later, waitMs: WAIT_MS };
    later = [];
    try {
      const due = JSON.parse(await client.send('/api/due-runs', { body: JSON.stringify(body), signal: asking.signal }));
      if (due.length === 0) await pause(EMPTY_PAUSE_MS);
      return due;
    } catch (error) {
      if (asking.signal.aborted) return [];
      onError(error);
      await pause(PAUSE_MS);
      return [];
    }
  }

  while (!signal.aborted) {
    if (busy.size >= concurrency) {
      await Promise.race(busy.values());
      continue;
    }
    const due = (await ask()).filter((one) => !putOffIfUnopened(one));
    // Workers that get in each other's way each start somewhere else in the list.
    if (crowded) due.push(...due.splice(0, Math.floor(Math.random() * due.length)));
    crowded = false;
    for (const one of due.slice(0, concurrency - busy.size)) {
      if (one.alone) await untilIdle();
      if (signal.aborted) break;
      start(one);
      if (!one.alone) continue;
      await untilIdle();
      break;
    }
  }
  await Promise.all(busy.values());
}
