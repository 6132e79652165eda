/** Parallel tool calls reach a middleware in any order. This lets them through in the order that the model listed them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { AIMessage, type ToolMessage } from '@langchain/core/messages';
import type { ToolCallRequest } from 'langchain';
import { fingerprint } from '@/lib/json/hash';

/** How long a call waits for one listed before it, which a resume or another middleware may never send. */
const SIBLING_MS = 100;

type Id = string | undefined;

/** The calls that the same reply listed before this one, and that have no result yet. */
function listedBefore({ state, toolCall: { id } }: ToolCallRequest): Id[] {
  const at = state.messages.findLastIndex(AIMessage.isInstance);
  const listed = (state.messages[at] as AIMessage | undefined)?.tool_calls?.map((call) => call.id) ?? [];
  const answered = state.messages.slice(at + 1).map((message) => (message as ToolMessage).tool_call_id);
  return listed.slice(0, Math.max(0, listed.indexOf(id))).filter((other) => !answered.includes(other as string));
}

/** Of all that the reply listed. A resume does not ask again for those that are done, and the server must not take it for a retry. */
export function digestOfListed({ state }: ToolCallRequest): string | undefined {
  const listed = state.messages.findLast(AIMessage.isInstance)?.tool_calls ?? [];
  return listed.length > 1
    ? fingerprint(JSON.stringify(listed.map(({ id, name, args }) => [id, name, args])))
    : undefined;
}

/** The calls of one reply. */
export class Siblings {
  readonly #arrivals = new Map<Id, { started: Promise<void>; arrive(): void }>();

  #arrival(id: Id): { started: Promise<void>; arrive(): void } {
    let arrive = (): void => {};
    const arrival = this.#arrivals.get(id) ?? {
      started: new Promise<void>((resolve) => (arrive = resolve)),
      arrive: () => arrive(),
    };
    this.#arrivals.set(id, arrival);
    return arrival;
  }

  async inOrder<Result>(request: ToolCallRequest, start: () => Promise<Result>): Promise<Result> {
    const before = listedBefore(request).map((id) => this.#arrival(id).started);
    if (before.length > 0) await Promise.race([Promise.all(before), sleep(SIBLING_MS + before.length)]);
    const result = start();
    this.#arrival(request.toolCall.id).arrive();
    return result;
  }
}
