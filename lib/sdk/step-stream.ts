/**
 * While batches of steps follow each other closely, one request stays open and carries them, which costs less than a
 * request for each. It is only a shortcut. A batch that it cannot take, or does not answer, goes as a request of its own.
 */
import type { ClientRequest } from 'node:http';
import { BATCH_END } from '@/lib/api/driving/steps';
import { LIMITS } from '@/lib/domain/limits';

/** A stream is opened after this many batches with no pause between, and ended by a pause. */
const OPEN_AFTER = 10;
const PAUSE_MS = 100;
/** Well within the time that servers and proxies allow a request. */
const LONGEST_MS = 20_000;
/** Some proxies pass on only whole requests or answers. After a stream that never worked, the next waits this long. */
const RETRY_MS = 10_000;

class Connection {
  readonly openedAt = performance.now();
  hasWorked = false;
  isOver = false;
  #settle: ((answer: string | undefined) => void) | undefined;
  readonly #pause = setTimeout(() => (this.hasWorked && this.#settle) || this.end(), PAUSE_MS);

  constructor(private readonly request: ClientRequest) {
    const lost = (): void => {
      this.end();
      this.#answer(undefined);
    };
    request.on('error', lost).on('close', lost).flushHeaders();
    request.on('response', async (response) => {
      let text = '';
      response.setEncoding('utf8').on('end', lost);
      response.on('data', (more) => {
        text += more;
        if (!text.endsWith(BATCH_END)) return;
        this.#answer(text.slice(0, -BATCH_END.length));
        text = '';
      });
      // An empty batch shows that both ways are open.
      if (response.statusCode === 200 && !this.isOver) this.hasWorked = (await this.send('')) === '' && !this.isOver;
    });
  }

  get isReady(): boolean {
    return this.hasWorked && !this.isOver && !this.#settle;
  }

  send(batch: string): Promise<string | undefined> {
    return new Promise((resolve) => {
      this.#settle = resolve;
      this.request.write(batch + BATCH_END);
    });
  }

  #answer(answer: string | undefined): void {
    this.#settle?.(answer);
    this.#settle = undefined;
    if (performance.now() - this.openedAt > LONGEST_MS) this.end();
    if (!this.isOver) this.#pause.refresh();
  }

  end(): void {
    if (this.isOver) return;
    this.isOver = true;
    clearTimeout(this.#pause);
    this.request.end();
  }
}

export class StepStream {
  #connection: Connection | undefined;
  #inARow = 0;
  #lastAt = 0;

  constructor(private readonly open: () => ClientRequest) {}

  /** The answers, or undefined if the batch must go another way. It may have been taken all the same. */
  send(batch: string): Promise<string | undefined> | undefined {
    const [connection, now] = [this.#connection, performance.now()];
    // A character is at most three bytes.
    if (connection?.isReady && 3 * batch.length < LIMITS.smallBodyBytes) return connection.send(batch);
    this.#inARow = now - this.#lastAt < PAUSE_MS ? this.#inARow + 1 : 0;
    this.#lastAt = now;
    const mayOpen =
      !connection || (connection.isOver && (connection.hasWorked || now - connection.openedAt > RETRY_MS));
    if (mayOpen && this.#inARow >= OPEN_AFTER) this.#connection = new Connection(this.open());
  }
}
