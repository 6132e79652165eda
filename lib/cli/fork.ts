/** `fork`: a new run from a step of a workflow or a loop, through the console's own route. */
import { randomUUID } from 'node:crypto';
import { casePaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { Refusal } from '@/lib/domain/refusal';
import { jsonArgument, Mistyped } from './arguments';
import { findRunId, get, post, remoteFromEnvironment } from './remote';
import { table, writeResult } from './terminal';

interface Flags {
  seq: string;
  result?: string;
  acknowledge?: string[];
  reason?: string;
  abandon?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

export async function fork(given: string, flags: Flags): Promise<void> {
  if (!/^\d{1,9}$/.test(flags.seq)) throw new Mistyped('--seq must be a position in the log');
  const result = jsonArgument('--result', flags.result);
  const remote = remoteFromEnvironment();
  const id = await findRunId(remote, given);
  const path = casePaths.act(id, Number(flags.seq), 'fork');
  const preview = await get(remote, path);
  const writes = preview.writes.filter(({ replaceable }) => !(result !== undefined && replaceable));
  const acknowledged = (flags.acknowledge ?? []).map((one) => (/^\d+$/.test(one) ? `${id}/${one}` : one));

  if (flags.dryRun || writes.some((one) => !acknowledged.includes(one.id))) {
    const rows = writes.map((one) => [`--acknowledge ${one.runId === id ? one.seq : one.id}`, one.summary]);
    const text =
      rows.length > 0 ? `These writes would run again:\n${table(rows)}` : 'No recorded write would run again.\n';
    const open = preview.originOpen ? 'The run is still open, so forking it takes --abandon.\n' : '';
    await writeResult(flags.json, { writes, originOpen: preview.originOpen }, text + open);
    if (flags.dryRun) return;
    throw new Refusal('write_replay_hazard', 'nothing was forked: acknowledge each of those writes');
  }
  if (preview.originOpen && !flags.abandon) {
    throw new Refusal(
      'wrong_state',
      'nothing was forked: the run is still open, and would make the same writes as its fork. Give --abandon to end it as you fork',
    );
  }
  const body = { requestId: randomUUID(), result, acknowledged, abandon: flags.abandon, reason: flags.reason };
  const { run } = await post(remote, path, body);
  const url = remote.url + paths.forks(run, { left: id, right: run });
  await writeResult(
    flags.json,
    { run, url },
    `run ${run}\nA worker will continue it. Compare it with its origin at ${url}\n`,
  );
}
