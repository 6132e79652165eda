/** `verify`, `checkpoint` and `export`. Only `verify BUNDLE` needs no server. */

import { createPublicKey } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { auditPaths } from '@/lib/api/addresses';
import type { Verification } from '@/lib/api/audit/audit-answers';
import { findingWords, verificationWords } from '@/lib/api/audit/audit-words';
import { withQuery } from '@/lib/api/base-path';
import { formatCount } from '@/lib/domain/counts';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { verifyBundle } from '@/lib/server/features/audit/verify-bundle';
import { keyFingerprint } from '@/lib/server/ledger/integrity/signing';
import { Mistyped, readTextFile } from './arguments';
import { asLines, withProgressLine } from './progress';
import { findRunId, post, remoteFromEnvironment, send } from './remote';
import { utcSeconds, writeResult } from './terminal';

const VERDICT_EXIT = { intact: 0, broken: 1, not_checked: 2 };

function readPublicKey(path: string): string {
  const pem = readTextFile(path);
  if (unlessThrown(() => createPublicKey(pem))?.asymmetricKeyType === 'ed25519') return pem;
  throw new Mistyped(`${path} is not an Ed25519 public key in PEM form`);
}

interface VerifyFlags {
  json?: boolean;
  publicKey?: string;
  checkpoint?: string[];
}

async function verifyOffline(path: string, flags: VerifyFlags): Promise<[Verification, ...string[]]> {
  const trusted = { publicKey: flags.publicKey && readPublicKey(flags.publicKey), checkpoints: flags.checkpoint };
  const { publicKey, ...result } = await verifyBundle(path, trusted).catch((error: Error) => {
    throw new Mistyped(`nothing was checked: ${error.message}`);
  });
  const ownKey = !flags.publicKey && result.verdict !== 'broken';
  const warning =
    ownKey &&
    `This used the key in the bundle (${keyFingerprint(publicKey)}), which a forger could replace. Pass your own copy with --public-key.`;
  return [result, ...(result.complete ? [] : ['The bundle holds only some runs.']), ...(warning ? [warning] : [])];
}

export async function verify(bundle: string | undefined, flags: VerifyFlags): Promise<void> {
  if (bundle === undefined && (flags.publicKey || flags.checkpoint))
    throw new Mistyped('--public-key and --checkpoint are for a bundle');
  const [result, ...notes] =
    bundle === undefined
      ? [
          await withProgressLine<Verification>(
            'Events checked:',
            await send(remoteFromEnvironment(), auditPaths.verify(), ''),
          ),
        ]
      : await verifyOffline(bundle, flags);
  const { title, details } = verificationWords(result, utcSeconds);
  await writeResult(
    flags.json,
    { ...result, notes },
    asLines([title, ...result.findings.map((finding) => `  ${findingWords(finding)}`), ...details, ...notes]),
  );
  process.exitCode = VERDICT_EXIT[result.verdict];
}

export async function checkpoint(): Promise<void> {
  const { at, runs, actions } = await post(remoteFromEnvironment(), auditPaths.checkpoints(), undefined);
  console.log(`Signed ${formatCount(runs)} run heads and ${formatCount(actions)} actions at ${utcSeconds(at)}.`);
}

interface ExportFlags {
  format: 'bundle' | 'register' | 'writes' | 'actions' | 'history' | 'report' | 'public-key';
  out?: string;
  run?: string;
  reveal?: boolean;
  from?: string;
  to?: string;
  zone?: string;
}

function exportPath({ format, out, reveal, run, ...days }: ExportFlags): string {
  const revealed = { reveal: reveal ? 'true' : undefined };
  if (format === 'public-key') return auditPaths.publicKey();
  if (format === 'register') return auditPaths.registerCsv(days);
  if (format === 'writes') return auditPaths.writesCsv(days);
  if (format === 'actions') return auditPaths.actionsCsv({ ...days, q: run });
  if (format === 'bundle')
    return auditPaths.bundle({ ...days, ...revealed, run, scope: days.from || days.to ? 'register' : undefined });
  if (!run) throw new Mistyped(`--format ${format} needs --run`);
  return withQuery(auditPaths[format](run), revealed);
}

export async function exportFile(flags: ExportFlags): Promise<void> {
  if (flags.format === 'register' && flags.run) throw new Mistyped('--run does not filter the register');
  if (flags.format === 'writes' && flags.run) throw new Mistyped('--run does not filter the writes');
  const remote = remoteFromEnvironment();
  const run = flags.run && (await findRunId(remote, flags.run));
  const body = await send(remote, exportPath({ ...flags, run }));
  if (flags.out === undefined) return pipeline(body, process.stdout);
  // Under another name until it is whole, so that a failure leaves an earlier export as it was.
  const draft = `${flags.out}.partial`;
  await pipeline(body, createWriteStream(draft))
    .then(() => rename(draft, flags.out as string))
    .finally(() => rm(draft, { force: true }));
}
