/** A structural diff. It is empty exactly when the protocol calls two values equal: key order is ignored, and `1` is not `1.0`. */
import { align } from './align';
import { canonicalJson, sameJson } from './canonical';
import { childPath } from './path';
import type { Json } from './value';

/** An addition has no `before`, and a removal no `after`. An array index is the item's place on the `after` side, if it is there. */
export interface Change {
  path: string;
  before?: Json;
  after?: Json;
}

/** Lazy, so that a caller who shows the first few changes of two huge values pays for little more. */
export function* diffJson(before: Json | undefined, after: Json | undefined, path = '$'): Generator<Change> {
  if (before?.text === after?.text) return;
  if (before?.type === 'object' && after?.type === 'object') {
    for (const key of new Set([...before.members.keys(), ...after.members.keys()])) {
      yield* diffJson(before.members.get(key), after.members.get(key), childPath(path, key));
    }
  } else if (before?.type === 'array' && after?.type === 'array') {
    const pairs = align(
      [...before.items.entries()],
      [...after.items.entries()],
      [([, item]) => canonicalJson(item), () => ''],
    );
    for (const { left, right } of pairs)
      yield* diffJson(left?.[1], right?.[1], childPath(path, (right ?? left)?.[0] ?? 0));
  } else if (!before || !after || !sameJson(before, after)) {
    yield { path, before, after };
  }
}
