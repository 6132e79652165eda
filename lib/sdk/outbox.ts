/**
 * The steps that a run has yet to send. They go in order, one request at a time, and whatever is added meanwhile goes in the
 * next. The runs of one client that are ready at the same moment share a request, and so a commit.
 */
import { printStep, type StepName } from '@/lib/api/driving/steps';
import { type Client, refusalOf } from './client';

interface Step {
  line: string;
  /** How long to go on trying a server that does not answer. */
  retryMs: number | undefined;
  resolve(answer: string): void;
  reject(error: unknown): void;
}

interface Parcel {
  steps: Step[];
  /** In characters, each of which is at most three bytes. */
  size: number;
  done(): void;
}

/** A request holds more only if one step does. */
const MOST = { steps: 1000, size: 2_000_000 };

async function post(client: Client, steps: readonly Step[], retryMs: number | undefined): Promise<void> {
  const body = steps.map(({ line }) => line).join('\n');
  const answers = (await client.sendSteps(body, retryMs)).split('\n');
  for (const [at, { resolve, reject }] of steps.entries()) {
    const answer = answers[at] ?? '';
    if (answer.startsWith('{"error":')) reject(refusalOf(400, answer));
    else if (answer.startsWith('{')) resolve(answer);
    else reject(refusalOf(200, ''));
  }
}

async function sendAlone(client: Client, { steps, done }: Parcel): Promise<void> {
  const limits = steps.map(({ retryMs }) => retryMs);
  const forEver = limits.find((limit) => limit === Number.POSITIVE_INFINITY);
  await post(client, steps, forEver ?? limits[0]).catch((error) => {
    for (const { reject } of steps) reject(error);
  });
  done();
}

/** If the shared request fails, each run tries again by itself, for as long as its own steps allow. */
async function sendTogether(client: Client, parcels: readonly Parcel[]): Promise<void> {
  const steps = parcels.flatMap((parcel) => parcel.steps);
  const sent =
    parcels.length > 1 &&
    (await post(client, steps, 0).then(
      () => true,
      () => false,
    ));
  for (const parcel of parcels) sent ? parcel.done() : void sendAlone(client, parcel);
}

/** The outboxes of each client that will be sent from once the code that is running now has come to a wait. */
const ready = new WeakMap<Client, Outbox[]>();

export class Outbox {
  readonly #waiting: Step[] = [];
  #isDue = false;

  constructor(private readonly client: Client) {}

  /** Gives the server's answer, once the step is on its disk. */
  send(run: string, token: string, name: StepName, body: string, retryMs?: number): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ line: printStep({ run, token, name, body }), retryMs, resolve, reject });
      this.#schedule();
    });
  }

  #schedule(): void {
    if (this.#isDue || this.#waiting.length === 0) return;
    this.#isDue = true;
    const { client } = this;
    if (ready.get(client)?.push(this)) return;
    ready.set(client, [this]);
    setImmediate(() => Outbox.#sendReady(client));
  }

  #pack(): Parcel {
    let size = 0;
    const full = this.#waiting.findIndex(({ line }, at) => {
      if (at > 0 && (size + line.length > MOST.size || at === MOST.steps)) return true;
      size += line.length;
      return false;
    });
    const done = (): void => {
      this.#isDue = false;
      this.#schedule();
    };
    return { steps: this.#waiting.splice(0, full < 0 ? this.#waiting.length : full), size, done };
  }

  static #sendReady(client: Client): void {
    const outboxes = ready.get(client) ?? [];
    ready.delete(client);
    let request = { parcels: [] as Parcel[], steps: 0, size: 0 };
    for (const parcel of outboxes.map((outbox) => outbox.#pack())) {
      if (request.size + parcel.size > MOST.size || request.steps + parcel.steps.length > MOST.steps) {
        void sendTogether(client, request.parcels);
        request = { parcels: [], steps: 0, size: 0 };
      }
      request.parcels.push(parcel);
      request.steps += parcel.steps.length;
      request.size += parcel.size;
    }
    void sendTogether(client, request.parcels);
  }
}
