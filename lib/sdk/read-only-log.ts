/** Reading a run's log in order to replay it, with no right to add to it. */
import { MASKED } from '@/lib/domain/visibility/masking';
import { parseJson } from '@/lib/json/parse';
import { itemsOf, member } from '@/lib/json/value';
import type { Client } from './client';
import { hasCode } from './errors';
import { Lease } from './lease';

/** Unwinds a body that has replayed all of a log that it may not add to. It is an outcome, not a failure. */
export class EndOfLog extends Error {
  constructor() {
    super('The replay has reached the end of the log.');
  }
}

/** A recorder sends nothing without its lease, so one with this lease can only replay. */
export class NoLease extends Lease {
  override takeBack(): Promise<void> {
    return Promise.reject(new EndOfLog());
  }
}

/** Only an agent's token reads a log unmasked, but whoever opens a run is given what it really holds. */
async function readUnmasked(client: Client, runId: string): Promise<string[]> {
  const lease = new Lease(client, runId, {});
  const tape = await lease.take();
  await tape.fetch();
  await lease.release({ answered: false });
  return tape.whole;
}

/** An envelope a line. It is empty if the run was never opened, or has been erased. */
export async function readLog(client: Client, runId: string): Promise<string[]> {
  try {
    const answer = await client.send(`/v1/client-runs/${runId}/log`);
    const envelopes = itemsOf(member(parseJson(answer), 'log'));
    if (member(envelopes[0], 'erased')) return [];
    return answer.includes(MASKED) ? await readUnmasked(client, runId) : envelopes.map(({ text }) => text);
  } catch (error) {
    if (hasCode(error, 'unknown_run')) return [];
    throw error;
  }
}
