import type { StoryEntry } from '@/lib/api/runs/inspect';

export type TurnEntries = [StoryEntry, ...StoryEntry[]];

/** A turn begins at each path and each question. A head that asked nothing is left out, unless it is all there is. */
export function turnsOf(entries: readonly StoryEntry[]): TurnEntries[] {
  const turns: TurnEntries[] = [];
  let question: string | undefined;
  for (const entry of entries) {
    const { step, asked } = entry;
    if (step.seq === 0 && asked === undefined && entries.length > 1) continue;
    const turn = turns.at(-1);
    const echoesHead = turn?.length === 1 && turn[0].step.seq === 0 && asked === question;
    if (!turn || step.heading || (asked !== undefined && !echoesHead)) turns.push([entry]);
    else turn.push({ ...entry, asked: undefined });
    question = asked ?? question;
  }
  return turns;
}
