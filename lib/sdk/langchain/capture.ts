/** One invocation of a runnable as a log of spans, kept in memory and, given a client, sent on behind the run. */
import { randomUUID } from 'node:crypto';
import type { EventKind } from '@/lib/domain/log/events';
import type { Entry } from '@/lib/domain/runs/graph/derive';
import { sha256 } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import type { Client } from '@/lib/sdk/client';
import { messageOf } from '@/lib/sdk/errors';
import { Recorder } from '@/lib/sdk/recorder';

/** At the largest that a captured value may be, this many events still fit in one request. */
const BATCH = 8;

export class Capture {
  readonly id = randomUUID();
  readonly log: Entry[];
  /** Never rejects. It gives what went wrong, if anything did. */
  sent: Promise<string | undefined> = Promise.resolve(undefined);
  private readonly unsent: { kind: EventKind; payload: object }[] = [];
  private ended = false;
  private recorder: Recorder | undefined;

  constructor(
    name: string,
    input: unknown,
    private readonly client: Client | undefined,
  ) {
    const head = { agent_def_hash: `sha256:${sha256(`chain ${name}`)}`, input, drydock: { kind: 'chain', name } };
    this.log = [{ event: toJson({ kind: 'RunStarted', payload: head }), note: {} }];
    this.send(async (to) => {
      this.recorder = await Recorder.open(to, this.id, { head, named: false });
    });
  }

  /** After one failure nothing more is sent, since a log has no gaps. */
  private send(work: (client: Client) => Promise<unknown>): void {
    const { client } = this;
    if (!client) return;
    this.sent = this.sent.then(async (problem) => {
      try {
        if (problem === undefined) await work(client);
        return problem;
      } catch (error) {
        await this.recorder?.release().catch(() => {});
        process.emitWarning(`Run ${this.id} is not fully recorded. ${messageOf(error)}`, 'DrydockWarning');
        return messageOf(error);
      }
    });
  }

  /** A branch may outlive a chain that has failed. The log is closed by then, and the branch stays pending. */
  add(kind: EventKind, payload: object): void {
    if (this.ended) return;
    this.log.push({ event: toJson({ kind, payload }), note: {} });
    if (this.client) this.unsent.push({ kind, payload });
    this.send(async () => this.unsent.length > 0 && this.recorder?.appendAll(this.unsent.splice(0, BATCH)));
  }

  end(kind: 'RunCompleted' | 'RunFailed', payload: object): void {
    this.add(kind, payload);
    this.ended = true;
    this.send(async () => this.recorder?.release());
  }
}
