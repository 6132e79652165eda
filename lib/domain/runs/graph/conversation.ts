/**
 * The edges of an agent's loop: a model asks for a tool, and is shown its result. Only what was added since the model's
 * last reply is looked at, since linking each call to its whole history would link every pair.
 */
import { contentText, readReply } from '@/lib/domain/log/model-reply';
import { replyDigest } from '@/lib/domain/log/reply-digest';
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member } from '@/lib/json/value';
import { digestOf, isHidden, opened, type Part } from './atoms';
import { agree, type Builder } from './builder';
import { isReply, resultsIn, saidIn, whole } from './step-values';
import type { GraphStep } from './steps';

interface Request {
  by: GraphStep;
  name: string;
  id: string | undefined;
  args: string | undefined;
  path: string | undefined;
}

/** A call at one position. A copy or a retry is another `Call` of the same step. */
export interface Call {
  step: GraphStep;
  /** The call whose result its attempt had last received. */
  prev: Call | undefined;
  /** Of a tool call: what it answers, and the digest of its result. */
  request?: Request;
  result?: string;
  /** Of a model call. */
  requests?: Request[];
  reply?: string;
}

/** Equal for a tool's output and for the message that carries it, where it may be text, or blocks of text. */
function resultDigest(value: Json | undefined): string | undefined {
  const blocks = member(value, 'content') ?? value;
  const text = member(itemsOf(blocks)[0], 'type') && contentText(blocks);
  return value && digestOf(opened(text ? toJson(text) : value));
}

export class Conversation {
  private readonly unanswered = new Map<string, Request[]>();
  private readonly byCallId = new Map<string, Call>();
  private readonly byReply = new Map<string, Call>();
  private lastModel: Call | undefined;

  constructor(private readonly builder: Builder) {}

  /** Also for a later path, which acts again on a reply that another path has already acted on. */
  offer(requests: readonly Request[] = []): void {
    for (const request of requests) {
      const open = this.unanswered.get(request.name) ?? [];
      if (!open.includes(request)) open.push(request);
      this.unanswered.set(request.name, open);
    }
  }

  replied(call: Call, response: Json, prompted: boolean): void {
    const paths = saidIn(response, '$');
    call.requests = readReply(response).toolCalls.map(({ name, id, args }) => {
      const path = paths.find(([, value]) => value === args)?.[0];
      const { keep } = this;
      return { by: call.step, name: keep(name), id: id && keep(id), args: digestOf(args), path: path && keep(path) };
    });
    this.offer(call.requests);
    this.lastModel = call;
    if (!prompted || isHidden(response.text)) return;
    call.reply = replyDigest(response);
    this.byReply.set(call.reply, call);
  }

  private readonly keep = (text: string): string => this.builder.keep(text);

  /** Finds the request that a tool call answers, and links them if the call is a new step. */
  matchRequest(call: Call, name: string, id: string | undefined, input: Json | undefined, fresh: boolean): void {
    const open = this.unanswered.get(name) ?? [];
    const args = open.length > 0 ? digestOf(input) : undefined;
    const latest = open.slice(open.findLastIndex(({ by }) => by !== open.at(-1)?.by) + 1);
    const named = id === undefined ? undefined : open.findLast((request) => request.id === id);
    const request = named ?? latest.find((other) => agree(other.args, args)) ?? latest[0];
    if (!request) return;
    open.splice(open.lastIndexOf(request), 1);
    call.request = request;
    if (request.id) this.byCallId.set(request.id, call);
    if (!fresh) return;
    const grade = agree(request.args, args) ? 'observed' : named ? 'declared' : 'inferred';
    this.builder.link(call.step, request.by, grade, { relation: 'requested_by', from: request.path });
    call.step.execPreds = [request.by.idx];
  }

  /** A retry answers the request that its first try took. */
  inherit(call: Call, first: Call): void {
    call.request ??= first.request;
    if (call.request?.id) this.byCallId.set(call.request.id, call);
  }

  returned(call: Call, output: Json): void {
    if (call.request) call.result = resultDigest(output);
  }

  /** The model call before this one on its path, and the tool calls between them. */
  private since(call: Call): { model: Call | undefined; tools: Call[] } {
    const tools: Call[] = [];
    let earlier = call.prev;
    for (; earlier && earlier.step.role !== 'model'; earlier = earlier.prev) tools.push(earlier);
    return { model: earlier, tools: tools.reverse() };
  }

  /** With no prompt, a result is taken to have gone back to the model that asked for it. That is never observed. */
  assume(call: Call): void {
    const { model, tools } = this.since(call);
    const fed = tools.filter(({ request }) => request);
    for (const { step, request } of fed)
      this.builder.link(call.step, step, request?.id ? 'declared' : 'inferred', {
        relation: 'result_fed_back',
        assumed: true,
      });
    const previous = model ?? this.lastModel;
    if (!previous || fed.some(({ request }) => request?.by === previous.step)) return;
    // A new turn may or may not have carried the earlier ones.
    this.builder.link(call.step, previous.step, model ? 'declared' : 'inferred', {
      relation: 'history',
      assumed: true,
    });
  }

  /** Links a model call by its recorded prompt, and gives the parts of the prompt that are new. */
  read(call: Call, body: Json): Part[] {
    const messages = itemsOf(member(body, 'messages'));
    if (messages.length === 0) return whole(body);
    const last = messages.findLastIndex(isReply);
    const { model, tools } = this.since(call);
    const shown = messages[last];
    const digest = shown && replyDigest(shown);
    const exact = agree(model?.reply, digest) ? model : this.byReply.get(digest ?? '');
    const previous = exact ?? model ?? (shown && this.lastModel);
    const onPath = new Map(tools.map((tool) => [tool.request?.id, tool]));
    const parts = model ? [] : whole(member(body, 'system'), '$.system');
    let reached = false;

    for (let at = previous ? last + 1 : 0; at < messages.length; at++) {
      const [message, root] = [messages[at] as Json, `$.messages[${at}]`];
      for (const part of saidIn(message, root)) parts.push(part);
      for (const { id, content, path } of resultsIn(message, root)) {
        const tool = onPath.get(id) ?? this.byCallId.get(id);
        if (!tool) continue;
        const grade = agree(tool.result, resultDigest(content)) ? 'observed' : 'declared';
        this.builder.link(call.step, tool.step, grade, { relation: 'result_fed_back', to: path });
        reached ||= tool.request?.by === previous?.step;
      }
    }
    if (previous && !reached) {
      const to = shown && `$.messages[${last}]`;
      this.builder.link(call.step, previous.step, exact ? 'observed' : 'declared', { relation: 'history', to });
    }
    return parts;
  }
}
