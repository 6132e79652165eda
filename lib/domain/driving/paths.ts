/**
 * Every later turn of a conversation leaves the recorded path, so a new path is usually no fault. This names each one by
 * its first step, and calls it divergence only on evidence.
 */
import type { PathKind, PathStart } from '@/lib/domain/log/event-note';
import type { Call, CallIndex } from './calls';

/** Digests of a recorded prompt: of all its messages, and of those before and at the model's last reply. */
export interface PromptShape {
  whole: string;
  history?: { before: string; reply: string; askedAgain: boolean };
}

export function namePath(
  at: number,
  first: { call: Call['call']; digest: string; prompt?: PromptShape },
  { all: earlier, retrace }: CallIndex,
): PathStart {
  const starts = earlier.filter((call, index) => index === 0 || (call.path && call.path.within === undefined));
  const turnOf = (call: Call | undefined): number => call?.path?.turn ?? 1;
  const current = turnOf(starts.at(-1));
  const turn = starts.reduce((highest, call) => Math.max(highest, turnOf(call)), 1) + 1;

  const beside = (start: number | undefined): number | undefined => (start === earlier[0]?.seq ? undefined : start);
  const resumed: PathStart = { at, kind: 'resumed', turn: current, of: beside(starts.at(-1)?.seq) };

  if (at > 1) return { at, kind: 'diverged', turn: 1 };
  if (first.call !== 'model') return resumed;
  const same = starts.findLast((call) => call.digest === first.digest);
  if (same) return { at, kind: 'repeated', turn: turnOf(same), of: beside(retrace.startOf(first)) };
  if (!first.prompt) return { at, kind: earlier.at(-1)?.outcome === 'answer' ? 'new_turn' : 'after_unfinished', turn };

  const { whole, history } = first.prompt;
  if (history && earlier.some((call) => call.prompt === history.before && call.reply === history.reply)) {
    return history.askedAgain ? { at, kind: 'next_turn', turn } : resumed;
  }
  const twin = starts.findLast((call) => call.prompt === whole);
  return twin
    ? { at, kind: 'setup_changed', turn: turnOf(twin), of: beside(twin.seq) }
    : { at, kind: 'new_question', turn };
}

export interface PathWords {
  title: string;
  explanation: string;
  /** The same request took another path. Only these deserve alarm. */
  diverged: boolean;
}

export function describePath({ at, kind, turn, of, within, inferred }: PathStart): PathWords {
  const words: Record<PathKind, [title: string, explanation: string]> = {
    diverged: [
      `Diverged at step ${at}`,
      within === undefined
        ? 'The same first request took a different path.'
        : `Turn ${turn} was sent again, and took a different path.`,
    ],
    setup_changed: [
      `Diverged at step ${of ?? at}`,
      'The same messages, with a different model, system prompt or tools.',
    ],
    resumed: [`Turn ${turn} resumed`, 'The agent continued from a checkpoint.'],
    repeated: [`Turn ${turn} repeated`, 'The same request was sent again.'],
    next_turn: [`Turn ${turn}`, 'The conversation continued.'],
    new_question: [`Turn ${turn}`, 'A new question, without the earlier messages.'],
    new_turn: [`Turn ${turn}`, 'A new request on this thread.'],
    after_unfinished: [`Turn ${turn}`, 'A new request, after a turn that had not answered.'],
  };
  const [title, explanation] = words[kind];
  const diverged = kind === 'diverged' || kind === 'setup_changed';
  return { title: inferred ? `${title} (inferred)` : title, explanation, diverged };
}
