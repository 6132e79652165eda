/** What erasing a person's data would take, once some runs are kept. The console and the command line both go by this. */
import { countOf } from '@/lib/domain/counts';
import type { PersonsData } from './routes';

export const looseTextWords = (count: number): string =>
  countOf(count, 'reason, filter or statement row', 'reasons, filters and statement rows');

export interface PersonChoice {
  /** The listed runs that would be erased. */
  chosen: Set<string>;
  /** "3 runs and 1 reason, filter or statement row", counting the runs that go with those. Empty if nothing would go. */
  what: string;
}

/** A run goes only with its whole group, so keeping one run keeps every run that would take it along. */
export function personChoice({ runs, groups, texts }: PersonsData, kept: readonly string[]): PersonChoice {
  const keeps = new Set(kept);
  const spared = groups.map((ids) => ids.some((id) => keeps.has(id)));
  const chosen = runs.filter(({ blocked, group }) => !blocked && !spared[group]);
  const taken = new Set(chosen.map(({ group }) => group));
  const { size } = new Set(groups.filter((_, group) => taken.has(group)).flat());
  return {
    chosen: new Set(chosen.map(({ id }) => id)),
    what: [size > 0 && countOf(size, 'run'), texts > 0 && looseTextWords(texts)].filter(Boolean).join(' and '),
  };
}
