/** One attempt's hold on a run: taken, kept alive by heartbeats, and given back. Once lost it stays lost. */
import { randomUUID } from 'node:crypto';
import type { LeaseAnswer, LeaseBody, ReleaseBody } from '@/lib/api/driving/sdk';
import type { Effect } from '@/lib/domain/log/events';
import type { Client } from './client';
import { DrydockError, hasCode } from './errors';

export type LeaseTerms = Partial<Pick<LeaseBody, 'recordPrompts' | 'leaseMs' | 'head' | 'unlessWaiting' | 'named'>>;

/** The server would let in a second driver from this process if the first stalled past its lease. This does not. */
const heldHere = new Set<string>();

export class Lease {
  readonly #token = `dt_${randomUUID().replaceAll('-', '')}`;
  readonly #lost = new AbortController();
  readonly #name: string;
  #beats: NodeJS.Timeout | undefined;
  /** How long the server keeps it after each request. */
  ms = 0;
  /** Of the tools that the operator had declared when it was taken. */
  effects = new Map<string, Effect>();

  constructor(
    private readonly client: Client,
    /** Once the lease is taken, the run that the server opened. */
    public runId: string,
    private readonly terms: LeaseTerms,
  ) {
    this.#name = `${client.identity} ${runId}`;
  }

  /** Aborted when someone else has opened or resolved the run. */
  get signal(): AbortSignal {
    return this.#lost.signal;
  }

  get held(): boolean {
    return this.#beats !== undefined;
  }

  /** Gives the log, an envelope a line. With `continueAt` it takes back a released lease instead, and gives nothing. */
  async take(continueAt?: number): Promise<string[]> {
    if (heldHere.has(this.#name)) {
      throw new DrydockError('lease_held', 'This process is already running this thread.', { run: this.runId });
    }
    heldHere.add(this.#name);
    try {
      const body = JSON.stringify({ ...this.terms, token: this.#token, continueAt });
      const [terms = '', ...log] = (await this.post(`/api/runs/${this.runId}/lease`, body)).split('\n');
      const { leaseMs, run = this.runId, effects }: LeaseAnswer = JSON.parse(terms);
      if (effects) this.effects = new Map(Object.entries(effects));
      this.runId = run;
      this.ms = leaseMs;
      // A beat that fails is not retried, since the next is soon due. One that is refused aborts `signal`.
      this.#beats = setInterval(() => this.drive('heartbeat', '', 0).catch(() => {}), leaseMs / 3).unref();
      return log;
    } catch (error) {
      heldHere.delete(this.#name);
      throw error;
    }
  }

  async post(path: string, body: string, retryMs?: number): Promise<string> {
    const during = this.#beats;
    try {
      return await this.client.send(path, { body, driveToken: this.#token, retryMs });
    } catch (error) {
      if (!hasCode(error, 'unknown_run', 'invalid_drive_token')) throw error;
      const lost = new DrydockError('lease_lost', 'Someone else has opened or resolved this run.', { run: this.runId });
      // A heartbeat that crossed this driver's own release has lost nothing.
      if (during === this.#beats) {
        this.#stopBeating();
        this.#lost.abort(lost);
      }
      throw lost;
    }
  }

  drive(route: string, body: string, retryMs?: number): Promise<string> {
    return this.post(`/v1/client-runs/${this.runId}/${route}`, body, retryMs);
  }

  #stopBeating(): void {
    if (this.#beats) heldHere.delete(this.#name);
    clearInterval(this.#beats);
    this.#beats = undefined;
  }

  /** It never fails: a lease that cannot be given back lapses. */
  async release(how: ReleaseBody | 'ended'): Promise<void> {
    if (!this.held) return;
    this.#stopBeating();
    // A run that has ended needs no driver, and anyone may open it.
    if (how === 'ended') return;
    const request = { body: JSON.stringify(how), driveToken: this.#token, retryMs: 2000 };
    await this.client.send(`/api/runs/${this.runId}/release`, request).catch(() => {});
  }
}
