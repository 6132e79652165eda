/** The one run that a person means by a run id, the start of one, or a thread's name. It never guesses between two. */
import { Refusal } from '@/lib/domain/refusal';
import type { Database } from '@/lib/server/db/database';

const LISTED = 5;
const BY_ID = 'select id from runs where length > 0 and id between $1 and $2';
/** `head` is JSON text whose first key is the name. */
const BY_NAME = 'select id from runs where starts_with(head, $1)';

export async function findRun({ query }: Database, given: string): Promise<string> {
  const matching = async (text: string, ...params: string[]): Promise<string[]> =>
    (await query<[string]>(`${text} limit ${LISTED}`, params)).flat();
  const hex = /^[0-9a-f][0-9a-f-]*$/i.test(given) ? given.replaceAll('-', '') : '';
  const byId = hex && hex.length <= 32 ? await matching(BY_ID, hex.padEnd(32, '0'), hex.padEnd(32, 'f')) : [];
  const isWholeId = hex.length === 32 && byId.length === 1;
  const byName = isWholeId ? [] : await matching(BY_NAME, `{"name":${JSON.stringify(given)}`);

  const ids = [...new Set([...byName, ...byId])];
  const [only] = ids;
  if (!only) throw new Refusal('unknown_run', `No run has the id or thread ${JSON.stringify(given)}.`);
  if (ids.length > 1)
    throw new Refusal('bad_request', `${JSON.stringify(given)} matches several runs, such as ${ids.join(', ')}.`);
  return only;
}
