/** Asks providers in the background. Each tool has its own loop, so one that hangs delays neither appends nor the others. */

import type { CannotTell } from '@/lib/domain/providers/read-reply';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import { askOverHttp } from './ask-over-http';
import { keepAnswer } from './keep-answer';
import { queueLookup, queueMissed, takeLookups } from './queue';

const AT_ONCE = 8;

/** The tools that the server itself asks about. Only an operator's declaration can name an address. */
const withAddresses = ({ tools }: Kernel): string[] =>
  tools.list().flatMap(({ name, lookup }) => (lookup?.url ? name : []));

/** Makes those of a tool's lookups that are due. */
export async function askProvider(kernel: Kernel, tool: string): Promise<void> {
  const { database, jobs, tools } = kernel;
  while (!jobs.stopping.aborted) {
    const table = tools.named(tool)?.lookup;
    const url = table?.url;
    const due = url ? await takeLookups(database, [tool], AT_ONCE) : [];
    if (!table || !url || due.length === 0) return;
    const asked = due.map(async ({ runId, seq, round, ...write }) => {
      const askedAt = storeTime();
      const reply = await askOverHttp({ ...table, url }, write, jobs.stopping).catch((error: CannotTell) => error);
      if (!jobs.stopping.aborted) await keepAnswer(kernel, { runId, seq, round }, reply, askedAt);
    });
    await Promise.all(asked);
  }
}

export function startLookups(kernel: Kernel): void {
  const { database, jobs, ledger, tools } = kernel;
  ledger.beforeCommit((run) => queueLookup(kernel, run));
  const catchUp = (): Promise<void> => queueMissed(database, withAddresses(kernel));
  tools.onChange(catchUp);
  jobs.start('queue missed lookups', catchUp);
  jobs.every('queue missed lookups', 10_000, catchUp);
  jobs.every('ask providers', 250, async () => {
    for (const tool of withAddresses(kernel)) jobs.start(`ask about ${tool}`, () => askProvider(kernel, tool));
  });
}
