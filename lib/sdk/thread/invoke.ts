/**
 * One invoke of one thread, in any framework, and its lease. A framework does not always tell of an invoke's end: it may
 * be interrupted, or its stream dropped. So the lease is also given back after an error, and when no step has come for a
 * moment. If the invoke does go on, its next step takes the lease again.
 */
import { threadProgram } from '@/lib/domain/driving/run-record';
import { LANGCHAIN_AGENT } from '@/lib/domain/log/events';
import { currentToolCall, type Extra, type Given } from '@/lib/sdk/calls';
import { Client } from '@/lib/sdk/client';
import { DrydockError, drydockError, isStoppedAtCase } from '@/lib/sdk/errors';
import { Recorder } from '@/lib/sdk/recorder';
import { runIdForThread } from '@/lib/sdk/run-names';
import { refuseIfClosed } from '@/lib/sdk/threads';
import type { Question } from './approvals';
import { printGiven } from './given';
import type { ThreadOptions } from './options';

const IDLE_MS = 500;

/** The invokes of this process that hold a lease, or are getting one. */
const active = new Map<string, Invoke>();

/** An agent called from a recorded tool may inherit its thread id, and a log has one open call: so it gets its own. */
export function threadHere(given: unknown, how = 'Give drydockThread a thread id'): string {
  if (typeof given !== 'string' || !given)
    throw new DrydockError('thread_id_missing', `${how}, a string that is not empty.`);
  const outer = currentToolCall();
  return outer ? `${given}/${outer.tool}-${outer.key.slice(-12)}` : given;
}

export class Invoke {
  /** A digest of what the application passed in, until the invoke's first step has taken it. */
  digest: string | undefined;
  /** It brings a new message, and does not go on from an earlier invoke. */
  isNewMessage = false;
  /** What stopped it. A framework may hand a tool's error to the model, but this one must end the invoke. */
  stop: DrydockError | undefined;
  /** Asked when it has gone quiet, for a framework that does not say that it waits for a person. */
  findQuestion: (() => Promise<Question | undefined>) | undefined;

  readonly #client: Client;
  /** Of the server and the run. */
  readonly #name: string;
  /** Only its outer agent can continue an inner one. */
  readonly #isInner = currentToolCall() !== undefined;
  /** Until the server has it. */
  readonly #given: Given = {};
  #recorder: Promise<Recorder> | undefined;
  #lettingGo = Promise.resolve();
  #lastStepThrew = false;
  #steps = 0;
  #idle: NodeJS.Timeout | undefined;
  /** Told whether the invoke went on, or else let go. */
  readonly #watchers: ((wentOn: boolean) => void)[] = [];

  /** `about` goes in a new thread's head. */
  constructor(
    readonly thread: string,
    readonly options: ThreadOptions,
    private readonly about: Extra,
  ) {
    this.#client = options.client ?? new Client();
    this.#name = `${this.#client.identity} ${runIdForThread(thread)}`;
  }

  /** What `invokeAgain` will need. The server gets it with the next tool call or question, and drops it at the answer. */
  keep(given: () => unknown): void {
    if (!this.#isInner) this.#given.print = () => printGiven(given());
  }

  async #open(): Promise<Recorder> {
    // An invoke that is between steps, or has had one throw, may have ended unannounced. So a newcomer waits to see.
    for (let other = active.get(this.#name); other; other = active.get(this.#name)) {
      const holder = other;
      const isAtWork = holder.#steps > 0 && !holder.#lastStepThrew;
      if (isAtWork || (await new Promise((resolve) => holder.#watchers.push(resolve))))
        throw new DrydockError('lease_held', 'This process is already running this thread.');
    }
    active.set(this.#name, this);
    const { thread } = this;
    const { name, labels, recordPrompts, onFork, whileParked } = this.options;
    const drydock = { ...this.about, name, program: name && !this.#isInner ? threadProgram(name) : undefined };
    const run: Recorder = await Recorder.open(this.#client, runIdForThread(thread), {
      head: { agent_def_hash: LANGCHAIN_AGENT, input: { thread_id: thread }, labels, drydock },
      recordPrompts,
      given: this.#given,
      onFork: (at) => onFork?.({ at, thread, run: run.id }),
    });
    await refuseIfClosed(run, thread);
    // A new message would drop the question, and the write that waits for its answer.
    if (whileParked !== undefined && this.isNewMessage && run.tape.end?.kind === 'Suspended') {
      await run.release();
      throw new DrydockError('awaiting_answer', `Thread ${thread} is waiting for a person’s answer.`, { run: run.id });
    }
    return run;
  }

  #tell(wentOn: boolean): void {
    for (const watcher of this.#watchers.splice(0)) watcher(wentOn);
  }

  #letGo(answered: boolean, question?: Question): Promise<void> {
    const release = async (): Promise<void> => {
      const run = await this.#recorder?.catch(() => undefined);
      try {
        if (question && !this.#isInner) await run?.append('Suspended', question);
      } finally {
        await run?.release({ answered });
        if (active.get(this.#name) === this) active.delete(this.#name);
        this.#tell(false);
      }
    };
    const released = this.#lettingGo.then(release);
    this.#lettingGo = released.catch(() => {});
    return released;
  }

  async #onIdle(): Promise<void> {
    const timer = this.#idle;
    const question = await this.findQuestion?.().catch(() => undefined);
    // If another invoke has come since, the question is that one's to ask.
    if (this.#idle === timer) await this.end(question).catch(() => {});
  }

  #wake(): void {
    clearTimeout(this.#idle);
    this.#idle = undefined;
  }

  /** Steps reach the recorder in the order that they come here. */
  async step<Result>(work: (run: Recorder) => Promise<Result>): Promise<Result> {
    this.#wake();
    this.#steps++;
    this.#tell(true);
    try {
      this.#recorder ??= this.#open();
      await this.#lettingGo;
      const run = await this.#recorder;
      if (!active.has(this.#name)) active.set(this.#name, this);
      this.#lastStepThrew = false;
      return await work(run);
    } catch (error) {
      this.#lastStepThrew = true;
      if (this.#steps === 1) await this.#letGo(false);
      throw error;
    } finally {
      if (--this.#steps === 0 && (active.get(this.#name) === this || this.findQuestion))
        this.#idle = setTimeout(() => this.#onIdle(), IDLE_MS);
    }
  }

  /** The application's reply for an error that says that the thread waits for a person, if it has given one. */
  parkedReply(error: unknown): string | undefined {
    const [stop, { whileParked }] = [drydockError(error), this.options];
    if (whileParked === undefined || this.#isInner || !isStoppedAtCase(stop)) return undefined;
    this.stop ??= stop;
    return typeof whileParked === 'string' ? whileParked : whileParked(stop);
  }

  /** The invoke has ended with no answer. With `question`, the thread then waits in the inbox. */
  end(question?: Question): Promise<void> {
    this.#wake();
    return this.#letGo(false, question);
  }

  /** The invoke has ended. Its turn is answered, unless it was stopped or its last step threw. */
  finish(): Promise<void> {
    this.#wake();
    return this.#letGo(!this.stop && !this.#lastStepThrew);
  }
}
