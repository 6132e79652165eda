/**
 * Captures any LangChain runnable for its decision graph. It only watches: nothing is replayed or guarded, and no trouble
 * of its own reaches the run.
 */
import { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import type { Serialized } from '@langchain/core/load/serializable';
import { type BaseMessage, ToolMessage } from '@langchain/core/messages';
import type { ChatGeneration, LLMResult } from '@langchain/core/outputs';
import { opened, SEARCHED } from '@/lib/domain/runs/graph/atoms';
import type { Gates } from '@/lib/domain/runs/graph/caveats';
import { graphOf } from '@/lib/domain/runs/graph/derive';
import { analyze, type Report } from '@/lib/domain/runs/graph/report';
import { clip } from '@/lib/json/clip';
import type { Json } from '@/lib/json/value';
import type { Client } from '@/lib/sdk/client';
import { messageOf } from '@/lib/sdk/errors';
import { Capture } from './capture';
import { capturedValue } from './captured-value';

interface Start {
  kind: 'function' | 'model' | 'tool';
  component: Serialized | undefined;
  input: Json;
  id: string;
  parentId: string | undefined;
  tags: string[] | undefined;
  name: string | undefined;
}

interface Span {
  capture: Capture;
  span: number;
  node: string;
  isRoot: boolean;
}

/** LangChain reports a value that is not an object as `{ input: value }` or `{ output: value }`. */
function unwrapped(value: unknown, key: 'input' | 'output'): unknown {
  const keys = value && typeof value === 'object' ? Object.keys(value) : [];
  return keys.length === 1 && keys[0] === key ? (value as Record<string, unknown>)[key] : value;
}

export class DrydockCallbackHandler extends BaseCallbackHandler {
  name = 'drydock';
  /** Otherwise LangChain runs callbacks in the background, and the last may come after `invoke` has returned. */
  override awaitHandlers = true;
  readonly #client: Client | undefined;
  readonly #open = new Map<string, Span>();
  readonly #running = new Set<Capture>();
  /** What chains have returned. One that is next seen as an input was not wrapped as an input. */
  readonly #outputs = new WeakSet<object>();
  #sent: Promise<unknown> = Promise.resolve();
  #latest: Capture | undefined;
  #overlapped = false;

  /** With a `client`, each invocation is also recorded as a run. */
  constructor({ client }: { client?: Client } = {}) {
    super();
    this.#client = client;
  }

  #start({ kind, component, input, id, parentId, tags = [], name }: Start): void {
    if (this.#open.has(id)) return;
    const node = name ?? component?.name ?? component?.id?.at(-1) ?? kind;
    const parent = this.#open.get(parentId ?? '');
    const capture = parent?.capture ?? new Capture(node, input, this.#client);
    if (!parent) {
      this.#overlapped = this.#running.size > 0;
      this.#running.add(capture);
      this.#latest = capture;
    }
    const span = capture.log.length;
    this.#open.set(id, { capture, span, node, isRoot: !parent });
    const tagged = (prefix: string): string | undefined =>
      tags.findLast((tag) => tag.startsWith(prefix))?.slice(prefix.length);
    const place = { parent: parent?.span, stage: Number(tagged('seq:step:')) || undefined, branch: tagged('map:key:') };
    capture.add('NodeEntered', { node, drydock: { kind, span, ...place, input } });
  }

  #end(id: string, ending: { output: Json } | { error: { name: string; message: string } }): void {
    const open = this.#open.get(id);
    if (!open) return;
    this.#open.delete(id);
    const { capture, span, node, isRoot } = open;
    capture.add('NodeExited', { node, drydock: { span, ...ending } });
    if (!isRoot) return;
    this.#running.delete(capture);
    if ('output' in ending) capture.end('RunCompleted', ending);
    else capture.end('RunFailed', { error: ending.error.message });
    this.#sent = Promise.all([this.#sent, capture.sent]).then(() => {});
  }

  #fail(error: Error, id: string): void {
    this.#end(id, { error: { name: String(error?.name ?? 'Error'), message: clip(messageOf(error), SEARCHED / 2) } });
  }

  /** The order is that of LangChain's call. Its declaration swaps the parent's id and the run's type, and the name's place. */
  override handleChainStart(
    component: Serialized,
    inputs: object,
    id: string,
    parentId?: string,
    tags?: string[],
    _metadata?: unknown,
    _type?: string,
    name?: string,
  ): void {
    const input = capturedValue(unwrapped(inputs, this.#outputs.has(inputs) ? 'output' : 'input'));
    this.#start({ kind: 'function', component, input, id, parentId, tags, name });
  }

  override handleChainEnd(outputs: object, id: string): void {
    if (outputs && typeof outputs === 'object') this.#outputs.add(outputs);
    this.#end(id, { output: capturedValue(unwrapped(outputs, 'output')) });
  }

  override handleToolStart(
    component: Serialized,
    input: string,
    id: string,
    parentId?: string,
    tags?: string[],
    _metadata?: unknown,
    name?: string,
  ): void {
    this.#start({ kind: 'tool', component, input: opened(capturedValue(input)), id, parentId, tags, name });
  }

  override handleToolEnd(output: unknown, id: string): void {
    const failed = ToolMessage.isInstance(output) && output.status === 'error';
    if (failed) this.#fail(new Error(output.text), id);
    else this.#end(id, { output: capturedValue(output) });
  }

  override handleChatModelStart(
    component: Serialized,
    [messages]: BaseMessage[][],
    id: string,
    parentId?: string,
    _extra?: unknown,
    tags?: string[],
    _metadata?: unknown,
    name?: string,
  ): void {
    this.#start({ kind: 'model', component, input: capturedValue(messages), id, parentId, tags, name });
  }

  override handleLLMStart(
    component: Serialized,
    [prompt]: string[],
    id: string,
    parentId?: string,
    _extra?: unknown,
    tags?: string[],
    _metadata?: unknown,
    name?: string,
  ): void {
    this.#start({ kind: 'model', component, input: capturedValue(prompt), id, parentId, tags, name });
  }

  override handleLLMEnd({ generations }: LLMResult, id: string): void {
    const first = generations[0]?.[0] as Partial<ChatGeneration> | undefined;
    this.#end(id, { output: capturedValue(first?.message ?? first?.text) });
  }

  override handleRetrieverStart(
    component: Serialized,
    query: string,
    id: string,
    parentId?: string,
    tags?: string[],
    _metadata?: unknown,
    name?: string,
  ): void {
    this.#start({ kind: 'tool', component, input: capturedValue(query), id, parentId, tags, name });
  }

  override handleRetrieverEnd(documents: unknown, id: string): void {
    this.#end(id, { output: capturedValue(documents) });
  }

  override handleChainError = (error: Error, id: string): void => this.#fail(error, id);
  override handleToolError = this.handleChainError;
  override handleLLMError = this.handleChainError;
  override handleRetrieverError = this.handleChainError;

  /** LangChain's own copy would be a new handler, with a capture that nobody holds. */
  override copy(): this {
    return this;
  }

  /** Waits until every finished invocation has been sent. Gives the latest one's run, and why it is incomplete if it is. */
  async flush(): Promise<{ run?: string; problem?: string }> {
    await this.#sent;
    return { run: this.#client && this.#latest?.id, problem: await this.#latest?.sent };
  }

  /** The latest invocation. */
  get capture(): Pick<Capture, 'id' | 'log'> | undefined {
    if (this.#overlapped)
      throw new Error(
        'Two invocations overlapped on this handler, so it has no one graph. Give each a handler of its own.',
      );
    return this.#latest;
  }
}

/** The report on the latest invocation that a handler saw, which need not have finished. */
export function analyzeRun(handler: DrydockCallbackHandler, gates?: Gates): Report {
  const { id = '', log = [] } = handler.capture ?? {};
  return analyze(graphOf(id, { [id]: log }), gates);
}
