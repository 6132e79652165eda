/** A reconciliation shares its event loop with agents, and so gives way every few milliseconds. */
import { setImmediate } from 'node:timers/promises';

const TURN_MS = 2;
const ITEMS_PER_LOOK = 32;

let turnEnds = 0;

export async function eachPaced<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let done = 0;
  for (const item of items) {
    if (done++ % ITEMS_PER_LOOK === 0 && performance.now() > turnEnds) {
      await setImmediate();
      turnEnds = performance.now() + TURN_MS;
    }
    visit(item);
  }
}
