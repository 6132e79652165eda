/** `history` and `replay`: one run, as its log has it. */
import { runPaths } from '@/lib/api/addresses';
import type { RunDetail } from '@/lib/api/runs/runs';

import { parseEnvelope } from '@/lib/domain/log/envelope';
import { isRefusal } from '@/lib/domain/refusal';
import { splitLines } from '@/lib/json/lines';
import { parseJson } from '@/lib/json/parse';
import { prettyItem, prettyJson } from '@/lib/json/pretty';
import { type Json, member, plainText } from '@/lib/json/value';
import type { Remote } from '@/lib/sdk/http';
import { eventLine } from './event-line';
import { ask, findRunId, NoServer, remoteFromEnvironment, send } from './remote';
import { table, write } from './terminal';

/** In a log, a write that was never sent looks like one that may have been. */
async function sayIfUnsent(remote: Remote, id: string): Promise<void> {
  const { headline }: Partial<RunDetail> = await ask(remote, runPaths.run(id)).then(JSON.parse, (error) => {
    // An agent's token may read only the log.
    if (isRefusal(error) && error.code === 'forbidden') return {};
    throw error;
  });
  if (headline?.outcome === 'held' || headline?.outcome === 'unsent')
    await write(`\nThe write at seq ${headline.seq} was held, and has not been sent.\n`);
}

/** Each envelope's text as it was stored. */
async function* envelopes(remote: Remote, path: string): AsyncGenerator<string> {
  for await (const lines of splitLines((await send(remote, `${path}/events`)).setEncoding('utf8'))) {
    for (const line of lines) {
      if (line === 'event: end') return;
      if (line.startsWith('data: ')) yield line.slice('data: '.length);
    }
  }
  throw new NoServer('the connection ended before the log did');
}

export async function history(given: string, { json }: { json?: boolean }): Promise<void> {
  const remote = remoteFromEnvironment();
  const id = await findRunId(remote, given);
  let before = '[';
  for await (const text of envelopes(remote, `/v1/runs/${id}`)) {
    await write(json ? before + prettyItem(text) : `${eventLine(parseEnvelope(text))}\n`);
    before = ',';
  }
  await (json ? write('\n]\n') : sayIfUnsent(remote, id));
}

/** An object's `first` member on the labelled row, and its others below. */
function rowsOf(label: string, value: Json | undefined, first: string): string[][] {
  if (value?.type !== 'object') return [[label, 'none']];
  const others = [...value.members].filter(([key, item]) => key !== first && item.type !== 'null');
  return [
    [label, plainText(member(value, first) ?? value)],
    ...others.map(([key, item]) => [`  ${key}`, plainText(item)]),
  ];
}

export async function replay(given: string, { json }: { json?: boolean }): Promise<void> {
  const remote = remoteFromEnvironment();
  const id = await findRunId(remote, given);
  const state = parseJson(await ask(remote, `/v1/runs/${id}/replay`));
  if (json) return write(`${prettyJson(state.text)}\n`);
  const number = (...keys: string[]): string => member(state, ...keys)?.text ?? '';
  await write(
    table([
      ...rowsOf('status', member(state, 'status'), 'state'),
      ['next seq', number('next_seq')],
      ['tokens', `${number('usage', 'input_tokens')} in, ${number('usage', 'output_tokens')} out`],
      ...rowsOf('pending', member(state, 'pending'), 'kind'),
    ]),
  );
  await sayIfUnsent(remote, id);
}
