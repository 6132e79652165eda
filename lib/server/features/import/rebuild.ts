/**
 * A foreign log has events but no notes. This works them out with the rules that a live run follows, so that an
 * imported thread goes on as if it had been recorded here. Where an invoke began is not in a log, and is inferred.
 */

import { type Call, CallIndex, changesThings } from '@/lib/domain/driving/calls';
import {
  cursorAfter,
  joinTurn,
  markAnswered,
  markResolved,
  NO_TURNS,
  type Thread,
  type TurnCursor,
} from '@/lib/domain/driving/later-turns';
import { namePath, type PromptShape } from '@/lib/domain/driving/paths';
import { EMPTY_RECORD, type RunHead, type RunRecord, readHead, summarize } from '@/lib/domain/driving/run-record';
import type { EventNote } from '@/lib/domain/log/event-note';
import {
  type Completion,
  type Envelope,
  type Intent,
  isCompletion,
  isHead,
  isIntent,
  resultOf,
} from '@/lib/domain/log/events';
import { readReply } from '@/lib/domain/log/model-reply';
import { replyDigest } from '@/lib/domain/log/reply-digest';
import { openPolicyOf, refOf } from '@/lib/domain/tools/compiled-tool';
import { compareWrites } from '@/lib/domain/writes/earlier';
import { isInDoubt, writeInLog } from '@/lib/domain/writes/from-log';
import { ruleOnWrite, rulesFor } from '@/lib/domain/writes/ruling';
import { kinshipOf, type Write } from '@/lib/domain/writes/write';
import { invokeDigest, modelDigest, toolDigest } from '@/lib/server/features/driving/begin-call';
import { asksRetry, outcomeOf } from '@/lib/server/features/driving/call-result';
import { promptShape } from '@/lib/server/features/driving/prompt-shape';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Recorded } from '@/lib/server/ledger/place';

type Request = Pick<Call, 'call' | 'digest' | 'invoke'> & { prompt?: PromptShape };

/** Of one identity, so that a run which repeats one write very often is still read in linear time. */
const COMPARED_WRITES = 50;

export class Rebuild {
  summary = EMPTY_RECORD.summary;
  head: RunHead | undefined;
  /** The latest intent. */
  intent: Intent | undefined;
  private readonly calls = new CallIndex();
  private readonly asked = new Set<string>();
  /** The rows for the table of writes that the latest event has added or changed. */
  changedWrites: Write[] = [];
  /** The latest writes of each identity. */
  private readonly writes = new Map<string, Write[]>();
  private open: Recorded | undefined;
  private turns = NO_TURNS;
  private cursor: TurnCursor | undefined;
  /** What the last model reply leads one to expect: this many tool calls, and then, unless it answered, the model. */
  private expected = { tools: 0, model: true };

  constructor(
    private readonly services: Pick<Kernel, 'tools' | 'config'>,
    private readonly project: string,
  ) {}

  /** `next` is the event after this one, which says whether an intent was answered with a copy. */
  add(envelope: Envelope, next: Envelope | undefined): EventNote {
    const { event, seq, run_id } = envelope;
    const now = Date.parse(envelope.recorded_at);
    let note: EventNote = {};
    this.changedWrites = [];
    if (isIntent(event)) {
      const from = next?.event.kind === 'ToolCallCompleted' ? next.event.payload.deduplicated_from : undefined;
      const copy =
        from?.run_id === run_id
          ? { copyOf: this.calls.at(from.seq)?.seq }
          : { copyOf: from?.seq, copyRun: from?.run_id };
      note = this.noteIntent(event, now, copy);
      this.open = { envelope, note };
      Object.assign(note, this.beginWrite(this.open, from !== undefined, now));
    } else if (isCompletion(event)) {
      note = this.noteCompletion(event, now);
      if (this.open) this.keepWrite(this.writeOf(this.open, { envelope, note }));
    } else if (event.kind === 'RunAbandoned') note = { by: 'operator' };
    else if (event.kind === 'GraphRunStarted') note = { ref: event.payload.forked_from?.run_id };
    if (isHead(event)) this.head = readHead(run_id, event);
    this.summary = summarize(this.summary, envelope, note);
    this.calls.add(seq, note);

    const step = this.calls.at(note.closes);
    if (step && this.summary.thread) {
      this.cursor = cursorAfter(this.cursor, step, false);
      if (step.outcome === 'answer') this.turns = markAnswered(this.thread(now), step, seq + 1);
    }
    return note;
  }

  /** The parts of a record that the events so far decide. */
  record(parksWrites = false): Pick<RunRecord, 'summary' | 'turns' | 'openPolicy'> {
    const { summary } = this;
    const { open, nextSeq } = summary.fold;
    const last = this.calls.all.at(-1);
    // A write is claimed if any event follows its completion.
    const unclaimed = last && last.seq >= nextSeq - 2 && summary.thread ? last : undefined;
    const turns = { ...this.turns, claimedBefore: unclaimed?.seq ?? nextSeq };
    const call = open && this.intent?.kind === 'ToolCallRequested' ? this.intent.payload : undefined;
    const tool = call && this.services.tools.named(call.tool);
    // With no declaration, nobody has said that the write is safe to send again.
    const park = call?.effect === 'write' ? 'park' : undefined;
    const declared = tool && call?.performed_by === 'client' ? openPolicyOf(tool) : park;
    return {
      summary,
      turns: unclaimed?.by === 'operator' ? markResolved(turns, unclaimed, unclaimed.at ?? 0) : turns,
      openPolicy: declared ?? (parksWrites ? park : undefined),
    };
  }

  private thread(now: number): Thread {
    return { calls: this.calls, turns: this.turns, now, windowMs: this.services.config.retryWindowMs };
  }

  private startsPath({ call, digest, prompt }: Request): boolean {
    if (this.calls.all.length === 0) return false;
    if (call !== 'model') return this.expected.tools === 0;
    const asksAnew = prompt !== undefined && (!prompt.history || prompt.history.askedAgain);
    const repeats = this.asked.has(digest) && !this.calls.retrace.expects({ digest });
    return !this.expected.model || this.expected.tools > 0 || repeats || asksAnew;
  }

  /** Only a recorded prompt can show that a path left the first one later than at its first step. */
  private partingPoint({ digest, prompt }: Request): number {
    const history = prompt?.history;
    if (!history || history.askedAgain) return 1;
    const end = this.summary.firstPathEnd ?? Number.POSITIVE_INFINITY;
    const models = this.calls.all.filter(({ call, seq }) => call === 'model' && seq < end);
    const sibling = models.find(
      (_, at) => models[at - 1]?.prompt === history.before && models[at - 1]?.reply === history.reply,
    );
    return sibling && sibling.digest !== digest ? sibling.seq : 1;
  }

  private noteIntent(intent: Intent, now: number, copy: Pick<EventNote, 'copyOf' | 'copyRun'>): EventNote {
    this.intent = intent;
    const tool = intent.kind === 'ToolCallRequested' ? intent.payload : undefined;
    const request: Request =
      intent.kind === 'ToolCallRequested'
        ? { call: intent.payload.effect, digest: toolDigest(intent.payload.tool, intent.payload.input) }
        : {
            call: 'model',
            digest: modelDigest(intent.payload.request_hash),
            invoke: invokeDigest(intent.payload.drydock),
            prompt: promptShape(intent.payload.request_body),
          };
    const note: EventNote = { ...request, prompt: request.prompt?.whole, ...copy };
    if (tool && changesThings(tool.effect) && copy.copyOf === undefined) {
      note.ref = refOf(this.services.tools.named(tool.tool)?.console, 'subject', tool.input);
    }
    if (!this.summary.thread) return note;

    if (this.startsPath(request)) {
      note.path = { ...namePath(this.partingPoint(request), request, this.calls), inferred: true };
      const parent = this.calls.at(note.path.at - 2);
      this.cursor = parent && cursorAfter(undefined, parent, false);
    } else note.path = this.calls.retrace.partingAt(request, this.cursor?.turn);
    ({ cursor: this.cursor, turns: this.turns } = joinTurn(this.thread(now), this.cursor, request));
    if (tool) this.expected = { tools: Math.max(0, this.expected.tools - 1), model: true };
    else this.asked.add(request.digest);
    return { ...note, turn: this.cursor.turn, prev: this.cursor.last };
  }

  private writeOf(intent: Recorded, next?: Recorded): Write | undefined {
    const { event, run_id } = intent.envelope;
    const tool = event.kind === 'ToolCallRequested' ? this.services.tools.named(event.payload.tool) : undefined;
    return writeInLog(intent, next, kinshipOf({ id: run_id, project: this.project, head: this.head }), tool);
  }

  private keepWrite(write: Write | undefined): void {
    if (!write) return;
    const others = (this.writes.get(write.identity) ?? []).filter(({ seq }) => seq !== write.seq);
    this.writes.set(write.identity, [...others.slice(-COMPARED_WRITES), write]);
    this.changedWrites.push(write);
  }

  /** What the other server did with a write is history. Where Drydock would have copied or held it, it is marked as repeated. */
  private beginWrite(intent: Recorded, copied: boolean, now: number): Pick<EventNote, 'retryOf' | 'repeats'> {
    const write = this.writeOf(intent);
    const rows = (write && this.writes.get(write.identity)) ?? [];
    this.keepWrite(write);
    if (!write || copied) return {};

    const lastTry = rows.findLast(({ key, outcome }) => key !== undefined && key === write.key && outcome !== 'copied');
    if (lastTry?.outcome === 'unknown') this.keepWrite({ ...lastTry, outcome: 'superseded' });
    if (lastTry) return { retryOf: lastTry.outcome === 'done' ? undefined : lastTry.seq };

    const turn = this.cursor && { thread: this.thread(now), cursor: this.cursor };
    const earlier = compareWrites(write, rows, { calls: this.calls, turn, keyed: false, sdk: false });
    const ruling = ruleOnWrite(
      rulesFor(write, { on_repeat: 'hold', repeat_window_days: Number.POSITIVE_INFINITY }),
      earlier,
    );
    const repeated = ruling.action === 'copy' ? ruling.of : ruling.action === 'hold' ? ruling.like : undefined;
    return {
      repeats:
        write.effect === 'write' && repeated?.outcome === 'done' && repeated.sameTerms ? repeated.row.seq : undefined,
    };
  }

  private noteCompletion(event: Completion, at: number): EventNote {
    const result = resultOf(event);
    const closes = event.payload.seq;
    const outcome = outcomeOf(result, event.kind === 'ModelCallCompleted');
    const note: EventNote = { closes, outcome, retry: asksRetry(outcome, event.payload.drydock), at };
    if (event.kind === 'ModelCallCompleted') {
      this.expected = { tools: readReply(result).toolCalls.length, model: note.outcome === 'ok' };
      return { ...note, reply: this.calls.at(closes)?.prompt && replyDigest(result) };
    }
    const call = this.intent?.kind === 'ToolCallRequested' ? this.intent.payload : undefined;
    const tool = call && this.services.tools.named(call.tool);
    const { deduplicated_from, settled_by: by, drydock } = event.payload;
    const ref = deduplicated_from ? undefined : refOf(tool?.console, 'provider_id', result);
    const doubt = (call?.effect !== 'read' && isInDoubt(result, drydock, { by }, tool)) || undefined;
    return { ...note, by, ref, doubt };
  }
}
