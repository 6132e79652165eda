/** One attempt's hold on a run: taken, kept alive by heartbeats, and given back. Once lost it stays lost. */
import { randomUUID } from 'node:crypto';
import { setImmediate as nextTick } from 'node:timers/promises';
import type { LeaseBody, PagedLeaseAnswer, ReleaseBody } from '@/lib/api/driving/sdk';
import type { StepName } from '@/lib/api/driving/steps';
import type { Client } from './client';
import { Declarations } from './declarations';
import { DrydockError, hasCode } from './errors';
import { Outbox } from './outbox';
import { Tape } from './tape';

export type LeaseTerms = Partial<
  Pick<LeaseBody, 'recordPrompts' | 'leaseMs' | 'head' | 'unlessWaiting' | 'named' | 'firstEvents'>
>;

/** The server would let in a second driver from this process if the first stalled past its lease. This does not. */
const heldHere = new Set<string>();

/** A program that never waits for anything lets its steps go this often, and is held up once this much is unanswered. */
const BACKLOG = { sendEvery: 128, steps: 2000, characters: 8_000_000 };

export class Lease {
  readonly #token = `dt_${randomUUID().replaceAll('-', '')}`;
  readonly #lost = new AbortController();
  readonly #name: string;
  readonly #outbox: Outbox;
  #beats: NodeJS.Timeout | undefined;
  /** Of the steps that were sent without waiting. `failure` is the first that did not reach the disk, until someone is told. */
  readonly #unanswered = { steps: 0, characters: 0, all: Promise.resolve(), failure: undefined as unknown };
  /** How long the server keeps it after each request. */
  ms = 0;
  declarations: Declarations | undefined;
  /** The server has said that it will neither refuse a new read or model call, nor answer one with a copy. */
  mayRunAhead = false;
  /** The digests of the run's recorded prompts, as far as they are known. */
  prompts = new Set<string>();

  constructor(
    private readonly client: Client,
    /** Once the lease is taken, the run that the server opened. */
    public runId: string,
    private readonly terms: LeaseTerms,
  ) {
    this.#name = `${client.identity} ${runId}`;
    this.#outbox = new Outbox(client);
  }

  /** Aborted when someone else has opened or resolved the run, or a step that was not waited for has been refused. */
  get signal(): AbortSignal {
    return this.#lost.signal;
  }

  get held(): boolean {
    return this.#beats !== undefined;
  }

  /** Gives the log, of which only the first page and the last event have been fetched. */
  async take(): Promise<Tape> {
    const { client } = this;
    const known = Declarations.lastFrom(client.url);
    const { declarations, ahead = false, prompts, ...opened } = await this.#ask({ declarations: known?.digest });
    this.declarations = declarations ? Declarations.remember(client.url, declarations) : known;
    this.mayRunAhead = ahead;
    this.prompts = new Set(prompts);
    const pageFrom = async (seq: number): Promise<string[]> =>
      (await this.#request(`/api/runs/${this.runId}/log-page?from_seq=${seq}`)).split('\n');
    return new Tape(opened, pageFrom);
  }

  /** Takes back a lease that was released, if the log still has this length. */
  async takeBack(continueAt: number): Promise<void> {
    await this.#ask({ continueAt, head: undefined });
  }

  async #ask(more: Partial<LeaseBody>): Promise<PagedLeaseAnswer> {
    if (heldHere.has(this.#name)) {
      throw new DrydockError('lease_held', 'This process is already running this thread.', { run: this.runId });
    }
    heldHere.add(this.#name);
    try {
      const body = JSON.stringify({ ...this.terms, token: this.#token, ...more });
      const answer: PagedLeaseAnswer = JSON.parse(await this.send('lease', body));
      this.runId = answer.run ?? this.runId;
      this.ms = answer.leaseMs;
      // A beat that fails is not retried, since the next is soon due. One that is refused aborts `signal`.
      const beat = (): unknown => this.#request(`/v1/client-runs/${this.runId}/heartbeat`, '', 0).catch(() => {});
      this.#beats = setInterval(beat, this.ms / 3).unref();
      return answer;
    } catch (error) {
      heldHere.delete(this.#name);
      throw error;
    }
  }

  /** Gives the error to throw. `during` is the hold that the request was sent under. */
  #noticeLoss(error: unknown, during: NodeJS.Timeout | undefined): unknown {
    if (!hasCode(error, 'unknown_run', 'invalid_drive_token')) return error;
    const lost = new DrydockError('lease_lost', 'Someone else has opened or resolved this run.', { run: this.runId });
    // A heartbeat that crossed this driver's own release has lost nothing.
    if (during === this.#beats) {
      this.#stopBeating();
      this.#lost.abort(lost);
    }
    return lost;
  }

  #request(path: string, body?: string, retryMs?: number): Promise<string> {
    const during = this.#beats;
    return this.client
      .send(path, { body, driveToken: this.#token, retryMs })
      .catch((error) => Promise.reject(this.#noticeLoss(error, during)));
  }

  #post(name: StepName, body: string, retryMs: number | undefined): Promise<string> {
    const during = this.#beats;
    return this.#outbox
      .send(this.runId, this.#token, name, body, retryMs)
      .catch((error) => Promise.reject(this.#noticeLoss(error, during)));
  }

  /** Gives the answer, once this step and all before it are on disk. */
  async send(name: StepName, body: string, retryMs?: number): Promise<string> {
    try {
      return await this.#post(name, body, retryMs);
    } finally {
      this.#throwFailure();
    }
  }

  /** Sends a step that the server is expected to accept. If it does not, the attempt ends with `explain`'s error. */
  sendLater(name: StepName, body: string, retryMs?: number, explain = (error: unknown): unknown => error): void {
    const unanswered = this.#unanswered;
    unanswered.steps++;
    unanswered.characters += body.length;
    const answered = (): void => {
      unanswered.steps--;
      unanswered.characters -= body.length;
    };
    unanswered.all = this.#post(name, body, retryMs).then(answered, (error) => {
      answered();
      unanswered.failure ??= explain(error);
      this.#lost.abort(unanswered.failure);
    });
  }

  #throwFailure(): void {
    const { failure } = this.#unanswered;
    this.#unanswered.failure = undefined;
    if (failure) throw failure;
  }

  /** Waits until all that has been sent is on disk. */
  async flush(): Promise<void> {
    await this.#unanswered.all;
    this.#throwFailure();
    this.signal.throwIfAborted();
  }

  /** Something to wait for, if so many steps are unanswered that the next should not be made yet. */
  backlog(): Promise<void> | undefined {
    const { steps, characters } = this.#unanswered;
    if (steps >= BACKLOG.steps || characters >= BACKLOG.characters) return this.flush();
    return steps > 0 && steps % BACKLOG.sendEvery < 2 ? nextTick() : undefined;
  }

  #stopBeating(): void {
    if (this.#beats) heldHere.delete(this.#name);
    clearInterval(this.#beats);
    this.#beats = undefined;
  }

  /** It fails only if a step that was not waited for did not reach the disk. A lease that cannot be given back lapses. */
  async release(how: ReleaseBody | 'ended'): Promise<void> {
    // A run that has ended needs no driver, and anyone may open it.
    const tell = this.held && how !== 'ended';
    const released =
      tell && this.#outbox.send(this.runId, this.#token, 'release', JSON.stringify(how), 2000).catch(() => {});
    this.#stopBeating();
    await Promise.all([this.#unanswered.all, released]);
    this.#throwFailure();
  }
}
