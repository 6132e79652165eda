/** Lines two sequences up. Every item of each appears exactly once, in its order, beside its counterpart if it has one. */
import { diffArrays } from 'diff';

export interface Pair<Item> {
  left?: Item;
  right?: Item;
}

/** The search costs the square of this. Sequences further apart are paired by position. */
const MOST_EDITS = 1000;

function byPosition<Item>(left: readonly Item[], right: readonly Item[]): Pair<Item>[] {
  return Array.from({ length: Math.max(left.length, right.length) }, (_, at) => ({ left: left[at], right: right[at] }));
}

/**
 * Pairs as many items as possible by the first key. What is left between two such pairs is lined up by the next key,
 * and with no key left, stands alone. A constant last key therefore pairs the remainder by position.
 */
export function align<Item>(
  left: readonly Item[],
  right: readonly Item[],
  keys: readonly ((item: Item) => string)[],
): Pair<Item>[] {
  const [keyOf, ...looser] = keys;
  if (!keyOf || left.length === 0 || right.length === 0) return [...byPosition(left, []), ...byPosition([], right)];
  const runs = diffArrays(left.map(keyOf), right.map(keyOf), { maxEditLength: MOST_EDITS });
  if (!runs) return looser.length > 0 ? align(left, right, looser) : byPosition(left, right);

  const parts: Pair<Item>[][] = [];
  let [leftFrom, rightFrom, leftAt, rightAt] = [0, 0, 0, 0];
  const closeGap = (): void => {
    parts.push(align(left.slice(leftFrom, leftAt), right.slice(rightFrom, rightAt), looser));
  };
  for (const { added, removed, count } of runs) {
    if (removed) leftAt += count;
    else if (added) rightAt += count;
    else {
      closeGap();
      parts.push(byPosition(left.slice(leftAt, leftAt + count), right.slice(rightAt, rightAt + count)));
      leftFrom = leftAt += count;
      rightFrom = rightAt += count;
    }
  }
  closeGap();
  return parts.flat();
}
