/** Runs by newest activity: the console's rows as a table, or with `--json` the protocol's own entries. */

import { runPaths } from '@/lib/api/addresses';
import { withQuery } from '@/lib/api/base-path';
import type { FilterText, RunItem } from '@/lib/api/runs/runs';
import { STANDING_WORDS } from '@/lib/domain/runs/write-standing';
import { clip } from '@/lib/json/clip';
import { prettyJson } from '@/lib/json/pretty';
import { ask, get, remoteFromEnvironment } from './remote';
import { table, utcSeconds, write } from './terminal';

const OUTCOME_TAGS = {
  open: ' (open)',
  failed: ' (failed)',
  held: ' (held)',
  unsent: ' (not sent)',
  unknown: ' (outcome unknown)',
  done: '',
};

const tagOf = ({ outcome, write }: NonNullable<RunItem['headline']>): string =>
  write?.standing === 'same' ? ` (${STANDING_WORDS.same})` : OUTCOME_TAGS[outcome];

function rowOf({ id, state, name, lastAt, headline, found, lastWords = '' }: RunItem): string[] {
  const story = headline ? clip(headline.text, 60) + tagOf(headline) : clip(lastWords, 60);
  return [
    id,
    state,
    utcSeconds(lastAt),
    clip(name, 40),
    found ? clip(Object.values(found.excerpt).join(''), 100) : story,
  ];
}

function nothingFor({ state, ...others }: FilterText): string {
  if (Object.values(others).some(Boolean)) return 'No run matches.';
  return state ? `No run is ${state}.` : 'There are no runs yet.';
}

export async function list({
  json,
  cursor,
  search,
  ...others
}: FilterText & { json?: boolean; cursor?: string; search?: string }): Promise<void> {
  const remote = remoteFromEnvironment();
  const filter = { q: search, ...others };
  if (json) return write(`${prettyJson(await ask(remote, withQuery('/v1/runs', { limit: 50, ...filter, cursor })))}\n`);

  const { runs, nextCursor } = await get(remote, runPaths.list(filter, cursor));
  if (runs.length > 0)
    await write(
      table([['RUN', 'STATE', 'LAST EVENT', 'NAME', search ? 'MATCH' : 'WHAT HAPPENED'], ...runs.map(rowOf)]),
    );
  else console.error(nothingFor(filter));
  if (nextCursor) console.error(`For ${search ? 'more' : 'older'} runs, add: --cursor ${nextCursor}`);
}
