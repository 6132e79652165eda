import { createHash } from 'node:crypto';

/** The same choices for the same seed. */
export function seeded(seed: string) {
  let drawn = 0;
  const below = (bound: number) => createHash('sha256').update(`${seed}/${drawn++}`).digest().readUInt32BE() % bound;
  return {
    below,
    pick: <Item>(items: readonly Item[]) => items[below(items.length)],
    shuffled: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, rank: below(2 ** 32) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
