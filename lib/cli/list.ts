/** Runs by newest activity: the console's rows as a table, or with `--json` the protocol's own entries. */
import { withQuery } from '@/lib/api/paths';
import { runPaths } from '@/lib/api/run-paths';
import type { RunItem, RunList } from '@/lib/api/runs';
import { clip } from '@/lib/json/clip';
import { prettyJson } from '@/lib/json/pretty';
import { ask, remoteFromEnvironment } from './remote';
import { table, utcSeconds, write } from './terminal';

const OUTCOME_TAGS = { open: ' (open)', failed: ' (failed)', done: '' };

function rowOf({ id, state, name, lastAt, headline, lastWords = '' }: RunItem): string[] {
  const story = headline ? clip(headline.text, 60) + OUTCOME_TAGS[headline.outcome] : clip(lastWords, 60);
  return [id, state, utcSeconds(lastAt), clip(name, 40), story];
}

export async function list({
  json,
  state,
  cursor,
}: {
  json?: boolean;
  state?: string;
  cursor?: string;
}): Promise<void> {
  const remote = remoteFromEnvironment();
  if (json) return write(`${prettyJson(await ask(remote, withQuery('/v1/runs', { limit: 50, state, cursor })))}\n`);

  const { runs, nextCursor }: RunList = JSON.parse(await ask(remote, runPaths.list(state, cursor)));
  if (runs.length === 0) return console.error(state ? `No run is ${state}.` : 'There are no runs yet.');
  await write(table([['RUN', 'STATE', 'LAST EVENT', 'NAME', 'WHAT HAPPENED'], ...runs.map(rowOf)]));
  if (nextCursor) console.error(`For older runs, add: --cursor ${nextCursor}`);
}
