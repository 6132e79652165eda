/** One run's model and tool calls as steps. A copy or a retry of a call is the same step as its first try. */
import type { EventNote } from '@/lib/domain/log/event-note';
import { failureOf } from '@/lib/domain/log/events';
import { hashJson } from '@/lib/json/hash';
import { type Json, member, stringOf } from '@/lib/json/value';
import type { Builder } from './builder';
import { type Call, Conversation } from './conversation';
import type { Position } from './position';
import { inputIn, outputIn, saidIn, whole } from './step-values';

export class Calls {
  private readonly bySeq = new Map<number, Call>();
  private readonly conversation: Conversation;
  private open: { call: Call; note: EventNote; prompted: boolean; blind: boolean; copy: boolean } | undefined;
  private last: Call | undefined;
  /** The request that failed without effect, and that the SDK will make again. */
  private again: string | undefined;

  constructor(
    private readonly builder: Builder,
    private readonly position: Position,
  ) {
    this.conversation = new Conversation(builder);
  }

  private at(seq: number | undefined): Call | undefined {
    return seq === undefined ? undefined : this.bySeq.get(seq);
  }

  request(model: boolean, seq: number, payload: Json, note: EventNote): void {
    const { builder, conversation, position } = this;
    const extra = member(payload, 'drydock');
    const copied = note.copyRun === undefined ? this.at(note.copyOf) : undefined;
    const retried = this.at(note.retryOf) ?? (this.again && this.again === note.digest ? this.last : undefined);
    const first = copied ?? retried;
    const prev = note.turn !== undefined ? this.at(note.prev) : note.path ? this.at(note.path.at - 2) : this.last;
    if (note.path) conversation.offer(prev?.requests);
    if (note.turn !== undefined || note.path) position.last = prev?.step;

    const name = stringOf(model ? member(extra, 'model') : member(payload, 'tool')) ?? 'model';
    const role = model ? 'model' : stringOf(member(payload, 'effect')) === 'read' ? 'read' : 'write';
    const input = inputIn(payload);
    const call: Call = { step: first?.step ?? position.begin({ role, agent: name, seq }, input), prev };
    const body = member(payload, 'request_body');
    // Each model call of a workflow stands alone.
    const blind = model && !body && !member(extra, 'step');
    this.open = { call, note, prompted: !!body, blind, copy: !!copied };
    this.bySeq.set(seq, call);
    this.last = call;
    position.last = call.step;

    if (!model) conversation.matchRequest(call, name, stringOf(member(extra, 'call_id')), input, !first);
    if (first) {
      conversation.inherit(call, first);
      if (!copied) builder.reopen(call.step, seq);
      return;
    }
    if (model && !body) builder.gap('unprompted');
    if (blind) conversation.assume(call);
    builder.follower.consume(builder, call.step, body ? conversation.read(call, body) : whole(input));
  }

  complete(seq: number, payload: Json, note: EventNote): void {
    const { builder, conversation, open } = this;
    const output = outputIn(payload);
    this.open = undefined;
    if (!open || !output) return;
    const { call } = open;
    const { step } = call;
    const failed = failureOf(output) !== undefined;
    this.again = note.retry ? open.note.digest : undefined;
    if (!failed && step.role === 'model') conversation.replied(call, output, open.prompted);
    else if (!failed) conversation.returned(call, output);
    if (open.copy) return;

    step.endSeq = seq;
    step.status = failed ? 'error' : 'ok';
    if (!note.byProvider && (note.by === 'operator' || member(payload, 'settled_by'))) step.byOperator = true;
    if (failed)
      step.error = { type: stringOf(member(output, '__salvor_error', 'kind')) ?? 'handler', digest: hashJson(output) };
    else
      builder.follower.produce(builder, step, step.role === 'model' ? saidIn(output, '$') : whole(output), open.blind);
  }
}
