/**
 * Servers on one Postgres tell each other of their commits, afterwards and in batches, so that an append pays nothing
 * for it. This is only news: if a message is lost, a live page waits for its next pulse, and nothing is written wrongly.
 */

import { randomUUID } from 'node:crypto';
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import type { RunState } from '@/lib/domain/driving/causes';
import type { Kernel } from './kernel';
import type { RunChange } from './ledger';

const CHANNEL = 'drydock_changes';
const RELAY_MS = 50;
/** An idle server still speaks this often, which is how the others know that they are not alone. */
const PRESENCE_MS = 1000;
/** A notification holds under 8,000 bytes, and a change takes at most 108. */
const CHANGES_PER_MESSAGE = 70;

type Message = [sender: string, changes: [runId: string, length: number, state: RunState, project?: string][]];

export async function relayChanges({ database, ledger, jobs }: Kernel): Promise<void> {
  const self = randomUUID();
  const untold = new Map<string, RunChange>();
  let spokeAt = Number.NEGATIVE_INFINITY;

  async function speak(): Promise<void> {
    if (untold.size === 0 && performance.now() - spokeAt < PRESENCE_MS) return;
    spokeAt = performance.now();
    const changes: Message[1] = Array.from(untold.values(), ({ runId, length, state, project }) => [
      runId,
      length,
      state,
      project,
    ]);
    untold.clear();
    do {
      const message: Message = [self, changes.splice(0, CHANGES_PER_MESSAGE)];
      await database.query('select pg_notify($1, $2)', [database.channel(CHANNEL), JSON.stringify(message)]);
    } while (changes.length > 0);
  }

  ledger.changes.subscribe((change) => {
    if (!change.elsewhere && ledger.hasPeers()) untold.set(change.runId, change);
  });
  await database.listen(CHANNEL, (text) => {
    const [sender, changes] = readMessage(text) ?? [self, []];
    if (sender === self) return;
    // A newcomer is answered at once.
    if (!ledger.hasPeers()) spokeAt = Number.NEGATIVE_INFINITY;
    ledger.hearPeer(
      changes.map(([runId, length, state, project = DEFAULT_PROJECT]) => ({
        runId,
        project,
        length,
        state,
        elsewhere: true,
      })),
    );
  });
  await speak();
  jobs.every('relay changes', RELAY_MS, speak);
}

/** Any session on the database can notify, and a throw here would end the process. */
function readMessage(text: string): Message | undefined {
  try {
    const [sender, changes] = JSON.parse(text);
    return changes.every(Array.isArray) ? [sender, changes] : undefined;
  } catch {
    return undefined;
  }
}
