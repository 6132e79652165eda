/** `resolve`, `finish` and `abandon`. They use the console's routes, and so meet the same checks and audit. */
import { randomUUID } from 'node:crypto';
import { casePaths, runPaths } from '@/lib/api/addresses';
import type { ResolveBody } from '@/lib/api/cases/case-requests';
import { paths } from '@/lib/api/paths';
import type { RunDetail } from '@/lib/api/runs/runs';
import { VERDICT_WORDS } from '@/lib/domain/cases/casework';
import { Refusal } from '@/lib/domain/refusal';
import type { Remote } from '@/lib/sdk/http';
import { jsonArgument, Mistyped } from './arguments';
import { ask, findRunId, get, post, remoteFromEnvironment } from './remote';
import { printable, writeResult } from './terminal';

interface Flags {
  json?: boolean;
  output?: string;
  reason?: string;
  takeOver?: boolean;
}

interface ResolveFlags extends Flags, Partial<Record<keyof typeof VERDICT_FLAGS, boolean>> {
  byHand?: boolean;
  evidence?: string;
  overrideReason?: string;
  seq?: string;
  seen?: string;
}

async function readRun(remote: Remote, given: string): Promise<RunDetail> {
  return get(remote, runPaths.run(await findRunId(remote, given)));
}

function report({ json }: Flags, facts: object, sentence: string): Promise<void> {
  return writeResult(json, facts, `${printable(sentence)}\n`);
}

const VERDICT_FLAGS = {
  didNotHappen: 'did_not_happen',
  tryAgain: 'try_again',
  same: 'same',
  send: 'send',
  refuse: 'refuse',
} as const;

function verdictOf(flags: ResolveFlags): ResolveBody['verdict'] {
  const given: ResolveBody['verdict'][] = Object.entries(VERDICT_FLAGS).flatMap(([flag, verdict]) =>
    flags[flag as keyof typeof VERDICT_FLAGS] ? verdict : [],
  );
  if (flags.output !== undefined) given.push(flags.byHand ? 'by_hand' : 'went_through');
  const [only] = given;
  if (!only || given.length > 1)
    throw new Mistyped(
      'give one of --output, --did-not-happen and --try-again, or for a held write --same, --send or --refuse',
    );
  if (flags.byHand && only !== 'by_hand') throw new Mistyped('--by-hand goes with --output');
  return only;
}

/** Whether a worker is running, or the caller will come back, is not known here. */
function sequelFor({ inside }: RunDetail): string {
  return `${inside ? `The outer run, ${inside},` : 'The run'} goes on when a worker or your application next runs it.`;
}

export async function resolve(given: string, flags: ResolveFlags): Promise<void> {
  const { evidence, overrideReason, takeOver, seen } = flags;
  const verdict = verdictOf(flags);
  if (flags.seq !== undefined && !/^\d{1,9}$/.test(flags.seq))
    throw new Mistyped('--seq must be a position in the log');
  const output = jsonArgument('--output', flags.output);
  const remote = remoteFromEnvironment();
  const run = await readRun(remote, given);
  const { pending } = JSON.parse(await ask(remote, `/v1/runs/${run.id}/replay`));
  const seq = flags.seq === undefined ? pending?.seq : Number(flags.seq);
  if (seq === undefined) {
    const hint = run.program ? ' If one of its branches has, `drydock list --state parked` gives its id.' : '';
    throw new Refusal('wrong_state', `${run.name} has no open call to resolve.${hint}`);
  }

  const { summary, receipt, hold } = await post(remote, casePaths.act(run.id, seq, 'resolve'), {
    expectedHead: run.headHash,
    seen,
    requestId: randomUUID(),
    verdict,
    output,
    evidence,
    takeOver,
    overrideReason,
  });
  const released = verdict === 'send' && hold?.release !== undefined;
  const url = remote.url + paths.resolve(run.id, seq);
  const facts = { run: run.id, seq, resolved: receipt !== undefined || released, verdict, summary, url };
  if (facts.resolved) {
    const recorded = receipt && !released ? `, recorded at seq ${receipt.seq}` : '';
    return report(flags, facts, `${summary}: ${VERDICT_WORDS[verdict]}${recorded}. ${sequelFor(run)}`);
  }
  if (flags.json) await report(flags, facts, '');
  throw new Refusal(
    'approval_required',
    `nothing is recorded yet, because this needs a second person. They can approve it at ${url}, or run the same command.`,
  );
}

async function close(given: string, flags: Flags, verb: 'finish' | 'abandon', body: object): Promise<void> {
  const remote = remoteFromEnvironment();
  const { id, name, headHash, headline, waitsAt } = await readRun(remote, given);
  const { seq } = JSON.parse(
    await ask(remote, casePaths[verb](id), JSON.stringify({ expectedHead: headHash, reason: flags.reason, ...body })),
  );
  const status = verb === 'finish' ? 'completed' : 'abandoned';
  const leftOpen = headline?.changesThings && headline.seq === waitsAt && /^(open|unknown)$/.test(headline.outcome);
  const warning = leftOpen ? ` Nobody knows whether this went through: ${headline.text}.` : '';
  await report(flags, { run: id, seq, status }, `${name} is ${status}, at seq ${seq}.${warning}`);
}

export function finish(given: string, flags: Flags): Promise<void> {
  return close(given, flags, 'finish', { output: jsonArgument('--output', flags.output) });
}

export function abandon(given: string, flags: Flags): Promise<void> {
  return close(given, flags, 'abandon', { takeOver: flags.takeOver });
}
